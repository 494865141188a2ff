# PERSONALITY-CAPTIONS: 215 styles.
data:
  sources: [personality_captions]
