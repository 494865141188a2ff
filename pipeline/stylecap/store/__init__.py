"""Artifact formats, atomic writes and the cache that lives outside the workspace."""
