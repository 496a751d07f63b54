"""Passes with everything settled: models, weights, and what their input looked like.

A chain is what a run learnt. It is plain data, which `running.py` puts to work on new lists.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from repass.data.form import Form
from repass.data.weights import Weights
from repass.plugins.options import Plugin

if TYPE_CHECKING:
    from repass.combine.alone import Voters

Kind = Literal["pass", "combiner", "step", "cut", "decoder"]
Reads = Literal["list", "text", "audio"]
Forms = Mapping[str, Form]  # by system


@dataclass(frozen=True)
class Ready:
    """A plug-in that lacks no option."""

    name: str | None
    use: str
    plugin: Plugin
    whole_list: bool = False  # a feature whose scores depend on the other segments

    @property
    def label(self) -> str:
        return self.name or self.use


@dataclass(frozen=True)
class Combining:
    voters: "Voters"
    form: Form  # of the systems' lists as one
    learnt: Path | None = None  # the method's arrays
    trust: Mapping[str, float] | None = None  # as the user gave it
    alone: bool = False  # each segment is combined by itself


@dataclass(frozen=True)
class Tuned:
    """A pass. `forms` are those of the lists that it was given, and `sides` of their sides."""

    kind: Kind
    use: str
    only: Sequence[str] = ()
    part: Ready | None = None  # a cut has none, nor has a combination that keeps one system
    features: Sequence[Ready] = ()
    weights: Mapping[str, Weights] = field(default_factory=dict)  # by system
    on_source: bool = False
    forms: Forms = field(default_factory=dict)
    combining: Combining | None = None
    sides: Mapping[str, Mapping[str, Form]] = field(default_factory=dict)  # by system

    def is_for(self, system: str) -> bool:
        return system in self.only or not self.only


@dataclass(frozen=True)
class Input:
    """What one system must supply."""

    reads: Reads = "list"
    columns: Sequence[str] = ()
    plain: bool = False  # its list was plain text, which one line could not show


@dataclass(frozen=True)
class Chain:
    inputs: Mapping[str, Input]  # by system
    passes: Sequence[Tuned]
    forms: Forms  # of the output
    root: Path = Path()  # where commands run, and what the files that they name are relative to
    format: str | None = None  # of its files, with options, if the run was told it
    encoding: str | None = None  # of the files that are not UTF-8

    def parts(self) -> Iterator[Ready]:
        for each in self.passes:
            yield from (*([each.part] if each.part else ()), *each.features)

    @property
    def needs_whole_list(self) -> bool:
        return any(part.whole_list for part in self.parts())

    @property
    def by_batch(self) -> list[str]:
        """The features and methods of combination that learn from the segments around."""
        methods = [each.part for each in self.passes if each.combining and not each.combining.alone]
        return [part.label for part in self.parts() if part.whole_list or part in methods]
