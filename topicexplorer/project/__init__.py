"""Projects on disk, and the work that is done on them."""
