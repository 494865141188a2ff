# SentiCap's positive and negative captions. Add `coco` for factual ones.
data:
  sources: [senticap]
