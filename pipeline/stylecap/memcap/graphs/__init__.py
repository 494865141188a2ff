"""From a sentence to its dependency tree, and from that to its scene graph.

Read the modules in this order:

1. `trees`: dependency trees in Universal Dependencies.
2. `parsing`: the way in. It parses sentences, and hands each tree to the rules of its language.
3. `spacy_parser` (with `spacy_models`) and `stanza_parser`: the two parsers.
4. `english`: the rules that read a graph off a tree. Before they run, `repairs` mends the parser's
   usual mistakes and `phrases` rearranges the tree. `lexicon` has the word classes of all three.
5. `chinese`: the rules for Chinese, with their word classes.

The graph itself is `text/scene_graph.py`, since evaluation reads it too.
"""
