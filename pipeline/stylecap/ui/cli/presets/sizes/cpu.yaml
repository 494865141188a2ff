# Real data on a laptop: small networks that start from nothing, and the corpus's own vocabulary.
device: auto
data:
  train_photos: null
features:
  backend: timm
  backbone: resnet50.a1_in1k
  size: null
  crops: 0
  precision: fp32
  batch_size: 4
objects:
  backend: detr
  model: facebook/detr-resnet-50
  size: 256
  threshold: 0.7
describe:
  model: null
  precision: auto
  drop_openings: false
  as_factual: true
index:
  min_rating: 0
  factual_per_photo: null
  teacher: false
training:
  val_size: 1000
saco:
  alpha: 0.005
  beta: 0.007
  projection_head: false
  neighbours: objects
  style_negatives: false
  drop_false_negatives: false
  positives: same_style
  negatives: hard
  network:
    encoder_layers: 3
    pretrained: null
    lora_rank: null
    width: 192
    heads: 4
    decoder_layers: 2
    feed_forward: 384
    cell_dropout: 0.5
    centred: false
    feature_dropout: 0.0
    word_prior: false
    min_count: 3
saco_train:
  epochs: 8
  batch_size: 80
  micro_batch: null
  optimizer: adamw
  learning_rate: 0.0025
  label_smoothing: 0.1
  factual_share: 0.5
  anchor_share: 0.05
  contrast_weight: 1.0
  weight_decay: 0.01
saco_finetune:
  temperature: 1.0
  style_reward: 0.0
  epochs: 1
  batch_size: 40
  micro_batch: null
  learning_rate: 0.00001
  samples: 4
  baseline: mean
  factual_share: 0.1
parse:
  backend: spacy
  model: null
decompose:
  model: null
  max_lines: null
  margin: 2.25
updown:
  reads: features
  epochs: 5
  batch_size: 100
  learning_rate: 0.0025
  label_smoothing: 0.1
  network:
    embedding: 256
    hidden: 256
    attention: 128
    dropout: 0.3
    min_count: 3
memcap:
  writer: null
  copies: false
  min_epoch: 1
  network:
    embedding: 256
    hidden: 256
    attention: 128
    dropout: 0.3
    min_count: 3
  memory:
    every_step: true
memcap_pretrain:
  graphs: caption
  epochs: 3
  batch_size: 100
  learning_rate: 0.004
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
memcap_train:
  epochs: 6
  batch_size: 64
  learning_rate: 0.002
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
memcap_finetune:
  epochs: 1
  batch_size: 64
  learning_rate: 0.000145
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  samples: 4
  baseline: mean
  rival_styles: true
baseline:
  network:
    embedding: 256
    hidden: 256
    attention: 128
    dropout: 0.3
    min_count: 3
baseline_train:
  epochs: 8
  batch_size: 80
  learning_rate: 0.0025
  label_smoothing: 0.1
  factual_share: 0.5
baseline_finetune:
  epochs: 1
  batch_size: 40
  learning_rate: 0.00001
  samples: 4
  baseline: mean
  factual_share: 0.1
generate:
  baseline:
    length_penalty: 1.5
  saco:
    beam_size: 3
    batch_size: 100
    length_penalty: 1.5
    strength: 0.0
    ranking: null
    selection: null
    photo_size: null
  memcap:
    max_words: 30
    drafts: null
    beam_size: 3
    batch_size: 100
    length_penalty: 8.0
    strength: 0.0
    ranking: null
judge:
  model: google/bert_uncased_L-2_H-128_A-2
  learning_rate: 0.0003
evaluate:
  relevance_model: google/siglip2-base-patch16-224
  relevance_prompt: a photo depicts
  sense_model: HuggingFaceTB/SmolLM2-360M-Instruct
  metrics: [bleu, meteor, rouge_l, cider, tuple_f, own_style, cls, cls_bert, ppl, sense]
