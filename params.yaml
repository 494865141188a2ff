# Every setting of every stage. `stylecap use` applies presets, and `dvc exp run -S saco.alpha=0.5`
# tries a value. A key that several sections share is explained where it first appears.
#
# Every stage checks the whole file before any work. pipeline/stylecap/config.py has each key's
# bounds, and explains the keys of the sections that are null here. A key that an older file lacks
# takes the value that reproduces its run. To set one that is left out, write `-S +section.key=...`.
#
# Keep comments above lists: `-S` drops or garbles those that follow one.

device: auto  # takes a GPU if there is one; or cpu, or cuda, which fails without one
# Shares extraction, training and generation among processes or machines; null is one process.
# For example: torchrun --standalone --nproc-per-node 2
launcher: null

# An empty list switches a method off. The baselines are showtell, showatttell and updown.
methods:
  saco: [saco]
  memcap: [memcap]
  baselines: []

data:
  # Among: demo, own, flickrstyle, flickr8k, flickr30k, coco, senticap, personality_captions,
  # flickr8k_cn, msvd_cn
  sources: [demo]
  root: data/demo  # the folder that holds them all
  table: null  # for `own`: a table under the root, or null to look at the folder
  language: en  # or zh; `stylecap use` sets this and `media` from the data
  media: photos  # clips, or both
  seed: 0  # of splits and crops, not of training
  val_share: 0.1  # of photos, where the data bring no split
  test_share: 0.1
  max_skipped: 0.05  # `prepare` fails when a larger share of the photos is unreadable
  train_photos: null  # the most training photos to keep, the same on every machine; null is all

demo:
  photos: 300  # scenes to draw
  seed: 0  # decides which

features:
  # The back end says what kind of model the backbone is. All but timm take a Hugging Face name.
  #   timm          any of timm's models
  #   transformers  a vision model such as facebook/dinov2-small, or a ViT, Swin, ResNet or CLIP
  #   siglip        a SigLIP
  #   vlm           a SmolVLM or another Idefics3. SmolVLM makes a token of each 64x64 pixels.
  #   none          extracts nothing, where only MemCap runs, with a `describe.model`
  backend: timm
  backbone: resnet50.a1_in1k
  size: null  # of the square that a vlm sees, in pixels; null is its own
  weights: pretrained  # or random, for tests
  crops: 0  # random crops stored for each training photo, beside the centre crop
  # fp32, bf16, fp16 or auto, which is bf16 on a GPU or CPU that has it (AVX-512 BF16), fp16 on
  # other GPUs, and otherwise fp32. Name one to get the same arithmetic on every machine. `sense`,
  # `relevance`, and the captions of SACO's Llama-like or vlm decoder are always computed at auto.
  precision: fp32
  batch_size: 4  # photos that one core, or the GPU, takes at once

objects:
  backend: detr  # or faster_rcnn, which needs detectron2 and also stores region features
  model: facebook/detr-resnet-50  # on the Hugging Face Hub; for faster_rcnn, in detectron2's zoo
  weights: pretrained  # or random
  size: 256  # the photo's shorter side, in pixels
  threshold: 0.7  # the lowest score of a kept tag
  max_objects: 36  # the most tags that are kept for a photo
  precision: auto
  batch_size: 4  # of these, the photos of one shape go through DETR together

# A pretrained captioner in Up-Down's place, as the `voice` size has. What it writes for the
# training photos also counts as factual text.
describe:
  model: null  # such as HuggingFaceTB/SmolVLM-256M-Instruct, or a folder
  prompt: Write a short caption for this image.  # what a chat model is asked
  max_tokens: 40  # of its answer
  precision: auto  # or int8, which is faster on a CPU
  drop_openings: false  # true drops those such as "In this image we can see"
  as_factual: true  # false describes only the photos of generate.split, for a `memcap.writer`

training:
  seed: 0  # of every phase but `judge`
  precision: auto  # of the arithmetic; trained weights are always fp32
  val_size: 1000  # at most this many captions are written to validate an epoch
  # Curves also go to these, among tensorboard, wandb and mlflow.
  trackers: []

index:
  seed: 0  # of the vectors that break ties
  min_rating: 0  # SACO leaves out captions rated lower in pipeline/stylecap/data/ratings/
  factual_per_photo: null  # the most factual captions of a photo that SACO learns from; null is all
  teacher: false  # true adds captions with the endings in pipeline/stylecap/data/endings/

saco:
  alpha: 0.05  # Eq. 15: weight of the visual contrast (SVC); the paper's is 0.5
  beta: 0.07  # Eq. 15: weight of the triplet contrast (STC); the paper's is 0.7
  tau: 0.08  # Eq. 5, 10: temperature
  theta: 0.9  # Eq. 14: objects weigh theta^epoch
  phi: 0.5  # Eq. 14: the visual cosine's share of the remaining weight
  omega: 0.8  # a negative scores below max(0.1, P_max - omega^epoch)
  positives: same_style  # as the anchor's; or any_style, as in the paper
  negatives: hard  # or sampled, as in the paper, which is slower
  negative_count: 8  # M: the negatives of each anchor
  neighbours: objects  # Eq. 14; or visual, by the backbone's features alone
  style_negatives: true  # adds the anchor's photo in another style, which the paper does not
  drop_false_negatives: true  # leaves out those with the anchor's style and exactly its tags
  projection_head: false  # true passes r and s^v through MLPs before Eq. 5, in training only
  triplet_loss: contrastive  # or pointwise or comp, from Table 5
  # Weights for functions of your own in pipeline/stylecap/saco/own_losses.py, by name.
  losses: {}
  network:
    # A GPT-2, a Llama-like model or a SmolVLM, on the Hugging Face Hub or in a folder. It brings
    # its own size. null trains a small GPT-2 on the corpus's own words.
    pretrained: null
    lora_rank: null  # of LoRA on a pretrained decoder; null tunes all of it
    width: 96  # of the transformers
    heads: 3  # of attention; it must divide the width
    encoder_layers: 3  # 0 hands the decoder the projected grid and the style as they are
    decoder_layers: 2
    feed_forward: 192  # the width of the feed-forward layers
    dropout: 0.1
    cell_dropout: 0.5  # share of the grid's cells that each training step leaves out
    min_count: 1  # rarer words are left out of the corpus's vocabulary
    decoder_reads_style: true  # false is Table 4's "Dec w/o style"
    centred: false  # true takes the training photos' mean from the features
    feature_dropout: 0.0  # share of a photo's features that each training step leaves out
    word_prior: false  # true favours the words that SigLIP matches with the photo

# Every phase of training takes the keys from `epochs` to `weight_decay`, `updown` and `judge` too.
# One that leaves `optimizer` out has adamw.
saco_train:
  epochs: 12  # 0 passes the starting weights on
  batch_size: 24  # captions
  # The most of a batch that a process holds at once, to save memory; null is all of it. The
  # gradient is still the whole batch's.
  micro_batch: null
  optimizer: adamw  # or muon, for the hidden layers' matrices, with AdamW for the rest
  learning_rate: 0.003  # at its peak
  warmup: 0.1  # the share of the steps that rise to the peak
  decay: linear  # to zero; or stepped (0.8 every 10 epochs), or none
  weight_decay: 0.01  # of matrices only
  label_smoothing: 0.0
  factual_share: 0.25  # the most of an epoch that factual captions make up; null takes them all
  anchor_share: 0.25  # of a batch that is contrasted
  contrast_weight: 1.0  # a factor on alpha and beta; if it is left out, anchor_share is used

# Self-critical training: sampled captions are rewarded by how far their CIDEr beats a baseline.
saco_finetune:
  epochs: 1  # 0 leaves the model as it is
  batch_size: 24  # inputs that captions are sampled for
  micro_batch: null
  learning_rate: 0.0001
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  samples: 3  # captions sampled for each photo and style
  baseline: greedy  # the greedy caption's reward; or mean, that of the other samples
  # Of the samples. Below 1, it keeps out the random words that label smoothing leaves likely. The
  # other self-critical phases take this key too, and have 1 without it.
  temperature: 1.0
  style_reward: 0.0  # beside CIDEr's 1, for a caption that `cls` finds in its own style
  factual_share: 0.25

parse:
  backend: spacy  # or stanza
  model: null  # the language's own; or a spaCy model, a stanza language code, or a folder

decompose:
  labels: pruned  # or random: Table 3's "w/o P"
  margin: 2.25  # what a cut must gain for each word that it removes; 0 is the paper's rule
  model: null  # a language model that writes each line's content instead, for a `memcap.writer`
  max_lines: null  # the most lines of a style that it reads, the best-rated first; null is all

# MemCap's factual captioner. The baseline called updown reads the `baseline` sections instead.
updown:
  reads: features  # the grid; or objects, for Faster R-CNN's regions
  epochs: 12
  batch_size: 24
  micro_batch: null
  learning_rate: 0.004
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  label_smoothing: 0.0
  network:
    embedding: 64  # the width of a word's vector
    hidden: 96  # of an LSTM's state
    attention: 48  # of the attention layer
    dropout: 0.1
    min_count: 1

# The search for Up-Down's caption, which is parsed into the photo's scene graph.
image_graphs:
  beam_size: 3
  max_words: 30
  length_penalty: 1.0  # captions rank by log-probability / length^this
  batch_size: 100  # captions that are written at once

memcap:
  # null learns every style in one model; a list, such as [romantic], learns only those.
  styles: null
  copies: false  # true copies words from the graph, so it can write those that no text had
  min_epoch: 1  # an epoch repeats a text that has fewer sentences than this
  writer: null  # or pretrained models in place of the network and memory below, as in `voice`
  network:
    embedding: 64
    hidden: 128
    attention: 48
    dropout: 0.1
    min_count: 1
  memory:
    enabled: true  # false makes m zero: Table 3's "w/o M"
    slots: 100  # for each style
    write: mean  # or literal: Eq. 1 as printed
    temperature: 0.05  # of the cosine that addresses a slot (mean only)
    decay: 0.99  # what a slot keeps when one whole sentence is written to it (mean only)
    every_step: true  # false, as in the paper, gives the LSTMs m only as their first cell states

memcap_pretrain:
  graphs: caption  # each sentence's own graph; or image, as in Algorithm 1
  epochs: 8
  batch_size: 24
  micro_batch: null
  learning_rate: 0.005
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  label_smoothing: 0.0

memcap_train:
  epochs: 12
  batch_size: 24
  micro_batch: null
  learning_rate: 0.005
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  label_smoothing: 0.0

memcap_finetune:
  epochs: 1  # 0 leaves the model as it is
  batch_size: 24
  micro_batch: null
  learning_rate: 0.0002
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  samples: 3
  baseline: greedy
  rival_styles: true  # cls also asks that no other style fits better; false is the paper's
  rewards:  # Eq. 9's lambdas
    cider: 1.0
    cls: 1.0
    ppl: 0.5

# The network of the LSTM baselines that `methods.baselines` names.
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
  micro_batch: null
  learning_rate: 0.004
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  label_smoothing: 0.0
  factual_share: 0.25

# It also takes `temperature` and `style_reward`, as `saco_finetune` does.
baseline_finetune:
  epochs: 1
  batch_size: 24
  micro_batch: null
  learning_rate: 0.0001
  warmup: 0.1
  decay: linear
  weight_decay: 0.01
  samples: 3
  baseline: greedy
  factual_share: 0.25

# How each finished model writes. The `pack` stages store this with the model, so a change trains
# nothing again. With `ranking` and `selection` null or left out, the beam's caption is taken.
generate:
  split: test  # choose settings on val, and score test only to publish
  saco:
    beam_size: 3
    max_words: 30
    length_penalty: 1.5  # style phrases come last, so a higher one gives more style
    # Guidance away from the factual style: -1 is plain, 0 is as trained, and up to 3 is stronger.
    # Any value but 0 doubles the decoder's work, and needs a model that learnt factual captions.
    strength: 0.0
    batch_size: 100
    ranking: null  # or choose among hundreds of captions for CIDEr, as the `cider` size does
    selection: null  # or among a few, for fluency and style; every method takes this key
    photo_size: null  # at which SACO's vlm sees photos when it writes; null is features.size
  memcap:
    beam_size: 3
    max_words: 30
    length_penalty: 8.0
    strength: 0.0
    batch_size: 100
    ranking: null
    drafts: null  # how a `memcap.writer` samples and chooses; for MemCap only
  baseline:
    beam_size: 3
    max_words: 30
    length_penalty: 1.5
    strength: 0.0
    batch_size: 100
    ranking: null

judge:
  # The BERT that is fine-tuned to tell the styles apart, for `cls_bert`.
  model: google/bert_uncased_L-2_H-128_A-2  # on the Hugging Face Hub; null trains none
  seed: 0  # its own, so that every `training.seed` faces the same judge
  epochs: 3
  batch_size: 32
  micro_batch: null
  learning_rate: 0.001
  warmup: 0.1
  decay: linear
  weight_decay: 0.01

evaluate:
  relevance_model: google/siglip2-base-patch16-224  # scores a caption's match with its photo
  relevance_prompt: a photo depicts  # the words that it reads before a caption
  sense_model: HuggingFaceTB/SmolLM2-135M-Instruct  # the language model behind `sense`
  # There are also relevance, which `stylecap use` adds for real photos, and spice.
  metrics: [bleu, meteor, rouge_l, cider, tuple_f, own_style, cls, cls_bert, ppl, sense]
