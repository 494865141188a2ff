"""The Up-Down captioner (Anderson et al., 2018), whose LSTMs MemCap writes with too."""
