"""MemCap: stylized captions from unpaired text and a style memory (Zhao, Wu and Zhang, 2020)."""
