"""What every kind of pass is: a `Pass` as the user wrote it, and the `Fitted` that `fit` gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.weights import Weights, write_weights
from repass.errors import RepassError, suggest
from repass.passes.component import DEPENDS, SET, Component, Resolver
from repass.passes.runtime import SOLE, Runtime
from repass.passes.scoring import check_feature, needs_of
from repass.passes.tasks import Task
from repass.plugins.find import Factory, find
from repass.plugins.options import MODEL, parameters
from repass.plugins.spec import Spec
from repass.tuning.dev_set import DevSet

Systems = Mapping[str, NBest]  # each system's list of the same segments
Sets = Mapping[str, Systems]  # by the set's name
Forms = Mapping[str, Form]
Rewrite = Callable[[NBest], NBest]

KEYS = ("use", "only", "features", "weights", "tune", DEPENDS)  # that every pass understands


@dataclass(frozen=True)
class Tuning:
    """A pass's `tune` table. pipeline/schema.py describes the settings."""

    on: str
    metric: Component
    optimizer: Component | None = None
    fix: Mapping[str, float | None] = field(default_factory=dict)
    runs: int | None = None
    folds: int = 0
    rounds: int | None = None
    text_passes: bool | Sequence[str] = True
    seed: int = 1


@dataclass(frozen=True)
class Dev:
    """How one system is scored on the dev set. The metric sees the later text steps' output."""

    dev_set: DevSet
    file: str  # its name, for the record of weights
    key: object  # what the scores depend on, besides the components
    components: Sequence[Component]


@dataclass(frozen=True)
class Data:
    """What `check` and `fit` see. References are only behind `dev`."""

    sets: Sets
    sample: str  # the set that new input is expected to look like
    later: Sequence["Pass"]
    dev: Callable[[str], Dev]  # by system
    as_read: Sets  # before the first pass
    preview: bool = False  # the sets are those of an earlier pass, which is being tuned
    pipeline: Path | None = None  # the file that the passes are from, for messages
    metric: Component | None = None  # the first that results are reported in

    def is_as_read(self, system: str) -> bool:
        return all(own[system] is self.as_read[name].get(system) for name, own in self.sets.items())


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """Plain data, which a bundle stores. The engine fills in the forms of the input."""

    kind: ClassVar[str]
    task: ClassVar[type[Task[Any]]] = Task  # which builds its component
    chooses: ClassVar[bool] = True  # it reads more than each segment's first choice

    use: str
    only: Sequence[str] = ()
    component: Component | None = None
    features: Sequence[Component] = ()
    weights: Mapping[str, Weights] = field(default_factory=dict)  # by system
    settings: Mapping[str, Any] = field(default_factory=dict)  # as JSON holds them
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    forms: Forms = field(default_factory=dict)  # by system
    sides: Mapping[str, Forms] = field(default_factory=dict)  # of sources and prompts, by system

    def transform(self, systems: Systems, runtime: Runtime) -> Systems:
        """The same code for dev, test, a shard and one request."""
        return {
            name: self.transform_one(nbest, runtime.at(system=name)) if self.is_for(name) else nbest
            for name, nbest in systems.items()
        }

    def transform_one(self, nbest: NBest, runtime: Runtime) -> NBest:
        """For a pass that takes each system apart."""
        raise NotImplementedError

    def load(self, runtime: Runtime) -> None:
        """Build its components now, so that a fault shows before any input is read."""
        if self.component:
            runtime.traits(self.task, self.component)
        for feature in self.features:
            needs_of(feature, runtime)

    def is_for(self, system: str) -> bool:
        return system in self.only or not self.only

    def rewriting(self, runtime: Runtime) -> Rewrite | None:
        """If it only rewrites the text of the runtime's system, a function that does that.

        Tuning and the report use it to see an earlier pass's text as the user would.
        """
        return None

    @property
    def components(self) -> list[Component]:
        return [*filter(None, [self.component]), *self.features]

    @property
    def reads_neighbours(self) -> list[str]:
        """The labels of the parts whose result for a segment depends on the other segments."""
        return [each.label for each in self.components if each.whole_list]

    def write_weights(self, stem: Path, runtime: Runtime) -> None:
        """Write the weights for users, to files whose names begin with `stem`."""
        for system, weights in self.weights.items():
            form = {"form": asdict(self.forms[system])}
            named = replace(weights, record={**weights.record, **form})
            write_weights(named, f"{stem_of(stem, system)}.json")


def stem_of(stem: Path, system: str) -> Path:
    return stem if system == SOLE else Path(f"{stem}.{system}")


@dataclass(frozen=True)
class Fit:
    fitted: Fitted
    record: Mapping[str, Any] = field(default_factory=dict)  # for results.json
    outputs: Sets = field(default_factory=dict)  # for the sets that fitting has transformed


@dataclass(frozen=True, kw_only=True)
class Pass(ABC):
    """A new kind of pass subclasses this and `Fitted`, and gets a line in kinds.py."""

    fitted: ClassVar[type[Fitted]]
    names: ClassVar[Sequence[str]] = ()  # values of `use` that are no plug-in's name
    offers: ClassVar[str | None] = None  # the method by which a user's class is known as this kind
    keys: ClassVar[
        Mapping[str, str]
    ] = {}  # that only this kind takes, as the manual describes them

    use: str
    only: Sequence[str] = ()
    components: Sequence[Component] = ()
    features: Sequence[Component] = ()
    weights: Path | Mapping[str, float] | None = None
    tune: Tuning | None = None

    @abstractmethod
    def with_options(self, options: dict[str, Any], resolver: Resolver) -> Self:
        """The pass with the other keys of its table, which it checks."""

    @abstractmethod
    def check(self, data: Data, runtime: Runtime) -> Sets:
        """Find faults before any heavy work, and return placeholders for the pass's output.

        Its input may be such placeholders: the lists as read, with zeros for the columns to come.
        """

    @abstractmethod
    def fit(self, data: Data, runtime: Runtime) -> Fit:
        """The only place that sees references."""

    @property
    def kind(self) -> str:
        return self.fitted.kind

    def is_for(self, system: str) -> bool:
        return system in self.only or not self.only

    def systems(self, data: Data) -> list[str]:
        """The names of the systems that the pass applies to."""
        present = data.sets[data.sample]
        for name in self.only:
            if name not in present:
                advice = suggest(name, filter(None, present))
                raise RepassError(f"key 'only': there is no system '{name}' here. {advice}")
        return list(filter(self.is_for, present))

    def check_features(self, data: Data, runtime: Runtime) -> None:
        """The part of checking that may load models, and so comes after every `check`."""
        for feature in self.features:
            if feature.use == "column" and data.sets.keys() - {data.sample}:
                _require_set_name(feature)
            for name, systems in data.sets.items():
                for system in self.systems(data):
                    view = runtime.at(name, system)
                    nbest = self._to_be_scored(systems[system]) if data.is_as_read(system) else None
                    if feature.trainer:
                        needs_source = "source" in feature.trainer.options
                    else:
                        needs_source = needs_of(feature, view).source and nbest is not None
                    if needs_source:
                        require_source(feature.label, name, systems[system])
                    if nbest is not None and not feature.trainer:
                        check_feature(feature, nbest, view)

    def _to_be_scored(self, nbest: NBest) -> NBest | None:
        """The list that the features will score, or None if that is costly to work out."""
        return None

    def _stand_ins(self, data: Data, change: Rewrite) -> Sets:
        own = self.systems(data)
        return {
            name: {s: change(nbest) if s in own else nbest for s, nbest in systems.items()}
            for name, systems in data.sets.items()
        }

    def _component(self, options: dict[str, Any], resolver: Resolver) -> Component:
        factory: Factory = find(self.kind, self.use, resolver.locate)
        if not hasattr(factory, "trainer"):
            refuse_unknown_keys(options, [*parameters(factory), MODEL])
        return resolver.component(self.kind, Spec(None, self.use, options))

    def _ready_features(self, data: Data, runtime: Runtime) -> list[Component]:
        """The features with their trained models, and with `whole_list` set."""
        view, trained = runtime.at(data.sample), [runtime.trained(f) for f in self.features]
        return [replace(f, whole_list=needs_of(f, view).sees_others) for f in trained]


def refuse_unknown_keys(options: Mapping[str, Any], own: Sequence[str]) -> None:
    for key in options:
        if key.replace("-", "_") not in (*KEYS, *own):
            raise RepassError(f"unknown key '{key}'. {suggest(key, [*KEYS, *own])}")


def require_source(label: str, set_name: str, nbest: NBest) -> None:
    if nbest.source is None:
        flag = {"dev": ", or --dev-source", "test": ", or --source"}.get(set_name, "")
        cause = f"'{label}' needs `source` for every set, and '{set_name}' has none."
        raise RepassError(f"{cause} Give it that key{flag}.")


def _require_set_name(feature: Component) -> None:
    if SET not in str(feature.plugin.options):
        cause = f"'{feature.label}' would read one file for every set."
        raise RepassError(f"{cause} Put {SET} in its name, as in scores.{SET}.txt.")


def by_system(records: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """For results.json: the only system's record, or else all of them under `systems`."""
    return dict(records.get(SOLE) or {"systems": records})
