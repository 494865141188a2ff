# Every setting of every stage. docs/params.md explains them, and `stylecap use` applies presets.
# Try one with `dvc exp run -S saco.alpha=0.3`. Keep comments above lists: `-S` drops or garbles
# those that follow one.

device: auto  # auto, cpu or cuda
# Shares extraction, training and generation among processes or machines; null is one process.
# For example: torchrun --standalone --nproc-per-node 2
launcher: null

# An empty list switches a method off. The baselines are showtell, showatttell and updown.
methods:
  saco: []
  memcap: [memcap]
  baselines: []

data:
  # Among: demo, own, flickrstyle, flickr8k, flickr30k, coco, senticap, personality_captions,
  # flickr8k_cn, msvd_cn
  sources: [flickrstyle]
  root: DATA  # the folder that holds them all
  table: null  # for `own`: a table under the root, or null to look at the folder
  language: en  # or zh
  media: photos  # clips, or both
  seed: 0  # of splits and crops, not of training
  val_share: 0.1  # of photos, where the data bring no split
  test_share: 0.1
  max_skipped: 0.05  # `prepare` fails when a larger share of the photos is unreadable
  train_photos: 1800  # the most training photos to keep; null is all

demo:
  photos: 300
  seed: 0

features:
  backend: vlm  # siglip or vlm; none where only MemCap runs, with a `describe.model`
  backbone: HuggingFaceTB/SmolVLM-500M-Instruct  # any timm model, or a SigLIP or SmolVLM on the Hugging Face Hub
  size: 384  # of the square that a vlm sees, in pixels; null is its own
  weights: pretrained  # or random
  crops: 0  # random crops stored for each training photo, beside the centre crop
  precision: auto  # fp32, bf16, fp16, or auto: 16 bits where the chip has them
  batch_size: 4

objects:
  backend: detr  # or faster_rcnn, which needs detectron2 and also stores region features
  model: facebook/detr-resnet-50
  weights: pretrained  # or random
  size: 224  # the photo's shorter side, in pixels
  threshold: 0.7  # the lowest score of a kept tag
  max_objects: 36
  precision: auto
  batch_size: 4  # of these, the photos of one shape go through DETR together

# A pretrained captioner in Up-Down's place, as the `voice` size has. What it writes for the
# training photos also counts as factual text.
describe:
  model: HuggingFaceTB/SmolVLM-500M-Instruct  # such as HuggingFaceTB/SmolVLM-256M-Instruct, or a folder
  prompt: Write a short caption for this image.
  max_tokens: 40
  precision: int8  # or int8, which is faster on a CPU
  drop_openings: true  # true drops those such as "In this image we can see"
  as_factual: false  # false describes only the photos of generate.split, for a `memcap.writer`

training:
  seed: 0
  precision: auto
  val_size: 200  # at most this many captions are written to validate an epoch

index:
  seed: 0  # of the vectors that break ties
  min_rating: 3  # SACO leaves out captions rated lower in pipeline/stylecap/curation/ratings/
  factual_per_photo: 1  # the most factual captions of a photo that SACO learns from; null is all
  teacher: true  # true adds captions with the endings in pipeline/stylecap/curation/endings/

saco:
  alpha: 0.5  # Eq. 15: weight of the visual contrast (SVC)
  beta: 0.7  # Eq. 15: weight of the triplet contrast (STC)
  tau: 0.08  # Eq. 5, 10: temperature
  theta: 0.9  # Eq. 14: objects weigh theta^epoch
  phi: 0.5  # Eq. 14: the RoI's share of the remaining weight
  omega: 0.8  # a negative scores below max(0.1, P_max - omega^epoch)
  positives: same_style  # or any_style, as in the paper
  negatives: hard  # or sampled, as in the paper, which is slower
  negative_count: 8  # M
  triplet_loss: contrastive  # or pointwise or comp, from Table 5
  # Weights for functions of your own in pipeline/stylecap/saco/own_losses.py, by name.
  losses: {}
  network:
    # A GPT-2, a Llama-like model or a SmolVLM, on the Hugging Face Hub or in a folder. It brings
    # its own size. null trains a small GPT-2 on the corpus's own words.
    pretrained: HuggingFaceTB/SmolVLM-500M-Instruct
    lora_rank: 16  # of LoRA on a pretrained decoder; null tunes all of it
    width: 192
    heads: 4
    encoder_layers: 1  # 0 hands the decoder the projected grid and the style as they are
    decoder_layers: 2
    feed_forward: 384
    dropout: 0.1
    cell_dropout: 0.0  # share of the grid's cells that each training step leaves out
    min_count: 3  # rarer words are left out of the corpus's vocabulary
    decoder_reads_style: true  # false is Table 4's "Dec w/o style"
    centred: false  # true takes the training photos' mean from the features
    feature_dropout: 0.0  # share of a photo's features that each training step leaves out
    word_prior: false  # true favours the words that SigLIP matches with the photo

saco_train:
  epochs: 1
  batch_size: 16
  micro_batch: null  # the most of a batch that a process holds at once, to save memory
  optimizer: adamw  # or muon, as the `cider` size has; any phase may have this key
  learning_rate: 0.0006
  warmup: 0.1  # share of the steps
  decay: linear  # linear, stepped (0.8 every 10 epochs) or none
  weight_decay: 0.01
  label_smoothing: 0.0
  factual_share: 0.1  # at most this share of an epoch's captions; null takes them all
  anchor_share: 0.05  # of a batch that is contrasted
  contrast_weight: 0.01  # scales alpha and beta; the paper's is 1

saco_finetune:
  epochs: 0  # 0 leaves the model as it is
  batch_size: 40
  micro_batch: null
  learning_rate: 1e-05
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  samples: 4  # captions drawn for each photo and style
  baseline: mean  # or mean: that of the other samples
  factual_share: 0.1

parse:
  backend: spacy  # or stanza
  model: null  # the language's own; or a spaCy model, a stanza language code, or a folder

decompose:
  labels: pruned  # or random: Table 3's "w/o P"
  margin: 2.25  # what a cut must gain for each word that it removes; 0 is the paper's rule
  model: HuggingFaceTB/SmolLM2-1.7B-Instruct  # a language model that writes each line's content instead, for a `memcap.writer`
  max_lines: 300  # the most lines of a style that it reads; null is all

# MemCap's factual captioner. The baseline called updown reads the `baseline` sections instead.
updown:
  reads: features  # the grid; or objects, for Faster R-CNN's regions
  epochs: 5
  batch_size: 100
  micro_batch: null
  learning_rate: 0.0025
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  label_smoothing: 0.1
  network:
    embedding: 256
    hidden: 256
    attention: 128
    dropout: 0.3
    min_count: 3

# The search for Up-Down's caption, which is parsed into the photo's scene graph.
image_graphs:
  beam_size: 3
  max_words: 30
  length_penalty: 1.0
  batch_size: 100

memcap:
  # null learns every style in one model; a list, such as [romantic], learns only those.
  styles: null
  copies: false  # true copies words from the graph, so it can write those that no text had
  min_epoch: 1  # an epoch repeats a text that has fewer sentences than this
  writer:  # or pretrained models in place of the network and memory below, as in `voice`
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    lora_rank: 16
    examples: 2
    max_share: 0.03
    embedder: sentence-transformers/all-MiniLM-L6-v2
    checker: cross-encoder/nli-MiniLM2-L6-H768
    precision: int8
  network:
    embedding: 256
    hidden: 256
    attention: 128
    dropout: 0.3
    min_count: 3
  memory:
    enabled: true  # false makes m zero: Table 3's "w/o M"
    slots: 100  # for each style
    write: mean  # or literal: Eq. 1 as printed
    temperature: 0.05  # of the cosine that addresses a slot (mean only)
    decay: 0.99  # what a slot keeps when one whole sentence is written to it (mean only)
    every_step: true  # false, as in the paper, gives the LSTMs m only as their first cell states

memcap_pretrain:
  graphs: caption  # each sentence's own graph; or image, as in Algorithm 1
  epochs: 3
  batch_size: 100
  micro_batch: null
  learning_rate: 0.004
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  label_smoothing: 0.0

memcap_train:
  epochs: 2
  batch_size: 18
  micro_batch: null
  learning_rate: 0.001
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  label_smoothing: 0.0

memcap_finetune:
  epochs: 1  # 0 leaves the model as it is
  batch_size: 64
  micro_batch: null
  learning_rate: 0.000145
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  samples: 4
  baseline: mean
  rival_styles: true  # cls also asks that no other style fits better; false is the paper's
  rewards:  # Eq. 9's lambdas
    cider: 1.0
    cls: 1.0
    ppl: 0.5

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
  micro_batch: null
  learning_rate: 0.0025
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  label_smoothing: 0.1
  factual_share: 0.5

baseline_finetune:
  epochs: 1
  batch_size: 40
  micro_batch: null
  learning_rate: 1e-05
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  samples: 4
  baseline: mean
  factual_share: 0.1

generate:
  split: test  # choose settings on val, and score test only to publish
  saco:
    beam_size: 3
    max_words: 30
    length_penalty: 1.0  # captions rank by log-probability / length^this; longer ones hold more style
    strength: 0.0  # guidance away from the factual style: -1 is plain, and above 0 is stronger
    batch_size: 100
    ranking: null  # or choose among hundreds of captions for CIDEr, as the `cider` size does
    selection: null  # or among a few, for fluency and style
    photo_size: 512  # at which a vlm sees photos when it writes; null is features.size
  memcap:
    beam_size: 3
    max_words: 30
    length_penalty: 1.0
    strength: 0.0
    batch_size: 24
    ranking: null
    drafts:  # how a `memcap.writer` draws and chooses
      samples: 4
      rounds: 1
      temperature: 0.8
      entailment: 0.5
      new_words: 2
  baseline:
    beam_size: 3
    max_words: 30
    length_penalty: 1.5
    strength: 0.0
    batch_size: 100
    ranking: null

# The BERT that is fine-tuned to tell the styles apart, for `cls_bert`.
judge:
  model: google/bert_uncased_L-2_H-128_A-2  # on the Hugging Face Hub; null trains none
  seed: 0  # its own, so that every `training.seed` faces the same judge
  epochs: 3
  batch_size: 32
  micro_batch: null
  learning_rate: 0.0003
  warmup: 0.1
  decay: linear
  weight_decay: 0.01

evaluate:
  relevance_model: google/siglip2-large-patch16-256
  relevance_prompt: a photo depicts
  sense_model: HuggingFaceTB/SmolLM2-360M-Instruct
  # There are also relevance, which `stylecap use` adds for real photos, and spice.
  metrics: [bleu, meteor, rouge_l, cider, tuple_f, own_style, cls, cls_bert, ppl]
