# What read best on FlickrStyle's validation photos: SACO on a pretrained vision-language model.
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
generate:
  saco:
    beam_size: 3
    length_penalty: 1.0
    batch_size: 100
    photo_size: 512
  memcap:
    beam_size: 2
    length_penalty: 4.0
    strength: 0.2
    batch_size: 20
    ranking:
      {samples: 32, temperature: 0.7, plain: 0.0, match: 0.0,
       style: 0.2, variety: 1.0, fluency: 0.5, closure: 0.5}
evaluate:
  relevance_model: google/siglip2-large-patch16-256
