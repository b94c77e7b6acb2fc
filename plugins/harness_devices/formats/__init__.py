"""One file for each maker or format."""
