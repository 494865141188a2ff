"""The demo data set: simple scenes and their captions, drawn from a seed."""
