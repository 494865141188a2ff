"""A fine-tuned BERT that judges the style of a sentence, as in SACO's `cls`."""
