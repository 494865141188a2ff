# Flickr8k-CN's factual Chinese captions, in FlickrStyle's split.
data:
  sources: [flickr8k_cn]
