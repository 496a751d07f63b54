"""Correctors: each proposes texts that an engine did not write, and says how likely they are."""
