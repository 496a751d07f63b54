"""A program that a user names, for a feature or a decoder. No shell is involved."""

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from repass.errors import RepassError
from repass.plugins.trust import require_trust


def as_arguments(words: str | Sequence[str]) -> list[str]:
    """A string is split as a shell would split it, and nothing else of a shell's is done."""
    try:
        return shlex.split(words) if isinstance(words, str) else list(words)
    except ValueError as error:
        raise RepassError(f"cannot read the arguments {words!r}: {error}.") from None


def find_program(name: str, root: Path, advice: str) -> Path:
    """On the PATH; or, if the name has a slash, from `root`."""
    require_trust(f"the program {name}")
    if not (found := shutil.which((root / name).absolute() if "/" in name else name)):
        raise RepassError(f"no program '{name}' to run. {advice}")
    return Path(found).absolute()
