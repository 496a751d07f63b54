"""Figures and their values: in digits for every language, in words for English and Chinese."""
