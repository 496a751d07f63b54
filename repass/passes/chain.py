"""A chain is what a run learnt: its fitted passes, and what their input looked like.

It is plain data. A bundle stores it, and it takes new lists through the same code as the run did.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from repass.data.alignment import Links
from repass.data.form import detect_form, sample_of
from repass.data.leaks import as_details
from repass.data.nbest import NBest
from repass.data.ranking import first_choices
from repass.data.subwords import has_marks
from repass.errors import RepassError, some
from repass.passes.base import Fitted, Forms, Systems
from repass.passes.component import Component, servers_of
from repass.passes.runtime import SOLE, Runtime
from repass.workers.requests import Requests

Reads = Literal["list", "text", "audio"]

ENOUGH = 20  # the fewest segments from which to judge subword marks or an OOV rate


@dataclass(frozen=True)
class Input:
    """What one system must supply."""

    reads: Reads = "list"
    columns: Sequence[str] = ()
    read_as: str | None = None  # as for --from: its format, subword marks and escapes in the run
    ignored: Sequence[str] = ()  # columns that were computed from the references


@dataclass(frozen=True)
class Chain:
    inputs: Mapping[str, Input]  # by system
    passes: Sequence[Fitted]
    forms: Forms  # of the output
    root: Path = Path()  # where commands run, and what the files that they name are relative to
    format: str | None = None  # of its files, with options, if the run was told it
    encoding: str | None = None  # of the files that are not UTF-8

    @property
    def components(self) -> list[Component]:
        return [part for each in self.passes for part in each.components]

    @property
    def needs_whole_list(self) -> bool:
        return any(part.whole_list for part in self.components)

    @property
    def reads_neighbours(self) -> list[str]:
        return [label for each in self.passes for label in each.reads_neighbours]

    @property
    def servers(self) -> list[str]:
        return servers_of(self.components)

    def loaded(self, parallel: bool = False, requests: Requests | None = None) -> Runtime:
        """A runtime that holds the chain's models."""
        runtime = Runtime(parallel, requests)
        for each in self.passes:
            each.load(runtime)
        return runtime

    def transform(self, systems: Systems, runtime: Runtime) -> NBest:
        """Each segment's hypotheses, best first."""
        _refuse_subwords(systems, self.passes[0].forms)
        return self.states(systems, runtime)[-1][SOLE]

    def states(self, systems: Systems, runtime: Runtime) -> list[Systems]:
        """The lists as given, and then after each pass.

        Every list is taken to have the form that the run's had at that point. Nothing is guessed
        anew, so a segment gets the same answer alone, in a batch or in a file.
        """
        systems = {name: _as_input(systems[name], name, own) for name, own in self.inputs.items()}
        states = []
        for at, each in enumerate(self.passes):
            states.append(systems := _in_forms(systems, each.forms, each.sides))
            systems = advance(each, systems, runtime, any(p.chooses for p in self.passes[at:]))
        return [*states, _in_forms(systems, self.forms, {})]


def advance(fitted: Fitted, systems: Systems, runtime: Runtime, chosen_later: bool) -> Systems:
    """One pass. Once no pass will choose among the hypotheses, only the first choices go on."""
    if not chosen_later:
        systems = {
            name: first_choices(n) if fitted.is_for(name) and len(n.texts) > len(n) else n
            for name, n in systems.items()
        }
    return fitted.transform(systems, runtime)


def _as_input(nbest: NBest, system: str, wanted: Input) -> NBest:
    """Segments with no hypothesis, as for silence, bring no columns and no links."""
    nbest, rows = as_details(nbest, wanted.ignored), len(nbest.texts)
    lacking = [name for name in wanted.columns if name not in nbest.column_names]
    if not any(nbest.texts):
        blank = nbest.with_features(dict.fromkeys(lacking, np.zeros(rows)))
        return replace(blank, links=nbest.links or Links.none(rows))
    if not lacking:
        return nbest
    whose = f"the hypotheses of '{system}'" if system else "the hypotheses"
    cause = f"{whose} lack the columns {some(lacking, 20)}, which the run's lists had."
    raise RepassError(f"{cause} Give these scores with each hypothesis.")


def _in_forms(systems: Systems, forms: Forms, sides: Mapping[str, Forms]) -> Systems:
    formed = dict(systems)
    for name, nbest in systems.items():
        form, own = forms.get(name, nbest.form), sides.get(name, {})
        if form != nbest.form or own != nbest.side_forms:
            formed[name] = replace(nbest, form=form, side_forms=own)
    return formed


def _refuse_subwords(systems: Systems, forms: Forms) -> None:
    for name, nbest in systems.items():
        possible = len(nbest) >= ENOUGH and has_marks("\n".join(sample_of(nbest.texts)))
        marks = detect_form(nbest.texts).subwords if possible else None
        if marks and marks != forms.get(name, nbest.form).subwords:
            cause = f"the input has {marks} marks, and the lists that were tuned on did not."
            raise RepassError(f"{cause} Merge them first, or run the pipeline on such lists.")
