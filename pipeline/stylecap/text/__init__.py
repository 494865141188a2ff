"""Sentences in; words, trees, language models and scene graphs out."""
