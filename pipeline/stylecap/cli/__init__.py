"""The commands, and all that knows of params.yaml and a workspace's paths."""
