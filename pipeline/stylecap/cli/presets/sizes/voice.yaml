# A voice from text alone: a pretrained captioner says what is in a photo, and MemCap restyles that.
based_on: cpu
methods:
  saco: []
  memcap: [memcap]
  baselines: []
features:
  backend: none
describe:
  model: HuggingFaceTB/SmolVLM-256M-Instruct
memcap:
  copies: true
  network:
    embedding: 128
    hidden: 192
    attention: 64
    dropout: 0.2
    min_count: 2
memcap_pretrain:
  epochs: 2
  batch_size: 48
  learning_rate: 0.004
memcap_train:
  epochs: 8
  batch_size: 32
  learning_rate: 0.003
memcap_finetune:
  epochs: 0
generate:
  memcap:
    length_penalty: 1.5
evaluate:
  metrics: [cls, cls_bert, ppl, relevance]
