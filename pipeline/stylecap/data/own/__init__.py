"""A user's own tables and folders."""
