"""What a file holds, as a checksum. A file that has not changed is read only once."""

import hashlib
from functools import cache
from pathlib import Path

from repass.data.files import unreadable


def sha256_of(path: Path) -> str:
    try:
        status = path.stat()
        if not path.is_file():
            raise OSError(0, "it is a pipe or device, which a run could read only once")
        return _sha256(path, (status.st_ino, status.st_size, status.st_ctime_ns))
    except OSError as error:
        raise unreadable(path, error) from None


@cache
def _sha256(path: Path, state: tuple[int, ...]) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
