# What measured best on FlickrStyle's validation photos within 150 minutes on two CPU cores.
based_on: cpu
features:
  backend: siglip
  backbone: google/siglip-base-patch16-224
  precision: auto
objects:
  size: 224
saco:
  network:
    encoder_layers: 1
saco_train:
  epochs: 7
  factual_share: 0.65
saco_finetune:
  epochs: 0
