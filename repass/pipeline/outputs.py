"""The files in a work folder that users read. They change together, when a run has ended."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

from repass.data import detection
from repass.data.filters import top
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.errors import RepassError, log, some
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

RESULTS = "results.json"
_FOLDERS = ("output", "weights")
_ROWS = (2000, 50_000)  # the fewest and the most that one task writes


def output_lines(nbest: NBest, depth: int) -> dict[str, list[str]]:
    """By suffix: the text; and with a `depth` the list, also as CTM if its words have times."""
    lines = {"txt": best_texts(nbest)}
    if depth:
        kept = top(nbest, depth)
        spans = cut_evenly(kept.sizes.tolist(), *_ROWS)
        parts = spread_each(partial(_lines, "jsonl"), [kept.part(s.start, s.stop) for s in spans])
        lines["jsonl"] = list(chain.from_iterable(parts))
        firsts = nbest.take(nbest.offsets[:-1])
        worded = [row for row, t in zip(firsts.details or (), firsts.texts, strict=False) if t]
        if worded and all("starts" in row for row in worded):
            lines["ctm"] = _lines("ctm", firsts)
    return lines


def _lines(format: str, nbest: NBest) -> list[str]:
    return list(detection.named(format).format.write(Listing(nbest)))


@contextmanager
def drafting(work: Path) -> Iterator[Path]:
    """A folder to write in, for `publishing`."""
    draft = work / "cache" / "unfinished"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def publishing(draft: Path, work: Path) -> Iterator[None]:
    """Move the draft's files into `work`. The block writes those that must know their own place.

    The results go first and come back last, so while they are there, all is of one run.
    """
    before = _held(work)
    files = [file.relative_to(draft) for file in draft.rglob("*") if file.is_file()]
    try:
        (work / RESULTS).unlink(missing_ok=True)
        yield
        for file in sorted(files, key=lambda file: file == Path(RESULTS)):
            (work / file).parent.mkdir(exist_ok=True)
            shutil.move(draft / file, work / file)
    except OSError as error:
        raise RepassError(f"cannot be written: {error.strerror or error}.", work) from None
    if stale := sorted(name for name, _ in before & _held(work)):
        log.warning("%s also holds %s, which this run did not write.", work, some(stale))


def _held(work: Path) -> set[tuple[str, int]]:
    files = [file for folder in _FOLDERS for file in (work / folder).glob("[!.]*")]
    return {(file.relative_to(work).as_posix(), file.lstat().st_ctime_ns) for file in files}
