"""Files and web pages that are indexed on request, and kept up to date."""
