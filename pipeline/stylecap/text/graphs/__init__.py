"""Scene graphs: what a sentence says about objects, their attributes and their relations."""
