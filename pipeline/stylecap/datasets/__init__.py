"""Data sets as they are published or saved, turned into one manifest."""
