"""The `stylecap` command."""
