"""LSTM captioners that read image features.

`model` has the style-conditioned baselines of SACO's Table 1, after Shuster et al. (2019). `updown`
has the factual Up-Down captioner that describes photos for MemCap. `train` trains both.
"""
