"""Reading text however it was saved, and writing files whole or not at all."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import secrets
import select
import stat
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from repass.data import limits
from repass.data.encodings import check_encoding, choose_encoding, decode
from repass.errors import RepassError, printable

PathLike = str | os.PathLike[str]

_FILLED = re.compile(r"\S")
_CHUNK = 1 << 22
_COMPRESSORS: dict[str, tuple[bytes | tuple[bytes, ...], Any]] = {
    ".gz": (b"\x1f\x8b", gzip),
    ".xz": (b"\xfd7zXZ\x00", lzma),
    ".bz2": (tuple(b"BZh%d1AY&" % level for level in range(1, 10)), bz2),
}
COMPRESSED = f"(?:{'|'.join(map(re.escape, _COMPRESSORS))})?"  # a pattern for a name's end


def with_encoding(path: PathLike, encoding: str | None) -> Path:
    """A path that carries the user's `--encoding`, for a file that is not UTF-8.

    Paths derived from it, as by `/` or `iterdir`, carry it too, and so does a pickled copy.
    `Path(path)` drops it: use `as_path`.
    """
    return _path_class(encoding)(path) if encoding else Path(path)


@cache
def _path_class(encoding: str) -> type[Path]:
    """pathlib hands a path's class on to derived paths, but not its attributes."""
    check_encoding(encoding)
    members = {
        "encoding": encoding,
        "__reduce__": lambda path: (with_encoding, (str(path), encoding)),
    }
    return type("EncodedPath", (type(Path()),), members)


def named_encoding_of(path: PathLike) -> str | None:
    """The encoding that `with_encoding` gave the path."""
    return getattr(path.name if isinstance(path, PipeCopy) else path, "encoding", None)


def as_path(path: PathLike) -> Path:
    """`Path(path)`, keeping the encoding that it carries."""
    return with_encoding(path, named_encoding_of(path))


@dataclass(frozen=True)
class PipeCopy:
    """A pipe's name, with a copy of what came through it, which is read instead."""

    name: PathLike
    copy: IO[bytes]

    def __fspath__(self) -> str:
        return os.fspath(self.name)

    __str__ = __fspath__


@contextmanager
def _open_raw(path: PathLike) -> Iterator[IO[bytes]]:
    """A file, or standard input for `-`, with a method `peek`."""
    if str(path) == "-" and sys.stdin is None:
        raise RepassError("standard input is closed. Name a file, or pipe text in.")
    stream: Any = sys.stdin.buffer if str(path) == "-" else None
    if isinstance(path, PipeCopy):
        path.copy.seek(0)
        yield path.copy
    elif stream is None:
        with Path(path).open("rb") as stream:
            yield stream
    elif hasattr(stream, "peek"):
        yield stream
    else:  # as when a program has replaced it
        yield io.BufferedReader(io.BytesIO(stream.read()))


@contextmanager
def open_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """A file, or standard input for `-`, decompressed according to its content."""
    try:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(_open_raw(path))
            start = stream.peek(8)
            for magic, module in _COMPRESSORS.values():
                if start.startswith(magic):
                    stream = stack.enter_context(module.open(stream, "rb"))
            yield stream
    except EOFError:
        raise RepassError("the compressed file is cut off. Copy or make it again.", path) from None
    except OSError as error:
        if error.errno is not None:
            raise unreadable(path, error) from None
        raise _damaged(path, error) from None
    except (lzma.LZMAError, zlib.error) as error:
        raise _damaged(path, error) from None


def unreadable(path: PathLike, error: OSError) -> RepassError:
    if isinstance(error, FileNotFoundError):
        return RepassError("no such file. Check the path.", path)
    if isinstance(error, IsADirectoryError):
        return RepassError("this is a folder. Name a file in it.", path)
    return RepassError(f"cannot be read: {error.strerror}.", path)


def _damaged(path: PathLike, error: Exception) -> RepassError:
    return RepassError(f"the compressed file is damaged ({error}). Copy or make it again.", path)


def read_text(path: PathLike) -> str:
    """A whole file with LF line ends: UTF-8, or UTF-16 or UTF-32 with a byte-order mark."""
    data = read_data(path)
    encoding = choose_encoding([data], named_encoding_of(path))
    return clean_text("".join(decode([data], encoding, path)), path)


def utf8_chunks(path: PathLike, size: int) -> Iterator[bytes]:
    """A file as UTF-8, `size` bytes at a time; from a pipe, whatever has arrived.

    A file that is UTF-8 already is not checked. A pipe cannot be read twice, so its encoding is
    chosen from the first chunk that is not plain ASCII.
    """
    named, once = named_encoding_of(path), is_stream(path) and not isinstance(path, PipeCopy)
    with open_bytes(path) as stream:
        chunks = _arrivals(stream, size) if once else iter(partial(stream.read, size), b"")
        if once:
            for first in chunks:
                if not first.isascii() or b"\0" in first:
                    break
                yield first
            else:
                return
            encoding, chunks = choose_encoding([first], named, False), chain([first], chunks)
        else:
            encoding = choose_encoding(chunks, named)
            stream.seek(0)
            chunks = iter(partial(stream.read, size), b"")
        yield from (
            chunks if encoding == "utf-8" else map(str.encode, decode(chunks, encoding, path))
        )


def _arrivals(pipe: Any, size: int) -> Iterator[bytes]:
    """Read until `size` bytes have come, or no more input is waiting."""
    while data := bytearray(pipe.read1(size)):
        with suppress(OSError, ValueError):  # not a real pipe, or Windows
            while len(data) < size and select.select([pipe], [], [], 0)[0]:
                if not (more := pipe.read1(size)):
                    break
                data += more
        yield bytes(data)


def read_data(path: PathLike) -> bytes:
    """All the bytes; but an endless line is refused without reading the rest."""
    with open_bytes(path) as stream:
        return b"".join(
            whole_lines(iter(partial(stream.read, min(_CHUNK, limits.LINE_BYTES)), b""), path)
        )


def whole_lines(
    chunks: Iterable[bytes], path: PathLike, lines_given: Callable[[], int] | None = None
) -> Iterator[bytes]:
    """The same bytes, in pieces that end where a line ends. A caller that counts the lines anyway
    passes `lines_given`, for the message."""
    held, before, given = bytearray(), 0, b""
    for chunk in chunks:
        # Counted late, so that a lone chunk is never counted.
        before, given = lines_given() if lines_given else before + given.count(b"\n"), b""
        first, end = chunk.find(b"\n"), chunk.rfind(b"\n") + 1
        if len(held) + (first if end else len(chunk)) > limits.LINE_BYTES:
            cause = f"a line is longer than {limits.LINE_BYTES >> 20} MiB. Is this a text file?"
            raise RepassError(f"{cause} If so, save it with line ends.", path, before + 1)
        if end:
            whole = not held and end == len(chunk)
            yield (given := chunk if whole else b"".join((held, memoryview(chunk)[:end])))
            held = bytearray()
        held += memoryview(chunk)[end:]
    if held:
        yield bytes(held)


def clean_text(text: str, path: PathLike, lines_before: int = 0) -> str:
    """Whole lines without byte-order marks, and ending in LF."""
    if "\0" in text:
        line = lines_before + text.count("\n", 0, text.index("\0")) + 1
        cause = "a NUL byte: this is binary, or UTF-16 with no byte-order mark. Save it as UTF-8."
        raise RepassError(cause, path, line)
    if "\ufeff" in text:  # also where marked files were joined with cat
        text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    if "\r" in text:
        if not lines_before and "\n" not in text and "\r" in text[:-1]:
            cause = "lines end in CR alone, as on old Macs. Save it with LF or CRLF line ends."
            raise RepassError(cause, path)
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").removesuffix("\r")
    return text


def split_lines(text: str) -> list[str]:
    """Split at LF alone: U+2028, a form feed or a lone CR stays inside its line."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def first_lines(text: str, count: int = 200) -> list[str]:
    """The first that are not blank, by which a file's format is judged."""
    lines: list[str] = []
    end = 0
    while len(lines) < count and (found := _FILLED.search(text, end)):
        start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.start())
        end = len(text) if end < 0 else end
        lines.append(text[start:end])
    return lines


def read_lines(path: PathLike) -> list[str]:
    return split_lines(read_text(path))


def plain_suffix(path: PathLike) -> str:
    """The file's suffix under any compression suffix: `.arpa` for `x.arpa.gz`."""
    name = Path(path)
    return (Path(name.stem) if name.suffix in _COMPRESSORS else name).suffix.lower()


def check_writable(path: PathLike) -> None:
    """Fail now, before any heavy work, if the output could not be written."""
    if is_stream(path):
        return
    if Path(path).is_dir():
        raise RepassError("this is a folder. Name the file to write.", path)
    folder = next(parent for parent in Path(path).absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise RepassError(f"cannot be written: {folder} is not a writable folder.", path)


def is_stream(path: PathLike) -> bool:
    """A pipe or device, such as `-` or /dev/stdout, can be read only once, and never replaced."""
    if str(path) == "-" or not os.path.exists(path):  # noqa: PTH110 (which never raises)
        return str(path) == "-"
    return not (stat.S_ISREG(mode := Path(path).stat().st_mode) or stat.S_ISDIR(mode))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A hidden temporary path that becomes `path` if the block ends well."""
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise RepassError(f"cannot be written: {error.strerror or error}.", path) from None


class _Terminal(io.RawIOBase):
    """Shows the control characters of users' text, which would act there. Takes whole lines."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def write(self, data: Any) -> int:
        self._stream.write(printable(bytes(data).decode(errors="replace")).encode())
        self._stream.flush()
        return len(data)


@contextmanager
def write_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """An atomic output, compressed according to its suffix; standard output for `-`."""
    with ExitStack() as stack:
        stream: Any
        if str(path) == "-":
            stream = sys.stdout.buffer
            stack.callback(stream.flush)
            if stream.isatty():
                stream = _Terminal(stream)
        elif is_stream(path):
            stream = stack.enter_context(Path(path).open("wb"))
        else:
            stream = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
        suffix = Path(path).suffix
        if suffix == ".gz":  # with no name or time inside, so that equal content is equal bytes
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        elif suffix in _COMPRESSORS:
            stream = stack.enter_context(_COMPRESSORS[suffix][1].open(stream, "wb"))
        yield stream


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    with write_bytes(path) as stream:
        stream.writelines(encoded(lines))


def encoded(lines: Iterable[str]) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in lines)


def matching(pattern: Path) -> list[Path]:
    """A pattern may match nothing, as for a test set without references. A name must exist."""
    here = type(pattern)()  # keeps the pattern's encoding
    fixed = next((parent for parent in (pattern, *pattern.parents) if parent.exists()), here)
    rest = str(pattern.relative_to(fixed))
    if not re.search(r"[*?\[]", rest):
        return [pattern]
    return [fixed / name for name in sorted(glob.glob(rest, root_dir=fixed))]  # noqa: PTH207
