"""MemCap (Zhao, Wu and Zhang, 2020), which learns styles from sentences that have no photo.

Read the modules in this order. A module that departs from the paper says how at its top.

1. `decompose`: splits a stylized sentence into its content and its style words.
2. `graphs/`: parses a sentence, and turns its content into a scene graph.
3. `memory`: the style memory, written by Eq. 1 and read by Eq. 2.
4. `model`: encodes a scene graph (Eq. 3 and 4) and writes a caption from it and from the memory.
   Its LSTMs (Eq. 5 and 6) are those of Up-Down, in `lm/lstm.py`.
5. `sentences` and `train`: the unpaired text, and Algorithm 1's three phases (Eq. 7 to 9).
6. `describe`: at test time, turns a photo into a scene graph. `photo_reader` stores its parts.

`voice/` is not in the paper. It is the same idea with a pretrained language model as the writer.
"""
