# The committed size: small enough for the demo data set to finish in minutes.
device: auto
features: {backbone: resnet50.a1_in1k, weights: pretrained, crops: 0, precision: fp32, batch_size: 8}
objects: {backend: detr, model: facebook/detr-resnet-50, weights: pretrained, size: 256, threshold: 0.7, precision: auto}
