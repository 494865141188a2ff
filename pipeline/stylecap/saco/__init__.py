"""SACO: style-aware contrastive learning (Zhou and Long, 2023)."""
