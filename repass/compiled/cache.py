"""numba's `cache=True`, with each kernel's cache kept in an archive named by its source's digest.

numba notices edits only in a kernel's own file, runs a damaged cache file unchecked, reads no
folder that it cannot write, and can mix up the files of two processes. So it works in a temporary
folder, which is unpacked from the archive, and packed again after compiling.
"""

import hashlib
import logging
import multiprocessing
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numba
import numpy as np

from repass.compiled.fingerprint import fingerprint
from repass.user_cache import user_cache

log = logging.getLogger("repass")
said: set[str] = set()  # each message is given once in a process

_SETTINGS = ("NUMBA_BOUNDSCHECK", "NUMBA_OPT")  # which change the code, unnoticed by its cache
_lock = threading.RLock()


def cached_njit(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    config: Any = numba.config
    if config.DISABLE_JIT:
        return function
    try:
        temporary = tempfile.TemporaryDirectory(prefix="repass-kernel-")
    except OSError as error:
        _warn_uncached(error)
        return numba.njit(**options)(function)
    with _lock, temporary:
        users, config.CACHE_DIR = config.CACHE_DIR, temporary.name
        try:
            dispatcher = numba.njit(cache=True, **options)(function)
        finally:
            config.CACHE_DIR = users
    folder, archives = Path(temporary.name), _archives(function, options)
    load_or_compile = dispatcher.compile

    def compile_in_folder(signature: Any) -> Any:
        with _lock:
            folder.mkdir(mode=0o700)
            try:
                if not any(_unpack(archive, folder) for archive in archives):
                    _announce_compiling()
                hits = dispatcher.stats.cache_hits.total()
                entry = load_or_compile(signature)
                if dispatcher.stats.cache_hits.total() == hits:
                    _pack(folder, archives)
                return entry
            except OSError as error:  # the disk is full, but the kernel is compiled by now
                _warn_uncached(error)
                return load_or_compile(signature)
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    dispatcher.compile = compile_in_folder
    return dispatcher


def _archives(function: Callable[..., Any], options: Mapping[str, Any]) -> list[Path]:
    """Under the folder that the user names; or else beside the source, and in the user's cache."""
    source = Path(function.__code__.co_filename)
    place = "kernels-" + hashlib.sha256(os.fsencode(source.parent)).hexdigest()[:12]
    if named := os.environ.get("NUMBA_CACHE_DIR"):
        folders = [Path(named, "repass", place)]
    else:
        folders = [source.parent / "__pycache__", *(f / place for f in [user_cache()] if f)]
    versions = numba.__version__, np.__version__, sys.version
    settings = sorted(item for item in os.environ.items() if item[0] in _SETTINGS)
    parts = place, versions, settings, options, source.read_bytes(), fingerprint(function)
    digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
    return [folder / f"{source.stem}.{function.__name__}.{digest}.kernel" for folder in folders]


def _unpack(archive: Path, folder: Path) -> bool:
    try:
        with ZipFile(archive) as opened:
            opened.extractall(folder)  # which checks each file's CRC
    except Exception:  # damage raises many types
        for file in folder.rglob("*.nb[ic]"):
            file.unlink()
        return False
    return True


def _pack(folder: Path, archives: list[Path]) -> None:
    """Write the first archive that can be written, in place of any of another digest."""
    for archive in archives:
        part = archive.with_name(f"{archive.name}.{folder.name}")
        try:
            archive.parent.mkdir(parents=True, exist_ok=True)
            with ZipFile(part, "w", strict_timestamps=False) as packed:
                for file in folder.rglob("*.nb[ic]"):
                    packed.write(file, file.relative_to(folder))
            for old in archive.parent.glob(f"{archive.name.rsplit('.', 2)[0]}.*.kernel"):
                old.unlink(missing_ok=True)
            part.replace(archive)
            return
        except OSError:
            with suppress(OSError):
                part.unlink()
            if archive == archives[-1]:
                raise


def _announce_compiling() -> None:
    if "compiling" in said or multiprocessing.parent_process():
        return
    said.add("compiling")
    message = "Compiling kernels that are new to this machine. They are kept for later runs."
    if log.hasHandlers():
        log.info(message)
    elif "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()):  # someone is waiting
        print(f"repass: {message}", file=sys.stderr)


def _warn_uncached(error: OSError) -> None:
    if "uncached" not in said:
        said.add("uncached")
        cause = f"Every run will be slow to start, as compiled kernels cannot be kept: {error}."
        log.warning(f"{cause} Set NUMBA_CACHE_DIR and TMPDIR to folders that you can write.")
