"""One training loop and one self-critical step, which know no method by name."""
