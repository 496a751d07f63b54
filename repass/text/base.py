"""What a text step is. A new one is a class with `__call__`, its options in its constructor."""

from collections.abc import Sequence
from typing import Protocol


class Step(Protocol):
    """Rewrites lines, each on its own: one line in, one line out, whatever it holds.

    It may also have any of these:

    - A parameter `language`, which is given the code of the text's language.
    - `guessed = (...)`, its options that are properties of `style.Style`.
    - `needs_source = True`, to be called with the lines' sources as a second argument.
    - `trainer = "KIND"`, the kind of `repass train` that makes its model.
    """

    def __call__(self, lines: Sequence[str]) -> list[str]: ...
