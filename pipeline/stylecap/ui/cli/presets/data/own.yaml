# Your own photos and captions. `--data` alone implies it.
data:
  sources: [own]
