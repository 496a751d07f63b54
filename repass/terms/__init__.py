"""Term lists and glossaries: reading them, and finding their terms in a text."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from repass.data.files import plain_suffix
from repass.data.nbest import NBest

TERMS = "terms"  # the key of a segment's context that holds its own
# The keys of a row's details: the terms that it has; those of them that it has in another form than
# the listed one; and the translations that a glossary asks for in vain.
FOUND, INFLECTED, MISSING = "terms_found", "terms_inflected", "terms_missing"

# As JSON holds them: phrases, or for each source phrase its translation or several.
Terms = Sequence[str] | Mapping[str, str | Sequence[str]]


def has_terms(nbest: NBest) -> bool:
    return any(own.get(TERMS) for own in nbest.context or ())


def term_rank(details: Mapping[str, Any]) -> int:
    """More terms are better; and of as many, more in their listed form."""
    return (len(details.get(FOUND, ())) << 16) - len(details.get(INFLECTED, ()))


def is_by_segment(path: Path) -> bool:
    """Whether these terms belong to one set's segments, and not to any input."""
    return path.is_dir() or plain_suffix(path).lower() == ".jsonl"


def split_terms(given: Any) -> tuple[Path | Terms, Path | Sequence[object] | None]:
    """What `--terms` or `terms=` gave, as the terms for any input and each segment's own.

    A pass takes the first, and a bundle stores them. The second go into a list, by `with_terms`.
    """
    if isinstance(given, str | os.PathLike):
        return ((), path) if is_by_segment(path := Path(given)) else (path, None)
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        return given or (), None
    items = list(given)
    return (items, None) if all(isinstance(each, str) for each in items) else ((), items)
