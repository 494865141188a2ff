"""The HTML report of a workspace (page.py), and the page that compares runs (experiments.py)."""
