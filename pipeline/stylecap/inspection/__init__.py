"""What the artifacts hold about a photo, a sentence, a triplet or a memory slot, as plain data."""
