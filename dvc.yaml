# Each stage lists exactly the data, params and library rooms that it uses; tests/test_graph.py
# holds it to that. A stage under `foreach` exists only while its method is switched on.
stages:
  demo:
    cmd: python -m stages.demo
    deps:
      - stages/demo.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/data
      - pipeline/stylecap/store
    params: [demo, data.language, data.media]
    outs: [data/demo]

  prepare:
    cmd: python -m stages.prepare
    deps:
      - ${data.root}
      - stages/prepare.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/data
      - pipeline/stylecap/store
      - pipeline/stylecap/text
    params: [data]
    outs: [data/prepared]

  references:
    cmd: python -m stages.references
    deps:
      - data/prepared/images.jsonl
      - data/prepared/captions.jsonl
      - stages/references.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/eval
      - pipeline/stylecap/memcap
      - pipeline/stylecap/store
      - pipeline/stylecap/text
    outs: [data/references]

  features:
    cmd: python -m stages.features
    deps:
      - data/prepared/images.jsonl
      - stages/features.py
      - pipeline/stylecap/batching.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/distributed.py
      - pipeline/stylecap/hardware.py
      - pipeline/stylecap/hub.py
      - pipeline/stylecap/store
      - pipeline/stylecap/vision
    params:
      [features, methods.saco, methods.baselines, updown.reads, describe.model, data.root, data.seed,
       device]
    outs: [data/features]

  objects:
    cmd: python -m stages.objects
    deps:
      - data/prepared/images.jsonl
      - stages/objects.py
      - pipeline/stylecap/batching.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/distributed.py
      - pipeline/stylecap/hardware.py
      - pipeline/stylecap/hub.py
      - pipeline/stylecap/store
      - pipeline/stylecap/vision
    params: [objects, data.root, device, methods.saco, methods.memcap, updown.reads]
    outs: [data/objects]

  describe:
    cmd: python -m stages.describe
    deps:
      - data/prepared/images.jsonl
      - stages/describe.py
      - pipeline/stylecap/batching.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/distributed.py
      - pipeline/stylecap/hardware.py
      - pipeline/stylecap/hub.py
      - pipeline/stylecap/quantize.py
      - pipeline/stylecap/store
      - pipeline/stylecap/text
      - pipeline/stylecap/vision
    params: [describe, methods.memcap, generate.split, data.root, data.language, device]
    outs: [data/descriptions]

  language_models:
    cmd: python -m stages.language_models
    deps:
      - data/prepared/captions.jsonl
      - data/descriptions
      - stages/language_models.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/store
      - pipeline/stylecap/text
    outs: [data/lm]

  classifiers:
    cmd: python -m stages.classifiers
    deps:
      - data/prepared/captions.jsonl
      - data/descriptions
      - stages/classifiers.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/store
      - pipeline/stylecap/text
    outs: [models/classifiers, reports/classifiers/metrics.json]

  judge:
    cmd: python -m stages.judge
    deps:
      - data/prepared/captions.jsonl
      - data/descriptions
      - stages/judge.py
      - pipeline/stylecap/batching.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/distributed.py
      - pipeline/stylecap/eval
      - pipeline/stylecap/hardware.py
      - pipeline/stylecap/hub.py
      - pipeline/stylecap/lm
      - pipeline/stylecap/store
      - pipeline/stylecap/text
      - pipeline/stylecap/train
    params: [judge, training.precision, device]
    outs: [models/judge, reports/judge]

  index:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.index
      deps:
        - data/prepared/captions.jsonl
        - data/objects/objects.h5
        - stages/index.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/data
        - pipeline/stylecap/saco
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
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/data
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/saco
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
      params: [saco, saco_train, training, device]
      outs:
        - models/saco_train
        - data/index/last.faiss
        - reports/saco_train/metrics.json
        - reports/saco_train/examples.json
        - reports/saco_train/probes.json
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
        - models/classifiers
        - models/saco_train
        - stages/saco_finetune.py
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/saco
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
      params: [saco_finetune, training, device]
      outs: [models/saco_finetune, reports/saco_finetune/metrics.json]
      plots:
        - reports/saco_finetune/plots: {x: step}

  pack_saco:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.pack_saco
      deps:
        - data/prepared/captions.jsonl
        - data/features/grid.h5
        - models/classifiers
        - data/index/rows.json
        - models/saco_finetune
        - data/prepared/images.jsonl
        - stages/pack_saco.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/data
        - pipeline/stylecap/decode
        - pipeline/stylecap/eval
        - pipeline/stylecap/saco
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [generate.saco, data, objects, index]
      outs: [models/saco]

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
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/saco
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/vision
      params: [generate.split, data.root, device]
      outs: [reports/saco/captions]

  evaluate_saco:
    foreach: ${methods.saco}
    do: &evaluate
      cmd: python -m stages.evaluate ${item}
      deps:
        - data/prepared  # the folder, since DVC warns of skipped.jsonl when it is empty
        - reports/${item}/captions
        - data/lm
        - models/classifiers
        - models/judge
        - data/descriptions
        - stages/evaluate.py
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [data.root, evaluate, generate.split, parse, data.language, device]
      outs:
        - reports/${item}/details.json
        - reports/${item}/items.npz
        - reports/${item}/metrics.json
      metrics:
        - reports/${item}/headline.json

  pairs:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.pairs
      deps:
        - data/prepared/captions.jsonl
        - stages/pairs.py
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/data
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/quantize.py
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [decompose, memcap.styles, device]
      outs: [data/pairs/pairs.jsonl]

  parse:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.parse
      deps:
        - data/prepared/captions.jsonl
        - data/descriptions
        - data/pairs/pairs.jsonl
        - stages/parse.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/memcap
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [parse, data.language, device]
      outs: [data/parses/captions.conllu]

  decompose:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.decompose
      deps:
        - data/prepared/captions.jsonl
        - data/parses/captions.conllu
        - data/lm
        - data/descriptions
        - stages/decompose.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/memcap
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [decompose, memcap.styles]
      outs: [data/decomposed/captions.jsonl]

  scene_graphs:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.scene_graphs
      deps:
        - data/parses/captions.conllu
        - data/decomposed/captions.jsonl
        - stages/scene_graphs.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/memcap
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      outs: [data/graphs/captions.jsonl]

  updown:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.updown
      deps:
        - data/prepared/captions.jsonl
        - data/${updown.reads}
        - stages/updown.py
        - pipeline/stylecap/baselines
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
      params: [describe.model, updown, training, device]
      outs: [models/updown, reports/updown/metrics.json]
      plots:
        - reports/updown/plots: {x: step}

  image_graphs:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.image_graphs
      deps:
        - data/prepared/images.jsonl
        - data/${updown.reads}
        - models/updown
        - data/prepared/captions.jsonl
        - data/descriptions
        - data/pairs/pairs.jsonl
        - stages/image_graphs.py
        - pipeline/stylecap/baselines
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [image_graphs, parse, data.language, updown.reads, device]
      outs: [data/graphs/images.jsonl, reports/unstyled/captions]

  memcap_pretrain:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.memcap_pretrain
      deps:
        - data/prepared/captions.jsonl
        - data/decomposed/captions.jsonl
        - data/graphs/captions.jsonl
        - data/graphs/images.jsonl
        - data/descriptions
        - data/pairs/pairs.jsonl
        - stages/memcap_pretrain.py
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/quantize.py
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
      params: [memcap, memcap_pretrain, training, device]
      outs: [models/memcap_pretrain, reports/memcap_pretrain/metrics.json]
      plots:
        - reports/memcap_pretrain/plots: {x: step}

  memcap_train:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.memcap_train
      deps:
        - data/decomposed/captions.jsonl
        - data/graphs/captions.jsonl
        - models/memcap_pretrain
        - stages/memcap_train.py
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/quantize.py
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
      params: [memcap_train, training, device]
      outs: [models/memcap_train, reports/memcap_train/metrics.json]
      plots:
        - reports/memcap_train/plots: {x: step}

  memcap_finetune:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.memcap_finetune
      deps:
        - data/decomposed/captions.jsonl
        - data/graphs/captions.jsonl
        - data/lm
        - models/classifiers
        - models/memcap_train
        - models/updown
        - stages/memcap_finetune.py
        - pipeline/stylecap/baselines
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
      params: [describe, memcap_finetune, image_graphs, parse, data.language, training, device]
      outs: [models/memcap_finetune, reports/memcap_finetune/metrics.json]
      plots:
        - reports/memcap_finetune/plots: {x: step}

  pack_memcap:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.pack_memcap
      deps:
        - data/prepared/captions.jsonl
        - models/classifiers
        - models/memcap_finetune
        - data/prepared/images.jsonl
        - stages/pack_memcap.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/eval
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [generate.memcap, data, describe, decompose, memcap, parse, image_graphs]
      outs: [models/memcap]

  generate_memcap:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.generate_memcap
      deps:
        - data/prepared/images.jsonl
        - data/prepared/captions.jsonl
        - data/graphs/images.jsonl
        - models/memcap
        - reports/unstyled/captions
        - stages/generate_memcap.py
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/quantize.py
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [generate.split, device]
      outs: [reports/memcap/captions, reports/memcap/recalled.jsonl]

  evaluate_memcap:
    foreach: ${methods.memcap}
    do: *evaluate

  baseline_train:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.baseline_train ${item}
      deps:
        - data/prepared/captions.jsonl
        - data/features/grid.h5
        - stages/baseline_train.py
        - pipeline/stylecap/baselines
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
      params: [baseline, baseline_train, training, device]
      outs:
        - models/baseline_train/${item}
        - reports/baseline_train/${item}/metrics.json
      plots:
        - reports/baseline_train/${item}/plots: {x: step}

  baseline_finetune:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.baseline_finetune ${item}
      deps:
        - data/prepared/captions.jsonl
        - data/features/grid.h5
        - models/classifiers
        - models/baseline_train/${item}
        - stages/baseline_finetune.py
        - pipeline/stylecap/baselines
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
      params: [baseline_finetune, training, device]
      outs:
        - models/baseline_finetune/${item}
        - reports/baseline_finetune/${item}/metrics.json
      plots:
        - reports/baseline_finetune/${item}/plots: {x: step}

  pack_baseline:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.pack_baseline ${item}
      deps:
        - data/prepared/captions.jsonl
        - models/classifiers
        - models/baseline_finetune/${item}
        - data/prepared/images.jsonl
        - stages/pack_baseline.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/eval
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [generate.baseline, data]
      outs:
        - models/baselines/${item}

  generate_baseline:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.generate_baseline ${item}
      deps:
        - data/prepared/images.jsonl
        - data/prepared/captions.jsonl
        - data/features/grid.h5
        - models/baselines/${item}
        - stages/generate_baseline.py
        - pipeline/stylecap/baselines
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [generate.split, device]
      outs:
        - reports/baselines/${item}/captions

  evaluate_baseline:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.evaluate baselines/${item}
      deps:
        - data/prepared
        - reports/baselines/${item}/captions
        - data/lm
        - models/classifiers
        - models/judge
        - data/descriptions
        - stages/evaluate.py
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/store
        - pipeline/stylecap/text
      params: [data.root, evaluate, generate.split, parse, data.language, device]
      outs:
        - reports/baselines/${item}/details.json
        - reports/baselines/${item}/items.npz
        - reports/baselines/${item}/metrics.json
      metrics:
        - reports/baselines/${item}/headline.json

  # DVC has no conditional dependency, so each method adds its part to a folder that `report` reads.
  report_saco:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.report_saco
      deps:
        - data/features/grid.h5
        - models/saco
        - reports/saco
        - reports/saco_train/examples.json
        - reports/saco_train/mining.json
        - reports/saco_train/probes.json
        - reports/saco_train/plots
        - reports/saco_finetune/plots
        - data/index/rows.json
        - stages/report_saco.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/data
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/saco
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/ui
      outs: [reports/parts/saco.json]

  report_memcap:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.report_memcap
      deps:
        - data/decomposed/captions.jsonl
        - data/graphs/captions.jsonl
        - data/graphs/images.jsonl
        - reports/memcap
        - reports/unstyled/captions
        - reports/updown/plots
        - reports/memcap_pretrain/plots
        - reports/memcap_train/plots
        - reports/memcap_finetune/plots
        - data/pairs/pairs.jsonl
        - stages/report_memcap.py
        - pipeline/stylecap/batching.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/data
        - pipeline/stylecap/decode
        - pipeline/stylecap/distributed.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/hardware.py
        - pipeline/stylecap/hub.py
        - pipeline/stylecap/lm
        - pipeline/stylecap/memcap
        - pipeline/stylecap/quantize.py
        - pipeline/stylecap/store
        - pipeline/stylecap/text
        - pipeline/stylecap/train
        - pipeline/stylecap/ui
      outs: [reports/parts/memcap.json]

  report_baseline:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.report_baseline ${item}
      deps:
        - reports/baselines/${item}
        - reports/baseline_train/${item}/plots
        - reports/baseline_finetune/${item}/plots
        - stages/report_baseline.py
        - pipeline/stylecap/compat
        - pipeline/stylecap/config.py
        - pipeline/stylecap/eval
        - pipeline/stylecap/store
        - pipeline/stylecap/ui
      outs:
        - reports/parts/${item}.json

  report:
    cmd: python -m stages.report
    deps:
      - data/prepared/images.jsonl
      - data/prepared/captions.jsonl
      - reports/parts
      - stages/report.py
      - pipeline/stylecap/compat
      - pipeline/stylecap/config.py
      - pipeline/stylecap/console.py
      - pipeline/stylecap/damage.py
      - pipeline/stylecap/data
      - pipeline/stylecap/eval
      - pipeline/stylecap/memcap
      - pipeline/stylecap/saco
      - pipeline/stylecap/store
      - pipeline/stylecap/text
      - pipeline/stylecap/ui
    params:
      [methods, data.root, features, describe, updown, memcap, saco_finetune, memcap_finetune,
       baseline_finetune, generate]
    outs: [reports/index.html]
