# The committed size: the demo data set finishes in minutes. Every size sets the same keys.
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
  alpha: 0.05
  beta: 0.07
  projection_head: false
  neighbours: objects
  style_negatives: true
  drop_false_negatives: true
  positives: same_style
  negatives: hard
  network:
    encoder_layers: 3
    pretrained: null
    lora_rank: null
    width: 96
    heads: 3
    decoder_layers: 2
    feed_forward: 192
    cell_dropout: 0.5
    centred: false
    feature_dropout: 0.0
    word_prior: false
    min_count: 1
saco_train:
  epochs: 12
  batch_size: 24
  micro_batch: null
  optimizer: adamw
  learning_rate: 0.003
  label_smoothing: 0.0
  factual_share: 0.25
  anchor_share: 0.25
  contrast_weight: 1.0
  weight_decay: 0.01
saco_finetune:
  temperature: 1.0
  style_reward: 0.0
  epochs: 1
  batch_size: 24
  micro_batch: null
  learning_rate: 0.0001
  samples: 3
  baseline: greedy
  factual_share: 0.25
parse:
  backend: spacy
  model: null
decompose:
  model: null
  max_lines: null
  margin: 2.25
updown:
  reads: features
  epochs: 12
  batch_size: 24
  learning_rate: 0.004
  label_smoothing: 0.0
  network:
    embedding: 64
    hidden: 96
    attention: 48
    dropout: 0.1
    min_count: 1
memcap:
  writer: null
  copies: false
  min_epoch: 1
  network:
    embedding: 64
    hidden: 128
    attention: 48
    dropout: 0.1
    min_count: 1
  memory:
    every_step: true
memcap_pretrain:
  graphs: caption
  epochs: 8
  batch_size: 24
  learning_rate: 0.005
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
memcap_train:
  epochs: 12
  batch_size: 24
  learning_rate: 0.005
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
memcap_finetune:
  epochs: 1
  batch_size: 24
  learning_rate: 0.0002
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  samples: 3
  baseline: greedy
  rival_styles: true
baseline:
  network:
    embedding: 64
    hidden: 96
    attention: 48
    dropout: 0.1
    min_count: 1
baseline_train:
  epochs: 12
  batch_size: 24
  learning_rate: 0.004
  label_smoothing: 0.0
  factual_share: 0.25
baseline_finetune:
  epochs: 1
  batch_size: 24
  learning_rate: 0.0001
  samples: 3
  baseline: greedy
  factual_share: 0.25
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
  learning_rate: 0.001
evaluate:
  relevance_model: google/siglip2-base-patch16-224
  relevance_prompt: a photo depicts
  sense_model: HuggingFaceTB/SmolLM2-135M-Instruct
  metrics: [bleu, meteor, rouge_l, cider, tuple_f, own_style, cls, cls_bert, ppl, sense]
