# Each stage lists exactly the data, params and library rooms that it uses; tests/test_graph.py
# holds it to that. A stage under `foreach` exists only while its method is switched on.
stages:
  demo:
    cmd: python -m stages.demo
    deps:
      - stages/demo.py
      - pipeline/stylecap/datasets
      - pipeline/stylecap/store
    params: [demo]
    outs: [data/demo]

  prepare:
    cmd: python -m stages.prepare
    deps:
      - ${data.root}
      - stages/prepare.py
      - pipeline/stylecap/datasets
      - pipeline/stylecap/store
    params: [data]
    outs: [data/prepared]

  features:
    cmd: python -m stages.features
    deps:
      - data/prepared/images.jsonl
      - stages/features.py
      - pipeline/stylecap/vision
      - pipeline/stylecap/store
      - pipeline/stylecap/hardware.py
      - pipeline/stylecap/pretrained.py
    params: [features, data.root, data.seed, device]
    outs: [data/features/grid.h5]

  objects:
    cmd: python -m stages.objects
    deps:
      - data/prepared/images.jsonl
      - stages/objects.py
      - pipeline/stylecap/vision
      - pipeline/stylecap/store
      - pipeline/stylecap/hardware.py
      - pipeline/stylecap/pretrained.py
    params: [objects, data.root, device]
    outs: [data/objects]

  index:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.index
      deps:
        - data/prepared/captions.jsonl
        - data/objects/objects.h5
        - stages/index.py
        - pipeline/stylecap/retrieval
        - pipeline/stylecap/store
      params: [index]
      outs: [data/index/objects.faiss, data/index/rows.json]

  saco_train:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.saco_train
      deps:
        - data/prepared/captions.jsonl
        - data/features/grid.h5
        - data/index/objects.faiss
        - data/index/rows.json
        - stages/saco_train.py
        - pipeline/stylecap/saco
        - pipeline/stylecap/training
        - pipeline/stylecap/retrieval
        - pipeline/stylecap/decoding
        - pipeline/stylecap/metrics
        - pipeline/stylecap/text
        - pipeline/stylecap/store
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/pretrained.py
      params: [saco, saco_train, training, device]
      outs: [models/saco_train, data/index/last.faiss, reports/saco_train/metrics.json]
      plots:
        - reports/saco_train/plots: {x: step}
        - reports/saco_train/mining.json: {x: epoch, y: p_negative}

  saco_finetune:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.saco_finetune
      deps:
        - data/prepared/captions.jsonl
        - data/features/grid.h5
        - models/saco_train
        - stages/saco_finetune.py
        - pipeline/stylecap/saco
        - pipeline/stylecap/training
        - pipeline/stylecap/retrieval
        - pipeline/stylecap/decoding
        - pipeline/stylecap/metrics
        - pipeline/stylecap/text
        - pipeline/stylecap/store
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/pretrained.py
      params: [saco_finetune, training, device]
      outs: [models/saco, reports/saco_finetune/metrics.json]
      plots:
        - reports/saco_finetune/plots: {x: step}

  generate_saco:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.generate_saco
      deps:
        - data/prepared/images.jsonl
        - data/prepared/captions.jsonl
        - data/features/grid.h5
        - models/saco
        - stages/generate_saco.py
        - pipeline/stylecap/saco
        - pipeline/stylecap/training
        - pipeline/stylecap/retrieval
        - pipeline/stylecap/decoding
        - pipeline/stylecap/text
        - pipeline/stylecap/store
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/pretrained.py
      params: [generate, device]
      outs: [reports/saco/captions]

  evaluate_saco:
    foreach: ${methods.saco}
    do: &evaluate
      cmd: python -m stages.evaluate ${item}
      deps:
        - data/prepared/captions.jsonl
        - data/prepared/skipped.jsonl
        - reports/${item}/captions
        - stages/evaluate.py
        - pipeline/stylecap/metrics
        - pipeline/stylecap/text
        - pipeline/stylecap/store
      params: [evaluate, generate.split]
      metrics:
        - reports/${item}/metrics.json
