"""Plug-ins as a pipeline names them, with checked options and perhaps a model to train first."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from repass.errors import RepassError, suggest
from repass.features.apply import text_argument
from repass.pipeline.loading import SET
from repass.pipeline.schema import Use
from repass.plugins.find import Factory, find, installed, is_installed
from repass.plugins.options import MODEL, ROOT, Plugin, check_options, parameters, resolve
from repass.plugins.spec import Spec, parse_spec

Locate = Callable[[str], Path]


@dataclass(frozen=True)
class Part:
    """A feature, a text step or a method of combination."""

    name: str | None  # None lets a feature name its own column
    use: str
    plugin: Plugin
    trainer: Plugin | None = None  # makes the model, which is the plug-in's first argument
    borrowed: Mapping[str, "Part"] = field(default_factory=dict)  # options that are others' models

    @property
    def label(self) -> str:
        return self.name or self.use

    @property
    def by_set(self) -> bool:
        return self.use == "column" or SET in str(self.plugin.options)


def as_spec(kind: str, use: Use) -> Spec:
    if isinstance(use, str):
        return parse_spec(kind, use)
    if not isinstance(use.get("use"), str):
        raise RepassError(f'the {kind} needs a key such as use = "{next(iter(installed(kind)))}".')
    spec = parse_spec(kind, use["use"])
    return Spec(spec.name, spec.use, spec.options | {k: v for k, v in use.items() if k != "use"})


def plan_feature(spec: Spec, locate: Locate = Path, seed: int = 1) -> Part:
    factory = find("feature", spec.use, locate)
    trainer = spec.use if is_installed("trainer", spec.use) else None
    label = f"feature '{spec.name or spec.use}'"
    return plan_part(spec, factory, label, locate, seed, trainer, text_argument(factory))


def plan_part(
    spec: Spec,
    factory: Factory,
    label: str,
    locate: Locate = Path,
    seed: int = 1,
    trainer: str | None = None,
    supplied: Collection[str] = (),
    features: Mapping[str, Part] | None = None,
) -> Part:
    """With `train`, the options that the plug-in does not have go to the trainer of that name.

    An option `lm` may name one of `features`, and is then that feature's model. An option that
    the plug-in lists in `makers` may be a table of options for the function that makes its file.
    """
    own = parameters(factory)
    options = {key.replace("-", "_"): value for key, value in spec.options.items()}
    supplied = [ROOT, *supplied]
    training = None
    if trainer:
        theirs = parameters(find("trainer", trainer)) if MODEL not in options else {}
        if MODEL not in options:
            _refuse_unknown(options, [*own, "train", *theirs], label)
        if ("train" in options) == (MODEL in options):
            cause = f"{label} needs either a model or a text to train one on."
            raise RepassError(f"{cause} Give model=FILE or train=FILE.")
        if "train" in options:
            settings = {"seed": seed} if "seed" in theirs else {}
            settings |= {key: options.pop(key) for key in list(options) if key not in own}
            settings["text"] = settings.pop("train")
            training = resolve("trainer", trainer, settings, locate, supplied=["output"])
            supplied.append(MODEL)
    borrowed = {}
    if features and "lm" in own and isinstance(name := options.get("lm"), str) and name in features:
        if features[name].use != "ngram":
            raise RepassError(f"option 'lm' needs an n-gram model, and '{name}' is not one.")
        borrowed["lm"] = features[options.pop("lm")]
    for option, maker in getattr(factory, "makers", {}).items():
        if isinstance(options.get(option), dict):
            making = resolve("trainer", maker, options.pop(option), locate, supplied=["output"])
            borrowed[option] = Part(None, option, Plugin(factory, {}), making)
            _check_files(borrowed[option])
    checked = check_options(factory, options, label, locate, supplied)
    if isinstance(model := checked.get(MODEL), str) and locate(model).is_dir():
        checked[MODEL] = str(locate(model))  # a hub's name, or a folder
    part = Part(spec.name, spec.use, Plugin(factory, checked), training, borrowed)
    _check_files(part)
    return part


def _refuse_unknown(options: Mapping[str, Any], known: list[str], label: str) -> None:
    choices = [name for name in known if name not in ("text", "output", ROOT)]
    for key in options:
        if key not in choices:
            raise RepassError(f"{label} has no option '{key}'. {suggest(key, choices)}")


def _check_files(part: Part) -> None:
    for plugin in filter(None, (part.plugin, part.trainer)):
        for value in plugin.options.values():
            if isinstance(value, Path) and SET not in str(value) and not value.exists():
                raise RepassError(f"no such file, for '{part.label}'. Check the path.", value)
