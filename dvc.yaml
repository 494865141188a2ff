# The graph. Each stage declares exactly the data, params and code that it uses, and
# tests/test_graph.py holds it to that. A stage under `foreach` exists only while its method is on.
#
# Write a stage's data in `deps` by hand. `python -m tests.code_deps` adds its code, from its
# imports, under the short names that it lists here: `*saco-model` is saco/model.py.
vars:
  - code:
      - &baselines pipeline/stylecap/baselines
      - &baselines-model pipeline/stylecap/baselines/model.py
      - &baselines-updown pipeline/stylecap/baselines/updown.py
      - &batching pipeline/stylecap/batching.py
      - &compat-__init__ pipeline/stylecap/compat/__init__.py
      - &compat-continuations pipeline/stylecap/compat/continuations.py
      - &compat-copying pipeline/stylecap/compat/copying.py
      - &compat-neighbours pipeline/stylecap/compat/neighbours.py
      - &compat-ranker pipeline/stylecap/compat/ranker.py
      - &compat-word_prior pipeline/stylecap/compat/word_prior.py
      - &compat-word_vectors pipeline/stylecap/compat/word_vectors.py
      - &config pipeline/stylecap/config.py
      - &console pipeline/stylecap/console.py
      - &data-assemble pipeline/stylecap/data/assemble.py
      - &data-curation pipeline/stylecap/data/curation.py
      - &data-demo pipeline/stylecap/data/demo
      - &data-endings pipeline/stylecap/data/endings
      - &data-entries pipeline/stylecap/data/entries.py
      - &data-own pipeline/stylecap/data/own
      - &data-photo_check pipeline/stylecap/data/photo_check.py
      - &data-prepare pipeline/stylecap/data/prepare.py
      - &data-prose pipeline/stylecap/data/prose.py
      - &data-published pipeline/stylecap/data/published
      - &data-ratings pipeline/stylecap/data/ratings
      - &data-splits pipeline/stylecap/data/splits.py
      - &data-text_files pipeline/stylecap/data/text_files.py
      - &data-voices pipeline/stylecap/data/voices.py
      - &decode pipeline/stylecap/decode
      - &decode-candidates pipeline/stylecap/decode/candidates.py
      - &decode-logits pipeline/stylecap/decode/logits.py
      - &decode-sample pipeline/stylecap/decode/sample.py
      - &decode-search pipeline/stylecap/decode/search.py
      - &decode-select pipeline/stylecap/decode/select.py
      - &distributed pipeline/stylecap/distributed.py
      - &eval-cider pipeline/stylecap/eval/cider.py
      - &eval-coco pipeline/stylecap/eval/coco.py
      - &eval-compare pipeline/stylecap/eval/compare.py
      - &eval-content pipeline/stylecap/eval/content.py
      - &eval-corpora pipeline/stylecap/eval/corpora.py
      - &eval-evaluate pipeline/stylecap/eval/evaluate.py
      - &eval-files pipeline/stylecap/eval/files.py
      - &eval-judges pipeline/stylecap/eval/judges.py
      - &eval-results pipeline/stylecap/eval/results.py
      - &eval-statistics pipeline/stylecap/eval/statistics.py
      - &eval-style pipeline/stylecap/eval/style.py
      - &hardware pipeline/stylecap/hardware.py
      - &hub pipeline/stylecap/hub.py
      - &lm-completion pipeline/stylecap/lm/completion.py
      - &lm-decoder pipeline/stylecap/lm/decoder.py
      - &lm-gpt2 pipeline/stylecap/lm/gpt2.py
      - &lm-lstm pipeline/stylecap/lm/lstm.py
      - &lm-prefix pipeline/stylecap/lm/prefix.py
      - &lm-pretrained pipeline/stylecap/lm/pretrained.py
      - &lm-tokenizer pipeline/stylecap/lm/tokenizer.py
      - &lm-tree_attention pipeline/stylecap/lm/tree_attention.py
      - &memcap-decompose pipeline/stylecap/memcap/decompose.py
      - &memcap-describe pipeline/stylecap/memcap/describe.py
      - &memcap-graphs pipeline/stylecap/memcap/graphs
      - &memcap-graphs-trees pipeline/stylecap/memcap/graphs/trees.py
      - &memcap-memory pipeline/stylecap/memcap/memory.py
      - &memcap-model pipeline/stylecap/memcap/model.py
      - &memcap-photo_reader pipeline/stylecap/memcap/photo_reader.py
      - &memcap-sentences pipeline/stylecap/memcap/sentences.py
      - &memcap-train pipeline/stylecap/memcap/train.py
      - &memcap-voice-bundled pipeline/stylecap/memcap/voice/bundled
      - &memcap-voice-decompose pipeline/stylecap/memcap/voice/decompose.py
      - &memcap-voice-memory pipeline/stylecap/memcap/voice/memory.py
      - &memcap-voice-model pipeline/stylecap/memcap/voice/model.py
      - &memcap-voice-pairs pipeline/stylecap/memcap/voice/pairs.py
      - &memcap-voice-train pipeline/stylecap/memcap/voice/train.py
      - &memcap-voice-writer pipeline/stylecap/memcap/voice/writer.py
      - &packing pipeline/stylecap/packing.py
      - &paths pipeline/stylecap/paths.py
      - &quantize pipeline/stylecap/quantize.py
      - &saco pipeline/stylecap/saco
      - &saco-encoder pipeline/stylecap/saco/encoder.py
      - &saco-index pipeline/stylecap/saco/index.py
      - &saco-model pipeline/stylecap/saco/model.py
      - &saco-retrieval pipeline/stylecap/saco/retrieval.py
      - &saco-storage pipeline/stylecap/saco/storage.py
      - &store pipeline/stylecap/store
      - &text pipeline/stylecap/text
      - &train pipeline/stylecap/train
      - &ui-report pipeline/stylecap/ui/report
      - &vision pipeline/stylecap/vision
      - &stages stages/__init__.py

stages:
  demo:
    cmd: python -m stages.demo
    deps:
      [stages/demo.py, *stages, *config, *data-demo, *paths, *store]
    params: [demo, data.language, data.media]
    outs: [data/demo]

  prepare:
    cmd: python -m stages.prepare
    deps:
      ["${data.root}",
       stages/prepare.py, *stages, *config, *data-assemble, *data-entries, *data-own,
       *data-photo_check, *data-prepare, *data-prose, *data-published, *data-splits,
       *data-text_files, *data-voices, *paths, *store, *text]
    params: [data]
    outs: [data/prepared]

  references:
    cmd: python -m stages.references
    deps:
      [data/prepared/images.jsonl, data/prepared/captions.jsonl,
       stages/references.py, *stages, *config, *eval-files, *paths, *store, *text]
    outs: [data/references]

  features:
    cmd: python -m stages.features
    deps:
      [data/prepared/images.jsonl,
       stages/features.py, *stages, *batching, *config, *distributed, *hardware, *hub, *paths,
       *store, *vision]
    params:
      [features, methods.saco, methods.baselines, updown.reads, describe.model, data.root, data.seed,
       device]
    outs: [data/features]

  objects:
    cmd: python -m stages.objects
    deps:
      [data/prepared/images.jsonl,
       stages/objects.py, *stages, *batching, *config, *distributed, *hardware, *hub, *paths,
       *store, *vision]
    params: [objects, data.root, device, methods.saco, methods.memcap, updown.reads]
    outs: [data/objects]

  describe:
    cmd: python -m stages.describe
    deps:
      [data/prepared/images.jsonl,
       stages/describe.py, *stages, *batching, *config, *distributed, *hardware, *hub, *paths,
       *quantize, *store, *text, *vision]
    params: [describe, methods.memcap, generate.split, data.root, data.language, device]
    outs: [data/descriptions]

  language_models:
    cmd: python -m stages.language_models
    deps:
      [data/prepared/captions.jsonl, data/descriptions,
       stages/language_models.py, *stages, *config, *paths, *store, *text]
    outs: [data/lm]

  classifiers:
    cmd: python -m stages.classifiers
    deps:
      [data/prepared/captions.jsonl, data/descriptions,
       stages/classifiers.py, *stages, *config, *paths, *store, *text]
    outs: [models/classifiers, reports/classifiers/metrics.json]

  judge:
    cmd: python -m stages.judge
    deps:
      [data/prepared/captions.jsonl, data/descriptions,
       stages/judge.py, *stages, *batching, *config, *distributed, *eval-judges, *hardware, *hub,
       *lm-decoder, *paths, *store, *text, *train]
    params: [judge, training.precision, device]
    outs: [models/judge, reports/judge]

  index:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.index
      deps:
        [data/prepared/captions.jsonl, data/objects/objects.h5,
         stages/index.py, *stages, *batching, *config, *data-curation, *data-endings,
         *data-ratings, *paths, *saco-index, *saco-retrieval, *store]
      params: [index]
      outs: [data/index/objects.faiss, data/index/rows.json]

  saco_train:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.train saco
      deps:
        [data/prepared/captions.jsonl, data/features/grid.h5, data/index/objects.faiss,
         data/index/rows.json,
         stages/train.py, *stages, *batching, *compat-__init__, *compat-word_prior,
         *compat-word_vectors, *config, *data-curation, *data-endings, *data-ratings,
         *decode-logits, *decode-search, *distributed, *eval-cider, *hardware, *hub, *lm-decoder,
         *lm-gpt2, *lm-prefix, *lm-pretrained, *lm-tokenizer, *lm-tree_attention, *paths, *saco,
         *store, *text, *train]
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
      cmd: python -m stages.finetune saco
      deps:
        [data/prepared/captions.jsonl, data/features/grid.h5, models/classifiers,
         models/saco_train,
         stages/finetune.py, *stages, *batching, *compat-__init__, *compat-word_prior,
         *compat-word_vectors, *config, *decode-logits, *decode-sample, *decode-search,
         *distributed, *eval-cider, *hardware, *hub, *lm-decoder, *lm-gpt2, *lm-prefix,
         *lm-pretrained, *lm-tokenizer, *lm-tree_attention, *paths, *saco-encoder, *saco-model,
         *saco-storage, *store, *text, *train]
      params: [saco_finetune, training, device]
      outs: [models/saco_finetune, reports/saco_finetune/metrics.json]
      plots:
        - reports/saco_finetune/plots: {x: step}

  pack_saco:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.pack saco
      deps:
        [data/prepared/captions.jsonl, data/features/grid.h5, models/classifiers,
         data/index/rows.json, models/saco_finetune, data/prepared/images.jsonl,
         stages/pack.py, *stages, *batching, *compat-__init__, *compat-continuations,
         *compat-copying, *compat-neighbours, *compat-ranker, *compat-word_prior,
         *compat-word_vectors, *config, *data-curation, *data-endings, *data-ratings,
         *decode-candidates, *decode-logits, *decode-sample, *decode-search, *decode-select,
         *distributed, *eval-cider, *hardware, *hub, *lm-decoder, *lm-gpt2, *lm-lstm,
         *lm-pretrained, *lm-tokenizer, *packing, *paths, *saco-index, *saco-retrieval, *store,
         *text]
      params: [generate.saco, data, objects, index]
      outs: [models/saco]

  generate_saco:
    foreach: ${methods.saco}
    do:
      cmd: python -m stages.generate saco
      deps:
        [data/prepared/images.jsonl, data/prepared/captions.jsonl, data/features/grid.h5,
         models/saco,
         stages/generate.py, *stages, *batching, *compat-__init__, *compat-continuations,
         *compat-copying, *compat-neighbours, *compat-ranker, *compat-word_prior,
         *compat-word_vectors, *config, *decode, *distributed, *eval-cider, *hardware, *hub,
         *lm-decoder, *lm-gpt2, *lm-lstm, *lm-prefix, *lm-pretrained, *lm-tokenizer,
         *lm-tree_attention, *packing, *paths, *saco-encoder, *saco-model, *saco-storage, *store,
         *text, *vision]
      params: [generate.split, data.root, device]
      outs: [reports/saco/captions]

  evaluate_saco:
    foreach: ${methods.saco}
    do: &evaluate
      # It depends on all of data/prepared, since DVC would warn of an empty skipped.jsonl.
      cmd: python -m stages.evaluate ${item}
      deps:
        [data/prepared, "reports/${item}/captions", data/lm, models/classifiers, models/judge,
         data/descriptions,
         stages/evaluate.py, *stages, *batching, *config, *eval-cider, *eval-coco, *eval-content,
         *eval-corpora, *eval-evaluate, *eval-files, *eval-judges, *eval-results, *eval-statistics,
         *eval-style, *hardware, *hub, *lm-decoder, *memcap-graphs, *paths, *store, *text]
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
        [data/prepared/captions.jsonl,
         stages/pairs.py, *stages, *batching, *config, *data-curation, *data-endings,
         *data-ratings, *hardware, *hub, *lm-completion, *lm-pretrained, *lm-tokenizer,
         *lm-tree_attention, *memcap-voice-bundled, *memcap-voice-decompose, *memcap-voice-pairs,
         *paths, *quantize, *store, *text]
      params: [decompose, memcap.styles, device]
      outs: [data/pairs/pairs.jsonl]

  parse:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.parse
      deps:
        [data/prepared/captions.jsonl, data/descriptions, data/pairs/pairs.jsonl,
         stages/parse.py, *stages, *config, *hardware, *memcap-graphs, *memcap-voice-bundled,
         *memcap-voice-pairs, *paths, *store, *text]
      params: [parse, data.language, device]
      outs: [data/parses/captions.conllu]

  decompose:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.decompose
      deps:
        [data/prepared/captions.jsonl, data/parses/captions.conllu, data/lm, data/descriptions,
         stages/decompose.py, *stages, *config, *memcap-decompose, *memcap-graphs-trees, *paths,
         *store, *text]
      params: [decompose, memcap.styles]
      outs: [data/decomposed/captions.jsonl]

  scene_graphs:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.scene_graphs
      deps:
        [data/parses/captions.conllu, data/decomposed/captions.jsonl,
         stages/scene_graphs.py, *stages, *config, *memcap-decompose, *memcap-graphs, *paths,
         *store, *text]
      outs: [data/graphs/captions.jsonl]

  updown:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.updown
      deps:
        [data/prepared/captions.jsonl, "data/${updown.reads}",
         stages/updown.py, *stages, *baselines, *batching, *config, *decode-logits, *decode-search,
         *distributed, *eval-cider, *hardware, *lm-decoder, *lm-lstm, *paths, *store, *text,
         *train]
      params: [describe.model, updown, training, device]
      outs: [models/updown, reports/updown/metrics.json]
      plots:
        - reports/updown/plots: {x: step}

  image_graphs:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.image_graphs
      deps:
        [data/prepared/images.jsonl, "data/${updown.reads}", models/updown,
         data/prepared/captions.jsonl, data/descriptions, data/pairs/pairs.jsonl,
         stages/image_graphs.py, *stages, *baselines-updown, *batching, *config, *decode-logits,
         *decode-search, *distributed, *hardware, *lm-decoder, *lm-lstm, *memcap-describe,
         *memcap-graphs, *memcap-voice-bundled, *memcap-voice-pairs, *paths, *store, *text]
      params: [image_graphs, parse, data.language, updown.reads, device]
      outs: [data/graphs/images.jsonl, reports/unstyled/captions]

  memcap_pretrain:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.memcap_pretrain
      deps:
        [data/prepared/captions.jsonl, data/decomposed/captions.jsonl, data/graphs/captions.jsonl,
         data/graphs/images.jsonl, data/descriptions, data/pairs/pairs.jsonl,
         stages/memcap_pretrain.py, *stages, *batching, *compat-__init__, *compat-copying, *config,
         *decode-logits, *decode-sample, *decode-search, *distributed, *eval-cider, *hardware,
         *hub, *lm-completion, *lm-decoder, *lm-lstm, *lm-pretrained, *lm-tokenizer,
         *lm-tree_attention, *memcap-decompose, *memcap-graphs-trees, *memcap-memory,
         *memcap-model, *memcap-sentences, *memcap-train, *memcap-voice-bundled,
         *memcap-voice-memory, *memcap-voice-model, *memcap-voice-pairs, *paths, *quantize, *store,
         *text, *train]
      params: [memcap, memcap_pretrain, training, device]
      outs: [models/memcap_pretrain, reports/memcap_pretrain/metrics.json]
      plots:
        - reports/memcap_pretrain/plots: {x: step}

  memcap_train:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.train memcap
      deps:
        [data/decomposed/captions.jsonl, data/graphs/captions.jsonl, models/memcap_pretrain,
         stages/train.py, *stages, *batching, *compat-__init__, *compat-copying, *config,
         *decode-logits, *decode-sample, *decode-search, *distributed, *eval-cider, *hardware,
         *hub, *lm-completion, *lm-decoder, *lm-lstm, *lm-pretrained, *lm-tokenizer,
         *lm-tree_attention, *memcap-decompose, *memcap-graphs-trees, *memcap-memory,
         *memcap-model, *memcap-sentences, *memcap-train, *memcap-voice-bundled,
         *memcap-voice-memory, *memcap-voice-model, *memcap-voice-pairs, *memcap-voice-train,
         *paths, *quantize, *store, *text, *train]
      params: [memcap_train, training, device]
      outs: [models/memcap_train, reports/memcap_train/metrics.json]
      plots:
        - reports/memcap_train/plots: {x: step}

  memcap_finetune:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.finetune memcap
      deps:
        [data/decomposed/captions.jsonl, data/graphs/captions.jsonl, data/lm, models/classifiers,
         models/memcap_train, models/updown,
         stages/finetune.py, *stages, *baselines-updown, *batching, *compat-__init__,
         *compat-copying, *config, *decode-logits, *decode-sample, *decode-search, *distributed,
         *eval-cider, *hardware, *lm-decoder, *lm-lstm, *memcap-decompose, *memcap-describe,
         *memcap-graphs, *memcap-memory, *memcap-model, *memcap-photo_reader, *memcap-sentences,
         *memcap-train, *memcap-voice-bundled, *memcap-voice-pairs, *paths, *store, *text, *train]
      params: [describe, memcap_finetune, image_graphs, parse, data.language, training, device]
      outs: [models/memcap_finetune, reports/memcap_finetune/metrics.json]
      plots:
        - reports/memcap_finetune/plots: {x: step}

  pack_memcap:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.pack memcap
      deps:
        [data/prepared/captions.jsonl, models/classifiers, models/memcap_finetune,
         data/prepared/images.jsonl,
         stages/pack.py, *stages, *batching, *compat-__init__, *compat-continuations,
         *compat-copying, *compat-neighbours, *compat-ranker, *compat-word_prior,
         *compat-word_vectors, *config, *decode-candidates, *decode-logits, *decode-sample,
         *decode-search, *decode-select, *distributed, *eval-cider, *hardware, *hub, *lm-decoder,
         *lm-gpt2, *lm-lstm, *lm-pretrained, *lm-tokenizer, *packing, *paths, *store, *text]
      params: [generate.memcap, data, describe, decompose, memcap, parse, image_graphs]
      outs: [models/memcap]

  generate_memcap:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.generate memcap
      deps:
        [data/prepared/images.jsonl, data/prepared/captions.jsonl, data/graphs/images.jsonl,
         models/memcap, reports/unstyled/captions,
         stages/generate.py, *stages, *batching, *compat-__init__, *compat-continuations,
         *compat-copying, *compat-neighbours, *compat-ranker, *compat-word_prior,
         *compat-word_vectors, *config, *decode, *distributed, *eval-cider, *hardware, *hub,
         *lm-completion, *lm-decoder, *lm-gpt2, *lm-lstm, *lm-pretrained, *lm-tokenizer,
         *lm-tree_attention, *memcap-memory, *memcap-model, *memcap-voice-bundled,
         *memcap-voice-memory, *memcap-voice-model, *memcap-voice-pairs, *memcap-voice-writer,
         *packing, *paths, *quantize, *store, *text]
      params: [generate.split, device]
      outs: [reports/memcap/captions, reports/memcap/recalled.jsonl]

  evaluate_memcap:
    foreach: ${methods.memcap}
    do: *evaluate

  baseline_train:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.train baseline ${item}
      deps:
        [data/prepared/captions.jsonl, data/features/grid.h5,
         stages/train.py, *stages, *baselines, *batching, *config, *decode-logits, *decode-search,
         *distributed, *eval-cider, *hardware, *lm-decoder, *lm-lstm, *paths, *store, *text,
         *train]
      params: [baseline, baseline_train, training, device]
      outs:
        - models/baseline_train/${item}
        - reports/baseline_train/${item}/metrics.json
      plots:
        - reports/baseline_train/${item}/plots: {x: step}

  baseline_finetune:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.finetune baseline ${item}
      deps:
        [data/prepared/captions.jsonl, data/features/grid.h5, models/classifiers,
         "models/baseline_train/${item}",
         stages/finetune.py, *stages, *baselines-model, *baselines-updown, *batching, *config,
         *decode-logits, *decode-sample, *decode-search, *distributed, *eval-cider, *hardware,
         *lm-decoder, *lm-lstm, *paths, *store, *text, *train]
      params: [baseline_finetune, training, device]
      outs:
        - models/baseline_finetune/${item}
        - reports/baseline_finetune/${item}/metrics.json
      plots:
        - reports/baseline_finetune/${item}/plots: {x: step}

  pack_baseline:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.pack baseline ${item}
      deps:
        [data/prepared/captions.jsonl, models/classifiers, "models/baseline_finetune/${item}",
         data/prepared/images.jsonl,
         stages/pack.py, *stages, *batching, *compat-__init__, *compat-continuations,
         *compat-copying, *compat-neighbours, *compat-ranker, *compat-word_prior,
         *compat-word_vectors, *config, *decode-candidates, *decode-logits, *decode-sample,
         *decode-search, *decode-select, *distributed, *eval-cider, *hardware, *hub, *lm-decoder,
         *lm-gpt2, *lm-lstm, *lm-pretrained, *lm-tokenizer, *packing, *paths, *store, *text]
      params: [generate.baseline, data]
      outs:
        - models/baselines/${item}

  generate_baseline:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.generate baseline ${item}
      deps:
        [data/prepared/images.jsonl, data/prepared/captions.jsonl, data/features/grid.h5,
         "models/baselines/${item}",
         stages/generate.py, *stages, *baselines-model, *baselines-updown, *batching,
         *compat-__init__, *compat-continuations, *compat-copying, *compat-neighbours,
         *compat-ranker, *compat-word_prior, *compat-word_vectors, *config, *decode, *distributed,
         *eval-cider, *hardware, *hub, *lm-decoder, *lm-gpt2, *lm-lstm, *lm-pretrained,
         *lm-tokenizer, *packing, *paths, *store, *text]
      params: [generate.split, device]
      outs:
        - reports/baselines/${item}/captions

  evaluate_baseline:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.evaluate ${item}
      deps:
        [data/prepared, "reports/baselines/${item}/captions", data/lm, models/classifiers,
         models/judge, data/descriptions,
         stages/evaluate.py, *stages, *batching, *config, *eval-cider, *eval-coco, *eval-content,
         *eval-corpora, *eval-evaluate, *eval-files, *eval-judges, *eval-results, *eval-statistics,
         *eval-style, *hardware, *hub, *lm-decoder, *memcap-graphs, *paths, *store, *text]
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
      cmd: python -m stages.report saco
      deps:
        [data/features/grid.h5, models/saco, reports/saco, reports/saco_train/examples.json,
         reports/saco_train/mining.json, reports/saco_train/probes.json, reports/saco_train/plots,
         reports/saco_finetune/plots, data/index/rows.json,
         stages/report.py, *stages, *batching, *compat-__init__, *compat-word_prior,
         *compat-word_vectors, *config, *data-curation, *data-endings, *data-ratings, *distributed,
         *eval-results, *eval-statistics, *hardware, *hub, *lm-decoder, *lm-gpt2, *lm-prefix,
         *lm-pretrained, *lm-tokenizer, *lm-tree_attention, *paths, *saco-encoder, *saco-index,
         *saco-model, *saco-retrieval, *saco-storage, *store, *text, *ui-report]
      outs: [reports/parts/saco.json]

  report_memcap:
    foreach: ${methods.memcap}
    do:
      cmd: python -m stages.report memcap
      deps:
        [data/decomposed/captions.jsonl, data/graphs/captions.jsonl, data/graphs/images.jsonl,
         reports/memcap, reports/unstyled/captions, reports/updown/plots,
         reports/memcap_pretrain/plots, reports/memcap_train/plots, reports/memcap_finetune/plots,
         data/pairs/pairs.jsonl,
         stages/report.py, *stages, *config, *console, *eval-results, *eval-statistics,
         *memcap-decompose, *memcap-graphs-trees, *memcap-voice-bundled, *memcap-voice-pairs,
         *paths, *store, *text, *ui-report]
      outs: [reports/parts/memcap.json]

  report_baseline:
    foreach: ${methods.baselines}
    do:
      cmd: python -m stages.report baseline ${item}
      deps:
        ["reports/baselines/${item}", "reports/baseline_train/${item}/plots",
         "reports/baseline_finetune/${item}/plots",
         stages/report.py, *stages, *config, *eval-results, *eval-statistics, *paths, *store,
         *ui-report]
      outs:
        - reports/parts/${item}.json

  report:
    cmd: python -m stages.report page
    deps:
      [data/prepared/images.jsonl, data/prepared/captions.jsonl, reports/parts,
       stages/report.py, *stages, *config, *console, *eval-compare, *eval-files, *eval-results,
       *eval-statistics, *eval-style, *paths, *store, *text, *ui-report]
    params:
      [methods, data.root, features, describe, updown, memcap, saco_finetune, memcap_finetune,
       baseline_finetune, generate]
    outs: [reports/index.html]
