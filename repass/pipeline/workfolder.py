"""A work folder: locked for one run, and changed only where repass wrote it.

`.repass.json` lists the files that repass wrote there, each with its checksum. Any other file
that a run would replace, and one of its own that was edited since, stops the run before it starts.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from filelock import FileLock, Timeout

from repass.bundle.manifest import PLAN
from repass.data.checksums import sha256_of
from repass.data.files import check_writable, read_text, write_lines
from repass.data.overwriting import file_id
from repass.errors import RepassError, log, some

RESULTS, PAGE, PIPELINE = "results.json", "report.html", "pipeline.toml"
HEADING = "# Written by a repass command, which would overwrite it. Edit a copy, for `repass run`."
CATALOG_SUFFIXES = {"xliff": "xlf", "po": "po", "tmx": "tmx"}  # by format
OUTPUT_SUFFIXES = (
    *("txt", "jsonl", "ctm", "seglst.json", "dropped.tsv", "changes.tsv", "emptied.tsv"),
    *CATALOG_SUFFIXES.values(),
)
RECORDING_SUFFIXES = {"srt": "srt", "vtt": "vtt", "turns": "txt"}  # by format, in output/SET/

_LEDGER, _VERSION = ".repass.json", 1
_DRAFT = "cache/.repass-draft"
# Our own temporary files, and those of safetensors, which a killed run leaves behind.
_UNFINISHED = re.compile(r"\..+\.[0-9a-f]{8}\.part")
_OF_SAFETENSORS = re.compile(r"\.tmp[0-9A-Za-z]{6}")


def patterns_of_run(sets: Iterable[str], passes: int) -> list[str]:
    """All that a run may write, outside the cache."""
    endings = [f".{s}" for s in OUTPUT_SUFFIXES] + [f"/*.{s}" for s in RECORDING_SUFFIXES.values()]
    outputs = [f"output/{name}{ending}" for name in sets for ending in endings]
    return [RESULTS, PAGE, PLAN, *outputs, *(f"weights/{n + 1}.*" for n in range(passes))]


class WorkFolder:
    def __init__(self, path: Path, patterns: Sequence[str]) -> None:
        self.path, self.draft, self._patterns = path, path / _DRAFT, patterns
        self._written: dict[str, str] = {}  # the checksums, by name
        self._pending: list[str] = []  # patterns that a killed run was replacing

    @contextmanager
    def taken(self, inputs: Iterable[Path]) -> Iterator[None]:
        """Lock the folder, unless the run would replace an input or a file of the user's."""
        lock = self.path / "cache" / ".lock"
        check_writable(lock)
        if not lock.exists():  # so that a refusal leaves nothing behind
            self._check(inputs)
        lock.parent.mkdir(parents=True, exist_ok=True)
        with _locked(lock, self.path):
            self._check(inputs)
            self._sweep()
            try:
                yield
            finally:
                shutil.rmtree(self.draft, ignore_errors=True)

    def write_pipeline(self, text: str) -> None:
        with self._replacing([PIPELINE]):
            write_lines(self.path / PIPELINE, [HEADING, text.rstrip("\n")])

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """Move the draft's files into place. The block writes those that must know their own place.

        results.json is removed first and written last, so with it, all files are of one run.
        """
        patterns = [pattern for pattern in self._patterns if pattern != PIPELINE]
        files = [file.relative_to(self.draft) for file in self.draft.rglob("*") if file.is_file()]
        try:
            with self._replacing(patterns):
                (self.path / RESULTS).unlink(missing_ok=True)
                for name in self._present(patterns):
                    if Path(name) not in files:
                        (self.path / name).unlink()
                yield
                for file in sorted(files, key=lambda file: file == Path(RESULTS)):
                    (self.path / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(self.draft / file, self.path / file)
                for folder in (self.path / pattern for pattern in patterns if "/*." in pattern):
                    with suppress(OSError):  # unless it is empty, it stays
                        folder.parent.rmdir()
        except OSError as error:
            raise RepassError(f"cannot be written: {error.strerror or error}.", self.path) from None
        older = {name for name in self._written if "/" in name} - {*self._present(patterns)}
        if older:
            log.warning("%s also holds %s, from an earlier run.", self.path, some(sorted(older)))

    @contextmanager
    def _replacing(self, patterns: Sequence[str]) -> Iterator[None]:
        self._save([*self._pending, *patterns])
        yield
        self._written |= {name: self._checksum(name) for name in self._present(patterns)}
        self._written = {n: s for n, s in self._written.items() if os.path.lexists(self.path / n)}
        self._save([pattern for pattern in self._pending if pattern not in patterns])

    def _save(self, pending: list[str]) -> None:
        self._pending = list(dict.fromkeys(pending))
        ledger = {"version": _VERSION, "files": self._written, "pending": self._pending}
        write_lines(self.path / _LEDGER, [json.dumps(ledger, indent=1)])

    def _check(self, inputs: Iterable[Path]) -> None:
        self._load()
        present, given = self._present(self._patterns), {file_id(file) for file in inputs} - {None}
        for name in present:
            if file_id(self.path / name) in given:
                cause = "this is an input of the run, which would replace it."
                raise RepassError(f"{cause} Choose another --work folder.", self.path / name)
        theirs = [name for name in present if not self._is_ours(name)]
        folders = {Path(pattern).parent.as_posix() for pattern in self._patterns} - {"."}
        blocked = [name for name in sorted(folders) if (self.path / name).is_file()]
        theirs += [name for name in blocked if name not in present]
        if theirs:
            why = "repass did not write it, or it has been changed since"
            cause = f"{some(theirs, 10)} would be lost: {why}."
            raise RepassError(f"{cause} Move it away, or choose another --work folder.", self.path)

    def _is_ours(self, name: str) -> bool:
        if any(fnmatchcase(name, pattern) for pattern in self._pending):
            return True
        return self._written.get(name) == self._checksum(name)

    def _load(self) -> None:
        if not (file := self.path / _LEDGER).exists():
            self._written = {name: self._checksum(name) for name in self._written_by_0_1_0()}
            return
        with suppress(RepassError, ValueError, KeyError, TypeError):  # then nothing counts as ours
            ledger = json.loads(read_text(file))
            self._written, self._pending = dict(ledger["files"]), list(map(str, ledger["pending"]))

    def _written_by_0_1_0(self) -> list[str]:
        """The files of a folder from version 0.1.0, inferred from its results.json."""
        names = []
        with suppress(RepassError):
            names += [PIPELINE] * read_text(self.path / PIPELINE).startswith(HEADING)
        with suppress(RepassError, ValueError, KeyError, TypeError):
            results = json.loads(read_text(self.path / RESULTS))
            if results["repass"] and results["version"] == 1:
                names += self._present(patterns_of_run(results["sets"], len(results["passes"])))
        return names

    def _present(self, patterns: Iterable[str]) -> list[str]:
        names = [name for name in patterns if "*" not in name and os.path.lexists(self.path / name)]
        files = [file for name in patterns if "*" in name for file in self.path.glob(name)]
        return names + sorted(file.relative_to(self.path).as_posix() for file in files)

    def _checksum(self, name: str) -> str:
        file = self.path / name
        if file.is_symlink():
            return f"link to {file.readlink()}"
        return sha256_of(file) if file.is_file() else "not a file"

    def _sweep(self) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        for folder in (".", "output", "weights", "cache"):
            for file in (self.path / folder).glob(".*"):
                name = f"{folder}/{file.name[1:-14]}".removeprefix("./")
                ours = folder == "cache" or name == _LEDGER
                ours = ours or any(fnmatchcase(name, pattern) for pattern in self._patterns)
                of_model = folder == "cache" and _OF_SAFETENSORS.fullmatch(file.name)
                if of_model or (ours and _UNFINISHED.fullmatch(file.name)):
                    file.unlink(missing_ok=True)


@contextmanager
def _locked(file: Path, folder: Path) -> Iterator[None]:
    lock = FileLock(file, blocking=False)
    try:
        with suppress(NotImplementedError):  # some network file systems have no locks
            lock.acquire()
    except Timeout:
        cause = "another run is using this folder. Wait for it, or choose another."
        raise RepassError(cause, folder) from None
    try:
        yield
    finally:
        lock.release()
