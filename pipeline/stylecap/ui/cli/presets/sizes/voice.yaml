# A voice from text alone: a pretrained captioner describes a photo, and a pretrained writer
# restyles that. `stylecap caption --voice` writes with the same settings.
# config.py explains the keys of `writer` and `drafts`.
based_on: voice-lstm
describe:
  model: HuggingFaceTB/SmolVLM-500M-Instruct
  precision: int8
  drop_openings: true
decompose:
  model: HuggingFaceTB/SmolLM2-1.7B-Instruct
  max_lines: 300
memcap:
  writer:
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    lora_rank: null
    examples: 6
    max_share: null
    embedder: sentence-transformers/all-MiniLM-L6-v2
    checker: cross-encoder/nli-MiniLM2-L6-H768
    precision: int8
memcap_train:
  epochs: 2
  batch_size: 16
  learning_rate: 0.001
generate:
  memcap:
    max_words: 40
    batch_size: 6
    drafts: {samples: 6, rounds: 2, temperature: 0.6, entailment: 0.1, new_words: 3}
