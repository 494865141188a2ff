"""The HTML report: a part for each model, and one page from them all."""
