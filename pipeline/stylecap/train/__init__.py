"""The training loop, and what the methods share around it."""
