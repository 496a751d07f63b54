"""The step `replace`, which respells words by a table."""

from collections.abc import Sequence

from repass.plugins.options import require


class Replace:
    """Respells whole words by a table.

    Args:
        words: The table, such as { ok = "okay", uh = "" }.
        delete: Characters to delete first.
    """

    by_word = True

    def __init__(self, *, words: dict[str, str] | None = None, delete: str = "") -> None:
        self._words, self._deleted = words or {}, dict.fromkeys(map(ord, delete))
        for word in self._words:
            require(word.split() == [word], f"`words` replaces single words, and not '{word}'.")

    def __call__(self, lines: Sequence[str]) -> list[str]:
        return list(map(self._rewrite, lines))

    def _rewrite(self, line: str) -> str:
        words = line.translate(self._deleted).split()
        new = [part for word in words for part in self._words.get(word, word).split()]
        return line if new == line.split() else " ".join(new)
