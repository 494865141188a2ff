"""Chinese: its words, the parts of those, and its scene graphs."""
