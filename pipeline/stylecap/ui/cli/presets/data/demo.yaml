# Scenes that stylecap draws itself: the first run.
data:
  sources: [demo]
  root: data/demo
