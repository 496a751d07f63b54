"""A feature, text step, decoder or other plug-in as the user named it, with checked options."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from repass.data.files import matching, named_encoding_of, with_encoding
from repass.errors import RepassError, suggest
from repass.models.hardware import best_precision
from repass.models.pretrained import hub
from repass.models.pretrained.hub import at_revision
from repass.plugins.environment import expanded
from repass.plugins.find import Factory, find, installed, is_installed, is_ours
from repass.plugins.options import (
    MODEL,
    ROOT,
    Plugin,
    check_options,
    parameters,
    resolve,
    text_argument,
)
from repass.plugins.programs import as_arguments
from repass.plugins.spec import Spec, parse_spec
from repass.workers.packing import PathText

SET = "{set}"  # in a feature's option: the name of the set that is being scored
DEPENDS = "depends"  # an option of every component: the files that it reads
COMPONENT_KEYS = {  # that a plug-in takes besides its own options, as the manual describes them
    "train": "A text to train its model on, with the trainer's options.",
    DEPENDS: "The files that a program reads, so that it can be cached.",
}
PROGRAMS = ("command", "moses")  # the built-in plug-ins that start a program
_BORROWING = {"lm": "ngram", "nnjm": "nnjm", "nplm": "nplm", "osm": "osm"}  # option: feature

Use = str | Mapping[str, Any]  # "KIND:MODEL,option=value", or a table with `use` and the options


@dataclass(frozen=True)
class Component:
    name: str | None  # None lets a feature name its own column
    use: str
    plugin: Plugin
    root: Path = Path()  # where its commands run
    trainer: Plugin | None = None  # makes the model, which is the plug-in's first argument
    # By option: the other component whose model that option is to get.
    borrowed: Mapping[str, "Component"] = field(default_factory=dict)
    depends: Sequence[Path] | None = None  # None if the user listed nothing
    whole_list: bool = False  # it reads a segment's neighbours; known once its pass is fitted
    instance: Any = None  # an object from a Python program, which needs no building

    @classmethod
    def of(cls, instance: Any, use: str, name: str | None = None) -> "Component":
        return cls(name, use, Plugin(type(instance), {}), instance=instance)

    @property
    def label(self) -> str:
        return self.name or self.use

    @cached_property
    def identity(self) -> str:
        """Components with the same identity are built once."""
        return f"{self.plugin!r} {id(self.instance)}"

    @property
    def built_in(self) -> bool:
        return self.instance is None and is_ours(self.plugin.factory)

    @property
    def server(self) -> str | None:
        """The URL that repass sends text to for it, in which case its model is only a name.

        A user's plug-in makes its own requests, so its option `url` means nothing to repass.
        """
        return self.plugin.options.get("url") if self.built_in else None

    @property
    def runs_program(self) -> bool:
        return self.built_in and self.use in PROGRAMS

    @property
    def reads_audio(self) -> bool:
        return bool(self.plugin.options.get("audio", getattr(self.plugin.factory, "audio", False)))

    @property
    def by_set(self) -> bool:
        return self.use == "column" or SET in str(self.plugin.options)

    @property
    def supplied(self) -> dict[str, Path]:
        """The argument for a plug-in that asks what its paths are relative to."""
        return {ROOT: self.root} if ROOT in parameters(self.plugin.factory) else {}

    def make(self) -> Any:
        return self.plugin.make(**self.supplied) if self.instance is None else self.instance

    def with_options(self, options: Mapping[str, Any]) -> "Component":
        return replace(self, plugin=replace(self.plugin, options=options))

    def for_another_host(self) -> tuple["Component", list[Path]]:
        """A copy with any hub model pinned to its local commit, and the files that it needs."""
        options, files = {**self.plugin.options}, files_of(self)
        if self.built_in and isinstance(model := options.get(MODEL), str) and not self.server:
            if Path(model).is_dir():
                options[MODEL] = PathText(model)
            else:
                commit = hub.resolve(at_revision(model, options.pop("revision", None))).name
                options[MODEL] = at_revision(model.partition("@")[0], commit)
        if self.built_in and "run" in options:
            named = (word for word in as_arguments(options["run"]) if not Path(word).is_absolute())
            files += [self.root / word for word in named if os.path.isfile(self.root / word)]  # noqa: PTH113
        return self.with_options(options), files

    def for_set(self, name: str) -> "Component":
        if not self.by_set:
            return self
        return self.with_options({k: _for_set(v, name) for k, v in self.plugin.options.items()})


def servers_of(components: Iterable[Component]) -> list[str]:
    """For messages: each server that they call, and the variable whose key goes there."""
    found = {(c.server, c.plugin.options.get("key_env")) for c in components if c.server}
    return sorted(f"{url} with the key in ${key}" if key else url for url, key in found)


def _for_set(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_for_set(item, name) for item in value]
    if isinstance(value, Path):
        return with_encoding(Path(str(value).replace(SET, name)), named_encoding_of(value))
    return value.replace(SET, name) if isinstance(value, str) else value


def as_spec(kind: str, use: Use) -> Spec:
    if isinstance(use, str):
        return parse_spec(kind, use)
    if not isinstance(use.get("use"), str):
        raise RepassError(f'the {kind} needs a key such as use = "{next(iter(installed(kind)))}".')
    spec = parse_spec(kind, use["use"])
    return Spec(spec.name, spec.use, spec.options | {k: v for k, v in use.items() if k != "use"})


@dataclass(frozen=True)
class Resolver:
    """Makes components of what the user wrote. Nothing is built or trained yet."""

    locate: Callable[[str], Path] = Path
    root: Path = Path()
    seed: int = 1
    features: Mapping[str, Component] = field(default_factory=dict)  # those that have a name

    def feature(self, spec: Spec | str) -> Component:
        """A string is the name of one of `features`, or a feature as it is written after `-f`."""
        if isinstance(spec, str):
            if spec in self.features:
                return self.features[spec]
            spec = parse_spec("feature", text := spec)
            in_file = ":" in text or text.endswith(".py")
            if text == spec.use and not in_file and not is_installed("feature", text):
                choices = [*self.features, *installed("feature")]
                raise RepassError(f"unknown feature '{text}'. {suggest(text, choices)}")
        factory = find("feature", spec.use, self.locate)
        trainer = spec.use if is_installed("trainer", spec.use) else None
        return self._component(spec, factory, f"feature '{spec.name or spec.use}'", trainer)

    def component(self, kind: str, spec: Spec) -> Component:
        """The plug-in of a pass."""
        factory = find(kind, spec.use, self.locate)
        trainer = getattr(factory, "trainer", None)
        return self._component(spec, factory, f"pass '{spec.use}'", trainer)

    def _component(
        self, spec: Spec, factory: Factory, label: str, trainer: str | None
    ) -> Component:
        own = parameters(factory)
        options = {key.replace("-", "_"): value for key, value in spec.options.items()}
        expanded(options)  # refuses a variable that is not set
        if key := getattr(factory, "metric_option", None):
            options = _with_model_apart(options, key)
        depends = None if DEPENDS in own else self.listed_files(options.pop(DEPENDS, None))
        training = trainer and self._training(trainer, options, list(own), label)
        borrowed = self._borrowed(factory, options)
        supplied = [ROOT, *text_argument(factory), *[MODEL] * bool(training)]
        checked = check_options(factory, options, label, self.locate, supplied)
        if getattr(factory, "precision_by_hardware", False) and "precision" not in checked:
            checked["precision"] = best_precision()  # here, so that the cache and bundles have it
        plugin = Plugin(factory, checked)
        made = Component(
            spec.name, spec.use, plugin, self.root, training or None, borrowed, depends
        )
        model = checked.get(MODEL)
        if made.server is not None:
            from repass.models.llm.client import Client  # slow to import

            Client(str(model), url=made.server)  # refuses a password before any file could hold it
        elif isinstance(model, str) and self.locate(model).is_dir():
            made = made.with_options({**checked, MODEL: str(self.locate(model))})
        return _with_files_checked(made)

    def listed_files(self, given: object) -> list[Path] | None:
        """The value of `depends`. A string has spaces between names, unless it names one file."""
        if isinstance(given, str):
            given = [given] if given and self.locate(given).exists() else given.split()
        if given is not None and not isinstance(given, list):
            raise RepassError(f"option '{DEPENDS}' must be a list of files and folders.")
        return None if given is None else [self.locate(str(name)) for name in given]

    def _training(
        self, trainer: str, options: dict[str, Any], own: list[str], label: str
    ) -> Plugin | None:
        """With `train`, the options that the plug-in does not have move to its trainer."""
        theirs = {} if MODEL in options else parameters(find("trainer", trainer))
        choices = [
            name for name in [*own, "train", *theirs] if name not in ("text", "output", ROOT)
        ]
        for key in () if MODEL in options else options:
            if key not in choices:
                raise RepassError(f"{label} has no option '{key}'. {suggest(key, choices)}")
        if ("train" in options) == (MODEL in options):
            cause = f"{label} needs either a model or a text to train one on."
            raise RepassError(f"{cause} Give model=FILE or train=FILE.")
        if MODEL in options:
            return None
        settings = {"seed": self.seed} if "seed" in theirs else {}
        settings |= {key: options.pop(key) for key in list(options) if key not in own}
        settings["text"] = settings.pop("train")
        return resolve("trainer", trainer, settings, self.locate, supplied=["output"])

    def _borrowed(self, factory: Factory, options: dict[str, Any]) -> dict[str, Component]:
        """An option of `_BORROWING` may name a feature, and is then its model. One that the plug-in
        lists in `makers` may be a table of options for the function that makes its file."""
        borrowed = {}
        for option, use in _BORROWING.items():
            name = options.get(option) if option in parameters(factory) else None
            if isinstance(name, str) and name in self.features:
                if self.features[name].use != use:
                    wanted = "an n-gram model" if use == "ngram" else f"an {use} model"
                    raise RepassError(f"option '{option}' needs {wanted}, and '{name}' is not one.")
                borrowed[option] = self.features[options.pop(option)]
        for option, maker in getattr(factory, "makers", {}).items():
            if isinstance(options.get(option), dict):
                making = resolve("trainer", maker, options.pop(option), self.locate, ["output"])
                made = Component(None, option, Plugin(factory, {}), self.root, making)
                borrowed[option] = _with_files_checked(made)
        return borrowed


def _with_model_apart(options: dict[str, Any], key: str) -> dict[str, Any]:
    """The option `key` names a metric. In `comet:NAME`, NAME becomes the plug-in's own model."""
    given = {**options}
    if metric := given.pop(key if key in given else MODEL, None):
        spec = parse_spec("metric", str(metric))
        own = {**spec.options}
        if MODEL in own and is_installed("metric", spec.use):
            given[MODEL] = at_revision(own.pop(MODEL), own.pop("revision", None))
        given[key] = ",".join([spec.use, *(f"{name}={value}" for name, value in own.items())])
    return given


def files_of(component: Component) -> list[Path]:
    """The files that its options name, and those of its trainer and of the models it borrows."""
    plugins = filter(None, (component.plugin, component.trainer))
    values = [value for plugin in plugins for value in plugin.options.values()]
    own = [value for value in (*values, *(component.depends or ())) if isinstance(value, Path)]
    return own + [file for other in component.borrowed.values() for file in files_of(other)]


def _with_files_checked(component: Component) -> Component:
    for file in files_of(component):
        found = matching(file) if component.use == "column" else [file]
        if SET not in str(file) and not any(each.exists() for each in found):
            raise RepassError(f"no such file, for '{component.label}'. Check the path.", file)
    return component
