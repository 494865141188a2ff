"""One beam search and one sampler, for every decoder."""
