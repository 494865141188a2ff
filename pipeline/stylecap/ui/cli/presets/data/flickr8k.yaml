# Flickr8k's factual captions, in its official split.
data:
  sources: [flickr8k]
