# What read best on FlickrStyle's validation photos: both methods on pretrained models.
based_on: cpu
data:
  train_photos: 1800
features:
  backend: vlm
  backbone: HuggingFaceTB/SmolVLM-500M-Instruct
  size: 384
  precision: auto
objects:
  size: 224
describe:
  model: HuggingFaceTB/SmolVLM-500M-Instruct
  precision: int8
  drop_openings: true
  as_factual: false
index:
  min_rating: 3
  factual_per_photo: 1
  teacher: true
training:
  val_size: 200
saco:
  network:
    pretrained: HuggingFaceTB/SmolVLM-500M-Instruct
    lora_rank: 16
    encoder_layers: 1
    cell_dropout: 0.0
saco_train:
  epochs: 1
  batch_size: 16
  learning_rate: 0.0006
  label_smoothing: 0.0
  factual_share: 0.1
saco_finetune:
  epochs: 0
decompose:
  model: HuggingFaceTB/SmolLM2-1.7B-Instruct
  max_lines: 300
memcap:
  writer:
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    lora_rank: 16
    examples: 2
    max_share: 0.03
    embedder: sentence-transformers/all-MiniLM-L6-v2
    checker: cross-encoder/nli-MiniLM2-L6-H768
    precision: int8
memcap_train:
  epochs: 2
  batch_size: 18
  learning_rate: 0.001
generate:
  saco:
    beam_size: 3
    length_penalty: 1.0
    batch_size: 100
    photo_size: 512
  memcap:
    length_penalty: 1.0
    batch_size: 24
    drafts: {samples: 4, rounds: 1, temperature: 0.8, entailment: 0.5, new_words: 2}
evaluate:
  relevance_model: google/siglip2-large-patch16-256
