"""One file for each API format. Each turns its own items into the one shape that the fold sees."""
