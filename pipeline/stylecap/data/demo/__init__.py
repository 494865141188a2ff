"""The demo data set: drawn photos, with captions from a grammar."""
