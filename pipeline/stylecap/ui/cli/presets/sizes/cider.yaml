# The highest CIDEr on FlickrStyle's validation photos on two CPU cores. `best` reads far better.
# config.py explains the keys of `ranking`.
based_on: cpu
features:
  backend: siglip
  backbone: google/siglip-base-patch16-224
  precision: auto
objects:
  size: 224
saco:
  network:
    encoder_layers: 1
    cell_dropout: 0.75
    centred: true
    feature_dropout: 0.25
    word_prior: true
saco_train:
  epochs: 8
  batch_size: 140
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.1
  factual_share: null
saco_finetune:
  epochs: 0
generate:
  saco:
    batch_size: 10
    ranking:
      {samples: 93, plain_samples: 128, stems: 12, grafts: 12, temperature: 0.7,
       plain: 0.4, match: 0.1, neighbours: 8.0,
       style: 0.85, variety: 0.3, fluency: 1.0, closure: 0.1}
  memcap:
    beam_size: 2
    length_penalty: 4.0
    strength: 0.2
    batch_size: 20
    ranking:
      {samples: 32, temperature: 0.7, plain: 0.0, match: 0.0,
       style: 0.2, variety: 1.0, fluency: 0.5, closure: 0.5}
