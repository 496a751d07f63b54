"""What is in a list."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from repass.data.arrays import Bools, Floats, offsets_of
from repass.data.filters import first_twins
from repass.data.language import split_unspaced
from repass.data.lattice.frames import Frames
from repass.data.lattice.graph import Lattice
from repass.data.lattice.oracle import closest_text
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.pooling import SYSTEM
from repass.data.ranking import best_rows, best_texts, broken_counts, is_broken
from repass.data.references import References
from repass.errors import some
from repass.metrics.base import Metric
from repass.metrics.oracle import oracle_rows
from repass.report.depth import oracles_by_depth

_SHOWN = 50
_SPLITS: list[Callable[[str], Sequence[str]]] = [
    str.split,
    lambda x: split_unspaced(x.lower()),
    list,
]


def summarise(listing: Listing, metric: Metric | None = None) -> dict[str, Any]:
    """The empty hypotheses that stand in for absent ids are not counted."""
    nbest, absent = listing.nbest, set(listing.absent)
    present = np.array([name not in absent for name in nbest.ids])
    rows, sizes = present[nbest.segment_of], nbest.sizes[present]
    repeats = first_twins(nbest) != np.arange(len(nbest.texts))
    systems = dict.fromkeys(str(row[SYSTEM]) for row in nbest.details or () if SYSTEM in row)
    summary: dict[str, Any] = {
        "format": listing.format,
        "notes": list(listing.notes),
        "segments": len(nbest),
        "hypotheses": int(rows.sum()),
        "list_sizes": _spread(sizes.astype(np.float64)),
        "distinct": int((rows & ~repeats).sum()),
        "lists_with_duplicates": len(np.unique(nbest.segment_of[repeats])),
        "empty": sum(not text.strip() for text in nbest.texts) - len(absent),
        "absent_ids": list(listing.absent),
        "skipped_ids": _skipped(listing),
        "systems": list(systems),
        "features": list(nbest.features),
        "ranges": {name: _range(column, nbest, rows) for name, column in nbest.features.items()},
        "sparse_features": len(nbest.sparse.names) if nbest.sparse else 0,
        "broken_scores": broken_counts(nbest),
        "references": max(map(len, listing.references)) if listing.references else 0,
        "source": nbest.source is not None,
        "alignments": nbest.links is not None,
        "form": {key: value for key, value in asdict(nbest.form).items() if value},
    }
    if nbest.lattices:
        summary["lattices"] = _lattice_sizes(listing)
    if metric and listing.references:
        summary["oracle"] = _oracle(nbest, listing.references, metric)
        if metric.for_speech and any(isinstance(own, Lattice) for own in nbest.lattices or ()):
            summary["oracle"]["lattices"] = _lattice_oracle(nbest, listing.references, metric)
    return summary


def _lattice_sizes(listing: Listing) -> dict[str, float]:
    """Density is the arcs with a word, for each word of the references or else the best paths."""
    nbest, every = listing.nbest, listing.nbest.lattices or ()
    if not (lattices := [own for own in every if isinstance(own, Lattice)]):
        return {"frames": sum(len(own.logprobs) for own in every if isinstance(own, Frames))}
    texts = [own[0] for own in listing.references or ()] or best_texts(nbest)
    worded = sum(np.count_nonzero(own.labels) for own in lattices)
    return {
        "nodes": sum(own.nodes for own in lattices),
        "arcs": sum(len(own.targets) for own in lattices),
        "density": round(worded / max(sum(len(text.split()) for text in texts), 1), 2),
    }


def _lattice_oracle(nbest: NBest, references: References, metric: Metric) -> float:
    """The metric chooses among the rows and the paths that are closest by each kind of unit."""
    splits = _SPLITS if metric.name == "cer" else _SPLITS[:2]
    each = [
        [
            *nbest.texts[slice(*nbest.offsets[at : at + 2])],
            *(closest_text(own, text, split) for text in references[at] for split in splits),
        ]
        if isinstance(own, Lattice)
        else nbest.texts[slice(*nbest.offsets[at : at + 2])]
        for at, own in enumerate(nbest.lattices or ())
    ]
    texts, offsets = [text for own in each for text in own], offsets_of([*map(len, each)])
    counts = metric.counts(NBest(nbest.ids, offsets, texts, form=nbest.form), references)
    return float(metric.score(counts[oracle_rows(metric, counts, offsets)].sum(axis=0)))


def _spread(values: Floats) -> dict[str, float]:
    if not len(values):
        return {}
    least, median, most = np.percentile(values, [0, 50, 100]).tolist()
    return {"min": least, "median": median, "max": most}


def _range(column: Floats, nbest: NBest, rows: Bools) -> dict[str, Any]:
    """A feature that never differs within a segment cannot change a choice."""
    varies = (np.diff(column) != 0) & (nbest.ranks[1:] > 0) if np.isfinite(column).all() else [True]
    idle = nbest.sizes.max() > 1 and not np.any(varies)
    return {**_spread(column[rows & ~is_broken(column)]), "constant": bool(idle)}


def _skipped(listing: Listing) -> int:
    """Ids that are names of their own are not filled in, even where they are numbers."""
    ids = listing.nbest.ids
    if not all(name.isdecimal() and len(name) < 19 for name in ids):
        return 0
    numbers = set(map(int, ids))
    return max(numbers) - min(numbers) + 1 - len(numbers)


def _oracle(nbest: NBest, references: References, metric: Metric) -> dict[str, Any]:
    """The best score that reranking could reach with each list cut to a depth."""
    counts = metric.counts(nbest, references)
    depths = {
        str(depth): float(metric.score(counts[rows].sum(axis=0)))
        for depth, rows in oracles_by_depth(metric, counts, nbest.offsets, nbest.ranks)
    }
    return {
        "metric": metric.name,
        "signature": metric.signature(references),
        "first_pass": float(metric.score(counts[best_rows(nbest)].sum(axis=0))),
        "depths": depths,
    }


def describe(summary: dict[str, Any]) -> str:
    """For people: a fact on each line."""
    shown = {key: [_words(value)] for key, value in summary.items()}
    shown["notes"] = summary["notes"]
    shown["features"] = _feature_lines(summary["ranges"]) or ["none"]
    for key in ("ranges", *(key for key in ("skipped_ids", "systems") if not summary[key])):
        del shown[key]
    if oracle := summary.get("oracle"):
        name, depths = oracle["metric"].upper(), oracle["depths"].items()
        del shown["oracle"]
        shown["first_pass"] = [f"{name} {oracle['first_pass']:.2f}  {oracle['signature']}"]
        shown["oracle"] = [f"{name} {score:.2f} in the first {depth}" for depth, score in depths]
        if "lattices" in oracle:
            shown["oracle"].append(f"{name} {oracle['lattices']:.2f} in the lattices")
    return "\n".join(
        f"{'' if at else key.replace('_', ' '):22} {line}"
        for key, lines in shown.items()
        for at, line in enumerate(lines)
    )


def _feature_lines(ranges: dict[str, dict[str, Any]]) -> list[str]:
    width, lines = max(map(len, ranges), default=0), []
    for name, own in list(ranges.items())[:_SHOWN]:
        span = f"{own['min']:.6g} to {own['max']:.6g}" if "min" in own else "no sound value"
        lines.append(f"{name:{width}}  {span}" + "; the same within each list" * own["constant"])
    return lines + [f"and {len(ranges) - _SHOWN} more"] * (len(ranges) > _SHOWN)


def _words(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{key}: {_words(item)}" for key, item in value.items()]
    if isinstance(value, list):
        return some(value, 20) or "none"
    if isinstance(value, float):
        return f"{value:g}"
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)
