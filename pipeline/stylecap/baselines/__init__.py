"""The style-conditioned LSTM baselines of SACO's Table 1, after Shuster et al. (2019)."""
