"""Choosing which training captions SACO learns from."""
