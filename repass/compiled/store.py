"""Where compiled kernels are kept: a file each, sealed with a digest and replaced in one step.

The digest covers the content and what it was compiled from, so a file that is damaged or left by
another version is just absent. Processes that compile at once write the same thing in turn.
"""

import contextlib
import hashlib
import os
import uuid
from pathlib import Path

VARIABLE = "NUMBA_CACHE_DIR"


def folders(source: Path) -> list[Path]:
    """The folder that the user names, or else the source's own and then the user's cache."""
    own = "kernels-" + hashlib.sha256(os.fsencode(source.parent)).hexdigest()[:12]
    if named := os.environ.get(VARIABLE):
        return [Path(named, "repass", own)]
    found = [source.parent / "__pycache__"]
    with contextlib.suppress(RuntimeError):  # a user without a home
        found.append(
            Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "repass", own)
        )
    return found


def fetch(source: Path, name: str, stamp: bytes) -> bytes | None:
    for folder in folders(source):
        with contextlib.suppress(OSError):
            data = (folder / name).read_bytes()
            if data[:32] == _seal(stamp, data[32:]):
                return data[32:]
    return None


def keep(source: Path, name: str, stamp: bytes, content: bytes) -> list[str]:
    """Write to the first folder that allows it. If none does, returns each with its reason."""
    refusals = []
    for folder in folders(source):
        temporary = folder / f"{name}.{uuid.uuid4().hex}.tmp"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(_seal(stamp, content) + content)
            temporary.replace(folder / name)
            return []
        except OSError as error:
            refusals.append(f"{folder} ({error.strerror})")
        finally:
            with contextlib.suppress(OSError):
                temporary.unlink()
    return refusals


def _seal(stamp: bytes, content: bytes) -> bytes:
    return hashlib.sha256(stamp + content).digest()
