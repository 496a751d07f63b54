"""A chain at work on new lists. Its models are loaded once, and any thread may call it."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, get_args

import numpy as np

from repass.data.alignment import Links
from repass.data.encodings import reading_as
from repass.data.form import Form, Subwords
from repass.data.nbest import NBest
from repass.data.pooling import as_one
from repass.data.ranking import first_choices, ranked
from repass.data.sides import side_form
from repass.errors import RepassError, log, some
from repass.features.apply import Column, add_columns, build_feature, name_columns, score_columns
from repass.passes.base import candidates_of
from repass.passes.chain import Chain, Forms, Ready, Tuned
from repass.passes.course import ALONE, Rewrite, Systems
from repass.plugins.find import is_ours
from repass.plugins.options import Plugin, rooted

ENOUGH = 20  # segments; fewer do not show what a system's text looks like


class Scoring(Protocol):
    """A feature that has been built, or will be when it is needed."""

    def columns(self, nbest: NBest) -> Mapping[str, Column]: ...


MakeScoring = Callable[..., Scoring]  # of a plug-in, its label and any supplied arguments


class Loaded:
    """A feature in this process. One that is not ours is never called by two threads at once."""

    def __init__(self, plugin: Plugin, label: str, **supplied: Any) -> None:
        self._feature, self._label = build_feature(plugin, **supplied), label
        self._turn = _lock_for(plugin)

    def columns(self, nbest: NBest) -> Mapping[str, Column]:
        with self._turn:
            return score_columns(self._feature, self._label, nbest)


def _lock_for(plugin: Plugin) -> AbstractContextManager[object]:
    return nullcontext() if is_ours(plugin.factory) else threading.Lock()


class Runner:
    def __init__(self, chain: Chain, scoring: MakeScoring = Loaded) -> None:
        self.chain = chain
        scorings: dict[str, Scoring] = {}

        def shared(part: Ready) -> Scoring:
            if (key := repr(part)) not in scorings:
                supplied = rooted(part.plugin, chain.root)
                scorings[key] = scoring(part.plugin, part.label, **supplied)
            return scorings[key]

        with reading_as(chain.encoding):
            self.passes = [_KINDS[each.kind](each, chain.root, shared) for each in chain.passes]

    def states(self, lists: Systems, alike: bool = False, before: int = 0) -> list[Systems]:
        """The lists as given, and then after each pass. `before` segments came earlier.

        A few segments, and any that are `alike`, are taken to look as the run's lists did, so that
        a segment gets the same answer alone as in a batch; unless enough have shown otherwise.
        """
        lists = {s: _complete(lists[s], s, each.columns) for s, each in self.chain.inputs.items()}
        segments = len(next(iter(lists.values())))
        alike = alike or segments < ENOUGH
        if alike and (unlike := _unlike(lists, self.chain.passes[0].forms)):
            alike = before + segments < ENOUGH
            if alike and unlike in get_args(Subwords):  # a line's case proves nothing
                message = "The input has %s marks and the run's lists had none. Merge them first."
                log.warning(message, unlike)
        states = []
        for at, each in enumerate(self.passes):
            states.append(lists := _in_forms(lists, each.tuned.forms) if alike else lists)
            if each.kind == "step" and all(p.kind in ("step", "cut") for p in self.passes[at:]):
                lists = {s: first_choices(n) if each.is_for(s) else n for s, n in lists.items()}
            if alike:
                lists = _with_sides(lists, each.tuned.sides)
            lists = _with_sides(each.run(lists, alike), {})
        return [*states, _in_forms(lists, self.chain.forms) if alike else lists]

    def run(self, lists: Systems, alike: bool = False, before: int = 0) -> NBest:
        """Each segment's hypotheses, best first."""
        return self.states(lists, alike, before)[-1][ALONE]


def _complete(nbest: NBest, system: str, columns: Sequence[str]) -> NBest:
    """Segments with no hypothesis, as for silence, bring no columns and no links."""
    given, rows = nbest.column_names, len(nbest.texts)
    lacking = [name for name in columns if name not in given]
    if not any(nbest.texts):
        blank = nbest.with_features(dict.fromkeys(lacking, np.zeros(rows)))
        return replace(blank, links=nbest.links or Links.none(rows))
    if not lacking:
        return nbest
    whose = f"the hypotheses of '{system}'" if system else "the hypotheses"
    cause = f"{whose} lack the columns {some(lacking, 20)}, which the run's lists had."
    raise RepassError(f"{cause} Give these scores with each hypothesis.")


def _in_form(nbest: NBest, form: Form | None) -> NBest:
    return nbest if form is None or form == nbest.form else replace(nbest, form=form)


def _in_forms(lists: Systems, forms: Forms) -> Systems:
    return {system: _in_form(nbest, forms.get(system)) for system, nbest in lists.items()}


def _with_sides(lists: Systems, sides: Mapping[str, Forms]) -> Systems:
    """With the forms of the run's sources and prompts, unless enough segments show others."""
    given = dict(lists)
    for system, nbest in lists.items():
        forms = {
            side: had
            for side, had in sides.get(system, {}).items()
            if len(nbest) < ENOUGH or not _difference(side_form(nbest, side), had)
        }
        if forms != nbest.side_forms:
            given[system] = replace(nbest, side_forms=forms)
    return given


def _unlike(lists: Systems, forms: Forms) -> str | None:
    found = (_difference(n.form, forms.get(system, n.form)) for system, n in lists.items())
    return next(filter(None, found), None)


def _difference(have: Form, had: Form) -> str | None:
    """Subword marks or a case that the run's lists did not have."""
    if have.subwords not in (None, had.subwords):
        return have.subwords
    return have.case if had.case and have.case != had.case else None


class Running:
    """One pass. Unless it says otherwise, it takes each system apart."""

    def __init__(self, tuned: Tuned, root: Path, scoring: Callable[[Ready], Scoring]) -> None:
        self.tuned, self.kind, self.use, self.is_for = tuned, tuned.kind, tuned.use, tuned.is_for
        self._features = [(part.name, scoring(part)) for part in tuned.features]
        self._turn: AbstractContextManager[object] = threading.Lock()
        self._made: Any = tuned.part and self._make(tuned.part, root)

    def _make(self, part: Ready, root: Path) -> Any:
        return part.plugin.make()

    def run(self, lists: Systems, alike: bool) -> Systems:
        return {s: self._of_system(n, s) if self.is_for(s) else n for s, n in lists.items()}

    def _of_system(self, nbest: NBest, system: str) -> NBest:
        raise NotImplementedError

    def rewriting(self, system: str) -> tuple[str, Rewrite] | None:
        return None

    def _with_features(self, nbest: NBest) -> NBest:
        """Each feature sees the list without its neighbours' columns."""
        scored = nbest
        for name, feature in self._features:
            scored = add_columns(scored, name_columns(feature.columns(nbest), name))
        return scored


class _Ranking(Running):
    def _make(self, part: Ready, root: Path) -> Any:
        self._turn = _lock_for(part.plugin)
        return part.plugin.make()

    def _of_system(self, nbest: NBest, system: str) -> NBest:
        with self._turn:
            candidates = candidates_of(self._made, nbest)
        scored, weights = self._with_features(candidates), self.tuned.weights.get(system)
        return scored if weights is None else ranked(scored, weights)


class _Rewriting(Running):
    def _make(self, part: Ready, root: Path) -> Any:
        from repass.passes.text import Rewriter

        return Rewriter(part.plugin, **rooted(part.plugin, root))

    def _of_system(self, nbest: NBest, system: str) -> NBest:
        from repass.passes.text import with_rewritten, with_rewritten_source

        with self._turn:
            if not self.tuned.on_source:
                return with_rewritten(nbest, self._made.hypotheses(nbest))
            if nbest.source is None:
                raise RepassError(f"'{self.use}' needs the source text. Give it as `source`.")
            return with_rewritten_source(nbest, self._made(nbest.source))

    def rewriting(self, system: str) -> tuple[str, Rewrite] | None:
        if self.tuned.on_source or not self.is_for(system):
            return None
        return self.use, lambda nbest: self._of_system(nbest, system)


class _Cutting(Running):
    def _of_system(self, nbest: NBest, system: str) -> NBest:
        from repass.passes.cutting import merge, split

        return split(nbest) if self.use == "split" else merge(nbest)


class _Decoding(Running):
    def _make(self, part: Ready, root: Path) -> Any:
        from repass.decoders.apply import Decoding

        return Decoding(part.plugin, self.use, root)

    def _of_system(self, nbest: NBest, system: str) -> NBest:
        with self._turn:
            decoded: NBest = self._made.run(nbest, self.tuned.weights[system])
        return decoded


class _Combining(Running):
    def __init__(self, tuned: Tuned, root: Path, scoring: Callable[[Ready], Scoring]) -> None:
        from repass.combine.base import Fitted
        from repass.combine.stored import read_learnt

        super().__init__(tuned, root, scoring)
        assert tuned.combining is not None
        self._how, weights = tuned.combining, tuned.weights.get(ALONE)
        arrays = read_learnt(self._how.learnt) if self._how.learnt else {}
        self._fitted = None if weights is None else Fitted(weights, arrays)

    def run(self, lists: Systems, alike: bool) -> Systems:
        from repass.combine.alone import combine_alone, votes_among
        from repass.combine.combination import Combination
        from repass.combine.votes import gather_votes, with_trust

        how, part = self._how, self.tuned.part
        pooled = as_one({system: nbest for system, nbest in lists.items() if self.is_for(system)})
        scored = self._with_features(_in_form(pooled, how.form if alike or how.alone else None))
        combination = Combination({part.label: self._made} if part else {})
        with self._turn:
            if how.alone:
                return {ALONE: combine_alone(combination, scored, how.voters, self._fitted)}
            votes = votes_among(scored, how.voters) if alike else gather_votes(scored)
            votes = votes if how.trust is None else with_trust(votes, how.trust)
            return {ALONE: combination.run(votes, self._fitted)}


_KINDS: dict[str, type[Running]] = {
    "pass": _Ranking,
    "step": _Rewriting,
    "cut": _Cutting,
    "decoder": _Decoding,
    "combiner": _Combining,
}
