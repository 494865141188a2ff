# The papers' set-up, for a GPU. MemCap's paper gives no batch sizes, epochs or dropout, nor
# Up-Down's schedule, and SACO's gives none of its baselines' settings: those are ours.
device: cuda
data:
  train_photos: null
features:
  backend: timm
  backbone: resnext101_32x8d.fb_wsl_ig1b_ft_in1k
  size: null
  crops: 4
  precision: fp32
  batch_size: 64
objects:
  backend: faster_rcnn
  model: COCO-Detection/faster_rcnn_R_101_C4_3x.yaml
  size: 800
  threshold: 0.5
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
  alpha: 0.5
  beta: 0.7
  projection_head: false
  neighbours: objects
  style_negatives: false
  drop_false_negatives: false
  positives: any_style
  negatives: sampled
  network:
    encoder_layers: 3
    pretrained: distilbert/distilgpt2
    lora_rank: null
    width: 768
    heads: 12
    decoder_layers: 6
    feed_forward: 3072
    cell_dropout: 0.0
    centred: false
    feature_dropout: 0.0
    word_prior: false
    min_count: 1
saco_train:
  epochs: 10
  batch_size: 128
  micro_batch: 32
  optimizer: adamw
  learning_rate: 0.0001
  label_smoothing: 0.0
  factual_share: null
  anchor_share: 1.0
  contrast_weight: 1.0
  weight_decay: 0.01
saco_finetune:
  temperature: 1.0
  style_reward: 0.0
  epochs: 3
  batch_size: 128
  micro_batch: 32
  learning_rate: 0.00001
  samples: 1
  baseline: greedy
  factual_share: null
parse:
  backend: stanza
  model: null
decompose:
  model: null
  max_lines: null
  margin: 0.0
updown:
  reads: objects
  epochs: 30
  batch_size: 100
  learning_rate: 0.0005
  label_smoothing: 0.0
  network:
    embedding: 1000
    hidden: 1000
    attention: 512
    dropout: 0.5
    min_count: 5
memcap:
  writer: null
  copies: false
  min_epoch: 1
  network:
    embedding: 300
    hidden: 512
    attention: 512
    dropout: 0.5
    min_count: 3
  memory:
    every_step: false
memcap_pretrain:
  graphs: image
  epochs: 20
  batch_size: 64
  learning_rate: 0.0005
  warmup: 0.0
  decay: none
  weight_decay: 0.0
memcap_train:
  epochs: 10
  batch_size: 64
  learning_rate: 0.0005
  warmup: 0.0
  decay: stepped
  weight_decay: 0.0
memcap_finetune:
  epochs: 30
  batch_size: 64
  learning_rate: 0.0005
  warmup: 0.0
  decay: stepped
  weight_decay: 0.0
  samples: 1
  baseline: greedy
  rival_styles: false
baseline:
  network:
    embedding: 512
    hidden: 512
    attention: 512
    dropout: 0.5
    min_count: 5
baseline_train:
  epochs: 10
  batch_size: 128
  learning_rate: 0.0005
  label_smoothing: 0.0
  factual_share: null
baseline_finetune:
  epochs: 3
  batch_size: 128
  learning_rate: 0.00001
  samples: 1
  baseline: greedy
  factual_share: null
generate:
  baseline:
    length_penalty: 1.0
  saco:
    beam_size: 3
    batch_size: 100
    length_penalty: 1.0
    strength: 0.0
    ranking: null
    selection: null
    photo_size: null
  memcap:
    max_words: 30
    drafts: null
    beam_size: 1
    batch_size: 100
    length_penalty: 0.0
    strength: 0.0
    ranking: null
judge:
  model: google-bert/bert-base-uncased
  learning_rate: 0.00002
evaluate:
  relevance_model: google/siglip2-large-patch16-256
  relevance_prompt: a photo depicts
  sense_model: HuggingFaceTB/SmolLM2-360M-Instruct
  metrics: [bleu, meteor, rouge_l, cider, spice, tuple_f, own_style, cls, cls_bert, ppl, sense]
