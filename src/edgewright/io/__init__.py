"""Tables in, and files out."""
