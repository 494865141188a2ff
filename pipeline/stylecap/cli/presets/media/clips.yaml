data:
  media: clips
