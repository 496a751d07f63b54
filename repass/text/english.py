"""The earlier home of these steps."""

from repass.text.tokens import Detokenize, Lowercase, Retokenize, Tokenize

__all__ = ["Detokenize", "Lowercase", "Retokenize", "Tokenize"]
