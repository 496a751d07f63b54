"""Correctors that learn from lists with references: `correct-edits` and `correct-seq2seq`."""
