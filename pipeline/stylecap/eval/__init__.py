"""Scoring captions, and comparing runs.

evaluate.py is the stage. It pairs captions with their references (corpora.py, from the JSON of
files.py), measures them, and returns an `Evaluation` (results.py). The metrics are in:

- content.py: BLEU, METEOR, ROUGE-L, CIDEr, SPICE and `tuple_f`, through cider.py and coco.py
- style.py: style accuracy, perplexity and variety
- judges.py: the pretrained models behind `own_style`, `cls_bert`, `relevance` and `sense`

statistics.py turns each caption's statistics into scores, intervals and paired tests, and
compare.py sets runs side by side.
"""
