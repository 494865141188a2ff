# COCO's factual captions.
data:
  sources: [coco]
