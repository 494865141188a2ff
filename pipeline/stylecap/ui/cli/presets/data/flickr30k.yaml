# Flickr30k's factual captions.
data:
  sources: [flickr30k]
