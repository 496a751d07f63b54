"""Word lattices and CTC frames: what a first pass knew beyond its N best hypotheses."""
