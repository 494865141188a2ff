"""From a decoder to captions: search, sampling and selection."""
