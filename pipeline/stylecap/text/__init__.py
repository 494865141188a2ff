"""Words, vocabularies, trigram language models, the style classifier and the scene graph."""
