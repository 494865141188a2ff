"""A user's own photos and captions, in the forms in which people keep them."""
