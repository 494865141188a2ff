# Each study starts from the `bench` size. docs/results.md describes them.

saco:
  seeds: [0, 1, 2]
  settings: &scored
    generate.split: test
    evaluate.metrics: [bleu, cider, own_style, cls, ppl]
    saco_finetune.epochs: 0
  figures: [cider, own_style, same_sentence, endings, wrong_photo, wrong_style, wrong_caption, attention_shift]
  arms:
    none: &none
      title: No contrast
      settings: {saco.alpha: 0, saco.beta: 0}
    paper: &paper
      title: The paper's weights
      settings:
        saco.alpha: 0.5
        saco.beta: 0.7
        saco.positives: any_style
        saco.neighbours: objects
        saco.projection_head: false
        saco.style_negatives: false
        saco.drop_false_negatives: false
    ours: &ours {title: Our contrasts}
    no-svc: {title: "Ours without SVC", settings: {saco.alpha: 0}}
    no-stc: {title: "Ours without STC", settings: {saco.beta: 0}}
    no-style: {title: "Ours, Dec w/o style", settings: {saco.network.decoder_reads_style: false}}
    pointwise: {title: "Ours, point-wise", settings: {saco.triplet_loss: pointwise}}
    comp: {title: "Ours, comp.", settings: {saco.triplet_loss: comp}}
    cider:
      title: Ours, fine-tuned on CIDEr
      after: ours
      keeps: [index, saco_train]
      settings:
        <<: &finetuning
          saco_finetune.epochs: 2
          saco_finetune.batch_size: 20
          saco_finetune.learning_rate: 0.0001
          saco_finetune.temperature: 0.7
        saco_finetune.style_reward: 0
    styled:
      title: Ours, fine-tuned on CIDEr and style
      after: ours
      keeps: [index, saco_train]
      settings: {<<: *finetuning, saco_finetune.style_reward: 0.1}
    updown: {title: UpDown, method: updown}
  claims:
    - {says: "The contrasts, at the paper's weights, raise CIDEr", arm: paper, against: none, paper: [19.1, 16.0]}
    - {says: "The contrasts, with our settings, raise CIDEr", arm: ours, against: none, paper: [19.1, 16.0]}
    - {says: "They raise `own_style`", arm: ours, against: none, figure: own_style}
    - {says: "They help to tell the wrong photo", arm: ours, against: none, figure: wrong_photo}
    - {says: "They help to tell the wrong style", arm: ours, against: none, figure: wrong_style}
    - {says: "They help to tell the wrong caption", arm: ours, against: none, figure: wrong_caption}
    - {says: "They make styles attend differently", arm: ours, against: none, figure: attention_shift}
    - {says: "SVC raises CIDEr", arm: ours, against: no-svc, paper: [21.0, 20.0]}
    - {says: "STC raises CIDEr", arm: ours, against: no-stc, paper: [21.0, 19.8]}
    - {says: "A decoder that reads the style has a higher CIDEr", arm: ours, against: no-style, paper: [21.0, 20.5]}
    - {says: "STC beats the point-wise loss", arm: ours, against: pointwise, paper: [21.0, 20.1]}
    - {says: "STC beats comp.", arm: ours, against: comp, paper: [21.0, 20.2]}
    - {says: "Fine-tuning on CIDEr raises CIDEr", arm: cider, against: ours, rewarded: true, paper: [21.0, 19.1]}
    - {says: "Fine-tuning on CIDEr and style raises CIDEr", arm: styled, against: ours, rewarded: true}
    - {says: "It raises `own_style`", arm: styled, against: ours, figure: own_style}
    - {says: "SACO beats UpDown, neither fine-tuned", arm: ours, against: updown, paper: [21.0, 16.5]}

distilgpt2:
  seeds: [0]
  settings:
    <<: *scored
    saco.network.pretrained: distilbert/distilgpt2
    saco.network.encoder_layers: 3
    index.factual_per_photo: 1
    saco_train.factual_share: 0.0
    saco_train.batch_size: 16
    saco_train.learning_rate: 0.0002
    training.val_size: 100
    generate.saco.beam_size: 1
  figures: [cider, own_style, same_sentence, wrong_photo, wrong_style, wrong_caption, attention_shift]
  arms: {none: *none, paper: *paper}
  claims:
    - {says: "The contrasts, at the paper's weights, raise CIDEr", arm: paper, against: none, paper: [19.1, 16.0]}
    - {says: "They help to tell the wrong photo", arm: paper, against: none, figure: wrong_photo}
    - {says: "They help to tell the wrong style", arm: paper, against: none, figure: wrong_style}

personalities:
  seeds: [0, 1, 2]
  settings:
    generate.split: test
    evaluate.metrics: [cider]
    saco.network.cell_dropout: 0.5
    saco.network.min_count: 1
    saco_train.epochs: 25
    saco_train.anchor_share: 0.5
    saco_finetune.epochs: 0
    training.val_size: 280
  figures: [cider, wrong_photo, wrong_style, wrong_caption, attention_shift]
  arms: {none: *none, paper: *paper, ours: *ours}
  claims:
    - {says: "The contrasts, at the paper's weights, raise CIDEr", arm: paper, against: none, paper: [19.1, 16.0]}
    - {says: "The contrasts, with our settings, raise CIDEr", arm: ours, against: none, paper: [19.1, 16.0]}
    - {says: "They help to tell the wrong style", arm: ours, against: none, figure: wrong_style}
    - {says: "They make styles attend differently", arm: ours, against: none, figure: attention_shift}

memcap:
  seeds: [0, 1, 2]
  settings:
    <<: *scored
    memcap.styles: [romantic]
    memcap.memory.every_step: false
    generate.memcap.beam_size: 1
  figures: [cider, own_style, cls, ppl, endings]
  arms:
    no-rewards:
      title: Without self-critical training
      method: memcap
      keeps: &pretrained [decompose, scene_graphs, memcap_pretrain]
      settings: {memcap_finetune.epochs: 0}
    full:
      title: MemCap
      method: memcap
      after: no-rewards
      keeps: [decompose, scene_graphs, memcap_pretrain, memcap_train]
      settings: {memcap_finetune.epochs: 1}
    mean:
      title: "With `m` replaced by its mean"
      method: memcap
      after: full
      keeps: [decompose, scene_graphs, memcap_pretrain, memcap_train, memcap_finetune]
      averaged_memory: true
    no-memory:
      title: Without memory
      method: memcap
      keeps: *pretrained
      settings: {memcap.memory.enabled: false}
    random:
      title: With random labels for the decomposer's
      method: memcap
      keeps: [memcap_pretrain]
      settings: {decompose.labels: random}
  claims:
    - {says: "The memory raises `cls`", arm: full, against: no-memory, figure: cls, rewarded: true, paper: [98.7, 71.2]}
    - {says: "It raises `own_style`", arm: full, against: no-memory, figure: own_style}
    - {says: "It lowers `ppl`", arm: full, against: no-memory, figure: ppl, rewarded: true, paper: [14.4, 23.1]}
    - {says: "It raises CIDEr", arm: full, against: no-memory, paper: [22.4, 19.1]}
    - {says: "Reading it by content beats its mean in CIDEr", arm: full, against: mean}
    - {says: "Self-critical training raises `cls`", arm: full, against: no-rewards, figure: cls, rewarded: true, paper: [98.7, 72.4]}
    - {says: "It raises `own_style`", arm: full, against: no-rewards, figure: own_style}
    - {says: "It lowers `ppl`", arm: full, against: no-rewards, figure: ppl, rewarded: true, paper: [14.4, 22.6]}
    - {says: "It raises CIDEr", arm: full, against: no-rewards, paper: [22.4, 20.2]}
    - {says: "The decomposer raises `cls`", arm: full, against: random, figure: cls, rewarded: true, paper: [98.7, 46.6]}
    - {says: "It raises `own_style`", arm: full, against: random, figure: own_style}
    - {says: "It raises CIDEr", arm: full, against: random, paper: [22.4, 19.6]}
