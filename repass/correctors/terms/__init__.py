"""Correction by a list of terms: words that sound like a listed term are replaced by it."""
