"""From a decoder (`lm/decoder.py`) to captions. Read the modules in this order:

1. `logits`: which tokens may come next, and style guidance.
2. `search` and `sample`: beam search and sampling, which training uses too.
3. `candidates` and `select`: several captions of a photo, and choosing one of them.
4. `constraints`: a user's limit on length, and blocked words.
5. `writer`: how a finished model puts these together.
"""
