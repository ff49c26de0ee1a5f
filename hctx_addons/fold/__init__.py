"""When and what to fold. Nothing here does I/O or knows a wire format."""
