"""Metrics, their intervals, and comparisons of runs."""
