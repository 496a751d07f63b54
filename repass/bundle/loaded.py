"""A bundle in a program: `repass.load`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from repass.bundle.given import Segment, as_systems, by_system
from repass.bundle.manifest import open_bundle
from repass.data.files import PathLike
from repass.data.nbest import NBest
from repass.data.pooling import pool
from repass.data.ranking import best_texts
from repass.data.systems import line_up_lists
from repass.errors import RepassError
from repass.passes.base import Systems
from repass.passes.chain import ENOUGH, Chain

# The last is by system, as `read` gives the lists.
Segments = Iterable[Segment] | NBest | Mapping[str, NBest]


class Bundle:
    """A tuned system with its models in memory. Any number of threads may call it at once.

    A segment is a list of hypotheses, best first: texts, `(text, score)` pairs, or tables with
    `text` and named scores. For several systems it is a table of those, by system. It may also be
    a line of our JSON format, parsed.
    """

    def __init__(self, chain: Chain) -> None:
        self._chain, self._inputs, self._runtime = chain, chain.inputs, chain.loaded()

    def __call__(self, segment: Segment, /, *, source: str | None = None, **context: Any) -> str:
        """The output for one segment. Other keywords are its context, such as `prompt`."""
        given = context | ({} if source is None else {"source": source})
        return best_texts(self.rank([_with_keys(segment, given)]))[0]

    def batch(self, segments: Segments, /, *, source: Sequence[str] | None = None) -> list[str]:
        """The output for each of several segments, which is quicker than a call for each."""
        if not isinstance(segments, NBest | str | Mapping) and not (segments := list(segments)):
            return []
        return best_texts(self.rank(segments, source=source))

    def rank(self, segments: Segments, /, *, source: Sequence[str] | None = None) -> NBest:
        """As `batch`, but with every hypothesis, best first, and its scores."""
        if isinstance(segments, Mapping) and {*map(type, segments.values())} == {NBest}:
            segments = pool(line_up_lists(segments))
        if isinstance(segments, NBest):
            if source is not None:
                segments = replace(segments, source=_one_each(source, len(segments)))
            return self._transform(by_system(segments, self._inputs))
        if isinstance(segments, str | Mapping) or not (segments := list(segments)):
            raise RepassError("give a list of one or more segments. For one, call the bundle.")
        if isinstance(segments[0], NBest):
            raise RepassError("give one NBest, as from: nbest, references = repass.read(...).")
        if source is not None:
            pairs = zip(segments, _one_each(source, len(segments)), strict=True)
            segments = [_with_keys(segment, {"source": text}) for segment, text in pairs]
        return self._transform(as_systems(segments, self._inputs))

    def _transform(self, systems: Systems) -> NBest:
        output = self._chain.transform(systems, runtime := self._runtime.apart())
        if len(output) >= ENOUGH:
            runtime.report_figures()
        return output

    def __repr__(self) -> str:
        chain = self._chain
        passes = [
            each.use
            + (f"({', '.join(part.label for part in each.features)})" * bool(each.features))
            for each in chain.passes
        ]
        systems = f"{list(filter(None, chain.inputs))}, " * (len(chain.inputs) > 1)
        return f"Bundle({systems}{' -> '.join(passes)})"


def _with_keys(segment: Segment, keys: Mapping[str, Any]) -> Segment:
    if not keys:
        return segment
    whole = isinstance(segment, Mapping) and "hyps" in segment
    return {**(segment if whole else {"hyps": segment}), **keys}  # type: ignore[dict-item]


def _one_each(source: Sequence[str], segments: int) -> Sequence[str]:
    if isinstance(source, str) or len(source) != segments:
        raise RepassError(f"give `source` as a list, with a text for each of {segments} segments.")
    return source


def load(path: PathLike, *, allow_code: bool = False) -> Bundle:
    """Open what `repass export` made, check it, and load its models.

    A bundle that names a command, a plug-in or a server is refused, unless `allow_code` is set.
    """
    return Bundle(open_bundle(Path(path), allow_code))
