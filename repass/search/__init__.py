"""Searching lattices and CTC frames with the features that can step."""
