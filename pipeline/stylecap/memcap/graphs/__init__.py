"""From a sentence to its dependency tree, and from that to its scene graph."""
