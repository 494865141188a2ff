# For experiments: a run on 1,200 photos takes minutes, and every triplet is contrasted.
based_on: cpu
data:
  train_photos: 1200
objects:
  size: 224
training:
  val_size: 400
saco:
  alpha: 0.05
  beta: 0.07
  projection_head: true
  neighbours: visual
  style_negatives: true
  drop_false_negatives: true
  network:
    width: 128
    feed_forward: 256
    encoder_layers: 2
    cell_dropout: 0.75
    centred: true
saco_train:
  epochs: 5
  batch_size: 48
  learning_rate: 0.002
  label_smoothing: 0.0
  anchor_share: 1.0
saco_finetune:
  epochs: 2
  batch_size: 20
  learning_rate: 0.0001
  temperature: 0.7
  style_reward: 0.1
updown:
  epochs: 10
  batch_size: 32
  learning_rate: 0.002
  label_smoothing: 0.0
  network: {embedding: 128, hidden: 128, attention: 64, dropout: 0.1}
memcap:
  network: {embedding: 128, hidden: 128, attention: 64, dropout: 0.1}
memcap_pretrain:
  epochs: 4
  batch_size: 50
  learning_rate: 0.005
memcap_train:
  epochs: 4
  batch_size: 32
  learning_rate: 0.004
memcap_finetune:
  epochs: 1
  batch_size: 32
  learning_rate: 0.0005
baseline:
  network: {embedding: 128, hidden: 128, attention: 64, dropout: 0.1}
baseline_train:
  epochs: 10
  batch_size: 32
  learning_rate: 0.002
  label_smoothing: 0.0
baseline_finetune:
  epochs: 0
evaluate:
  metrics: [bleu, cider, own_style, cls, cls_bert, ppl]
