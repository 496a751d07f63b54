"""Running a decoder that is a program: with no shell, a time limit, and its last messages kept."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from repass.data.files import write_lines
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.reading import read_listing
from repass.decoders.segments import arrange
from repass.errors import PartlyDone, RepassError, some
from repass.messages import withheld
from repass.plugins.environment import expanded

_TAIL_LINES, _TAIL_BYTES = 12, 2000


@dataclass(frozen=True)
class Run:
    """One run of a program, with a temporary folder for its files."""

    name: str
    folder: Path

    @property
    def input(self) -> Path:
        return self.folder / "input"

    @property
    def output(self) -> Path:
        return self.folder / "output"

    def execute(
        self,
        arguments: Sequence[str | Path],
        cwd: Path,
        timeout: float | None,
        *,
        pipe_in: bool = False,
        pipe_out: bool = False,
    ) -> None:
        """The pipes stand for `input` and `output`. All else that it prints is its log."""
        with (
            (self.input if pipe_in else Path(os.devnull)).open("rb") as stdin,
            (self.folder / "log").open("ab") as log,
            (self.output if pipe_out else self.folder / "log").open("ab") as stdout,
            _guarded_group() as group,
        ):
            try:
                process = subprocess.Popen(
                    expanded(list(arguments)),
                    stdin=stdin,
                    stdout=stdout,
                    stderr=log,
                    cwd=cwd,
                    process_group=group,
                )
            except (OSError, ValueError) as error:
                raise RepassError(f"{self.name} could not start: {error}.") from None
            try:
                status = process.wait(timeout)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                if process.returncode != 0:
                    _end_group(process, group)
        if status is None:
            raise self.failure(f"was ended after {timeout:g} seconds, its `timeout`.")
        if status < 0:
            raise self.failure(f"was killed by signal {-status} ({signal.strsignal(-status)}).")
        if status:
            raise self.failure(f"failed with exit status {status}.")

    def read(self, format: str | None) -> Listing:
        if not self.output.is_file() or not self.output.stat().st_size:
            raise self.failure("wrote no list.")
        try:
            return read_listing(self.output, format)
        except RepassError as error:
            cause = str(error).removeprefix(f"{self.output}:").strip()
            place = "line " if cause[:1].isdigit() else ""
            raise self.failure(f"wrote a list that cannot be read: {place}{cause}") from None

    def in_order(self, listing: Listing, keys: Sequence[str], ids: Sequence[str]) -> NBest:
        """The segments that the program calls `keys`, and the user `ids`. None may be missing."""
        place = {key: at for at, key in enumerate(listing.nbest.ids)}
        absent = set(listing.absent)
        if listing.format == "text" and len(place) != len(keys):
            cause = f"wrote {len(place)} lines for {len(keys)} segments."
            raise self.failure(f"{cause} Plain text needs one line for each, and nothing else.")
        if extra := sorted(place.keys() - set(keys)):
            cause = f"wrote segments that it was not given: {some(extra)}."
            raise self.failure(f"{cause} Its input is numbered from 0 to {len(keys) - 1}.")
        pairs = zip(keys, ids, strict=True)
        if dropped := [name for key, name in pairs if key not in place or key in absent]:
            raise self.failure(f"dropped {len(dropped)} of {len(keys)} segments: {some(dropped)}.")
        return arrange([listing.nbest], [place[key] for key in keys])

    @contextmanager
    def keeping(self, finished: Callable[[], NBest]) -> Iterator[None]:
        """If the program fails in the block, the error carries the segments that it `finished`."""
        try:
            yield
        except RepassError as error:
            try:
                data = self.output.read_bytes()
                self.output.write_bytes(data[: data.rfind(b"\n") + 1])
                with withheld():
                    done = finished()
            except (RepassError, OSError):
                raise error from None
            raise PartlyDone(error, done) from None

    def first_segments(self, listing: Listing, keys: Sequence[str]) -> NBest:
        """Of an output that was cut short. The last list may lack hypotheses, and is left out."""
        count = len(listing.nbest) - (listing.format != "text")
        if (
            listing.absent
            or not 0 < count < len(keys)
            or listing.nbest.ids[:count] != (*keys[:count],)
        ):
            raise RepassError("no segment is known to be finished.")
        return listing.nbest.part(0, count)

    def failure(self, cause: str) -> RepassError:
        with (self.folder / "log").open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = [
                line for line in log.read().decode(errors="replace").splitlines() if line.strip()
            ]
        if not lines:
            return RepassError(f"{self.name} {cause} It printed no message.")
        heading = f"{self.name} {cause} The end of its output:"
        return RepassError("\n  ".join([heading, *lines[-_TAIL_LINES:]]))


@contextmanager
def running(name: str, lines: Sequence[str] = ()) -> Iterator[Run]:
    with TemporaryDirectory(prefix="repass-", ignore_cleanup_errors=True) as folder:
        run = Run(name, Path(folder).absolute())
        write_lines(run.input, lines)
        yield run


@contextmanager
def _guarded_group() -> Iterator[int | None]:
    """A new process group, which ends if this process is killed during the block.

    Its leader waits on a pipe from here, which then closes.
    """
    if sys.platform == "win32":
        yield None
        return
    guard = [sys.executable, "-I", "-S", "-c", "import os; os.read(0, 1); os.killpg(0, 9)"]
    with subprocess.Popen(guard, stdin=subprocess.PIPE, process_group=0) as leader:
        try:
            yield leader.pid
        finally:
            leader.kill()


def _end_group(process: "subprocess.Popen[bytes]", group: int | None) -> None:
    """A wrapper's children would live on, and the terminal's Ctrl-C does not reach them."""
    with suppress(ProcessLookupError, PermissionError):
        if group is None:
            process.kill()
        else:
            os.killpg(group, signal.SIGKILL)
    process.wait()
