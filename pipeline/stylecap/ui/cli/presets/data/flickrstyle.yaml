# FlickrStyle's humorous and romantic captions, with Flickr8k's factual ones.
data:
  sources: [flickrstyle]
