"""Finding a dictionary's words in text that has no spaces."""

from collections.abc import Collection, Iterator


class Headwords:
    def __init__(self, words: Collection[str]) -> None:
        self._words = words
        self._longest: dict[str, int] = {}  # by the first two characters
        for word in words:
            if len(word) > self._longest.get(word[:2], 0):
                self._longest[word[:2]] = len(word)

    def at(self, text: str, start: int) -> Iterator[str]:
        """Those that start there, longest first."""
        longest = self._longest.get(text[start : start + 2], 1)
        for end in range(min(len(text), start + longest), start, -1):
            if text[start:end] in self._words:
                yield text[start:end]
