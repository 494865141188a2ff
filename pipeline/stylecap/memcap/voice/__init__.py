"""MemCap with a pretrained writer: the paper's three steps, each by a pretrained model.

`decompose` gives each line of a voice its plain content, `memory` finds the pairs whose content is
nearest to a photo's description, and `writer` has a language model put that description into the
voice. None of this is the paper's: docs/memcap.md compares the two.
"""
