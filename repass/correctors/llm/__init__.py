"""The corrector `correct-llm`: what a chat model replies, and how far to believe it."""
