# MSVD-CN's factual Chinese captions of clips.
data:
  sources: [msvd_cn]
