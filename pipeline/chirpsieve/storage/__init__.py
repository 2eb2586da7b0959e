"""Checkpoints and results on disk. This layer alone turns typed objects into stored keys."""
