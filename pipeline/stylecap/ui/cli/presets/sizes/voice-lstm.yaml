# A voice from text, by the paper's LSTMs: a pretrained captioner says what a photo shows.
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
  min_epoch: 1500
  network:
    embedding: 128
    hidden: 192
    attention: 64
    dropout: 0.2
    min_count: 2
memcap_pretrain:
  epochs: 1
  batch_size: 32
  learning_rate: 0.004
memcap_train:
  epochs: 5
  batch_size: 32
  learning_rate: 0.003
memcap_finetune:
  epochs: 0
generate:
  memcap:
    length_penalty: 1.0
    ranking:
      {samples: 32, temperature: 0.7, plain: 0.0, match: 0.0,
       style: 3.0, variety: 1.0, fluency: 4.0, closure: 0.0}
evaluate:
  relevance_model: google/siglip-base-patch16-224
  relevance_prompt: ""
  metrics: [own_style, cls, cls_bert, ppl, sense, relevance]
