"""A program that a user names, for a feature or a decoder. No shell is involved."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from repass.errors import RepassError
from repass.plugins.trust import require_trust

_WINDOWS = os.name == "nt"


def as_arguments(words: str | Sequence[str]) -> list[str]:
    """A string is split as a shell would split it, and nothing else of a shell's is done.

    On Windows a backslash separates folders, and escapes nothing.
    """
    if not isinstance(words, str):
        return list(words)
    lexer = shlex.shlex(words, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if _WINDOWS:
        lexer.escape, lexer.quotes = "", '"'  # and a name may hold an apostrophe
    try:
        return list(lexer)
    except ValueError as error:
        raise RepassError(f"cannot read the arguments {words!r}: {error}.") from None


def find_program(name: str, root: Path, advice: str) -> Path:
    """On the PATH; or, if the name has a slash, from `root`."""
    require_trust(f"the program {name}")
    is_path = "/" in name or os.sep in name
    if not (found := shutil.which((root / name).absolute() if is_path else name)):
        raise RepassError(f"no program '{name}' to run. {advice}")
    return Path(found).absolute()
