"""Lattices and frames as JSON, for our own format and for the cache."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np

from repass.data.lattice.frames import Frames
from repass.data.lattice.graph import Lattice
from repass.data.nbest import SCORE
from repass.errors import RepassError


def to_record(lattice: Lattice | Frames) -> dict[str, Any]:
    if isinstance(lattice, Frames):
        data = b64encode(lattice.logprobs.astype("<f4").tobytes()).decode()
        return {"symbols": lattice.symbols, "logprobs": data, "frame_shift": lattice.frame_shift}
    times = lattice.times
    return {
        "from": lattice.sources.tolist(),
        "to": lattice.targets.tolist(),
        "words": [lattice.words[label] for label in lattice.labels.tolist()],
        "scores": {name: column.tolist() for name, column in lattice.scores.items()},
        "times": None if times is None else np.where(np.isnan(times), None, times).tolist(),  # type: ignore[call-overload]
    }


def from_record(record: Any) -> Lattice | Frames:
    """Compiled code trusts a lattice, so this checks all of it."""
    try:
        return _frames(record) if "symbols" in record else _lattice(record)
    except (TypeError, ValueError, KeyError, AttributeError, OverflowError):
        raise RepassError("it does not have the layout in docs/lattices.md") from None


def _frames(record: Any) -> Frames:
    logprobs, shift = np.frombuffer(b64decode(record["logprobs"]), "<f4"), record.get("frame_shift")
    if not (logprobs < 1).all() or not all(isinstance(s, str) for s in record["symbols"]):
        raise ValueError
    return Frames(logprobs, record["symbols"], shift and float(shift))


def _lattice(record: Any) -> Lattice:
    words, scores, times = record["words"], record["scores"], record.get("times")
    sources, targets = record["from"], record["to"]
    shapes = {np.shape(own) for own in (sources, targets, scores[SCORE], *scores.values())}
    if shapes != {(len(words),)} or any(word.split() != [word] for word in words if word != ""):
        raise ValueError
    if times and (np.shape(times) != (len(words), 2) or np.isinf(np.array(times, float)).any()):
        raise ValueError
    labels, end = np.arange(len(words)), max(targets, default=0)
    return Lattice.from_arcs(sources, targets, labels, words, scores, times or None, end=end)
