# One model for factual, humorous, romantic, positive and negative captions.
data:
  sources: [flickrstyle, flickr30k, senticap, coco]
