# MemCap's paper leaves out Chinese words that occur fewer than three times.
data:
  language: zh
saco:
  network:
    pretrained: null
    lora_rank: null
    word_prior: false  # our SigLIP reads English
    min_count: 3
updown:
  network:
    min_count: 3
memcap:
  network:
    min_count: 3
baseline:
  network:
    min_count: 3
