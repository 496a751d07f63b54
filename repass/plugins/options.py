"""A plug-in's options are its typed parameters. This checks and converts what users give."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from repass.errors import RepassError, suggest
from repass.plugins.environment import expanded, variables_in
from repass.plugins.find import Factory, find, guard, is_ours
from repass.plugins.trust import distrusting

MODEL = "model"  # in `KIND:MODEL`, this fills the first parameter, whatever its name
ROOT = "root"  # a plug-in with this parameter is given the folder that paths are relative to


def parameters(factory: Factory) -> dict[str, inspect.Parameter]:
    """Those that begin with an underscore are for the engine to fill, and are no options."""
    every = inspect.signature(factory).parameters.values()
    named = (p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return {p.name: p for p in named if not p.name.startswith("_")}


def text_argument(factory: Factory) -> list[str]:
    """The parameters of a plain function that are not options: its first, and `source`."""
    try:
        names = [] if inspect.isclass(factory) else list(inspect.signature(factory).parameters)
    except ValueError:  # as for some functions that are written in C
        return []
    return names[:1] + ["source"] * ("source" in names[1:])


def check_options(
    factory: Factory,
    options: Mapping[str, Any],
    label: str,
    locate: Callable[[str], Path] = Path,
    supplied: Collection[str] = (),
) -> dict[str, Any]:
    """The options as arguments for the factory. The caller will add those named in `supplied`."""
    every = parameters(factory)
    known = {name: parameter for name, parameter in every.items() if name not in supplied}
    given = {key.replace("-", "_"): value for key, value in options.items()}
    first = next(iter(known.values()), None)
    if MODEL in given and MODEL not in every and first and first.kind != first.KEYWORD_ONLY:
        given[first.name] = given.pop(MODEL)
    for key in given:
        if key not in known:
            choices = [name for name in known if name != ROOT]
            advice = suggest(key, choices) if choices else "It takes none."
            raise RepassError(f"{label} has no option '{key}'. {advice}")
    for name, parameter in known.items():
        if parameter.default is parameter.empty and name not in given:
            raise RepassError(f"{label} needs the option '{name}'.")
    hints = _hints(factory) if given else {}
    return {
        key: _convert(value, hints.get(key, _type_of(known[key])), f"{label}: '{key}'", locate)
        for key, value in given.items()
    }


@dataclass(frozen=True)
class Plugin:
    """A class or function with checked options, ready to be called."""

    factory: Factory
    options: Mapping[str, Any]
    distrusted: Path | None = None  # the file that named it, if that may run no code

    @property
    def arguments(self) -> Mapping[str, Any]:
        """`{env:NAME}` is filled in here for a user's plug-in. Built-in ones do it themselves."""
        if is_ours(self.factory):
            return self.options
        return {key: expanded(v) if variables_in(v) else v for key, v in self.options.items()}

    def make(self, **supplied: Any) -> Any:
        with distrusting(self.distrusted), guard(self.factory, f"running {self.factory.__name__}"):
            return self.factory(**self.arguments, **supplied)


def resolve(
    kind: str,
    name: str,
    options: Mapping[str, Any],
    locate: Callable[[str], Path] = Path,
    supplied: Collection[str] = (),
) -> Plugin:
    factory = find(kind, name, locate)
    return Plugin(factory, check_options(factory, options, f"{kind} '{name}'", locate, supplied))


def make(kind: str, name: str, options: Mapping[str, Any] | None = None) -> Any:
    """Find a plug-in and build it from its options."""
    return resolve(kind, name, options or {}).make()


def _hints(factory: Factory) -> dict[str, Any]:
    if not inspect.isclass(factory):
        return get_type_hints(factory)
    return get_type_hints(factory.__init__)


def _type_of(parameter: inspect.Parameter) -> Any:
    """An option with no annotation has the type of its default."""
    return type(parameter.default) if isinstance(parameter.default, int | float) else Any


def _convert(value: Any, hint: Any, label: str, locate: Callable[[str], Path]) -> Any:
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    words = [word for own in choices if get_origin(own) is Literal for word in get_args(own)]
    if (type(value) in choices and type(value) is not float) or (
        type(value) is str and value in words
    ):
        return value
    if isinstance(value, str | Path) and hint in (Path, Path | None):
        return locate(value) if isinstance(value, str) else value
    from pydantic import ConfigDict, TypeAdapter, ValidationError  # slow to import

    if any(get_origin(choice) in (tuple, list) for choice in choices) and str not in choices:
        if isinstance(value, str):
            value = value.replace(",", " ").split()
        elif not isinstance(value, list | tuple):
            value = [value]
    try:
        checked = TypeAdapter(hint, config=ConfigDict(allow_inf_nan=False)).validate_python(value)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].replace("Input should", "it should")
        raise RepassError(f"{label} cannot be {value!r}: {cause}.") from None
    if isinstance(checked, list | tuple):
        pairs = zip(value, checked, strict=True)
        return type(checked)(_located(given, item, locate) for given, item in pairs)
    return _located(value, checked, locate)


def _located(given: Any, checked: Any, locate: Callable[[str], Path]) -> Any:
    return locate(given) if isinstance(checked, Path) and isinstance(given, str) else checked


def require(condition: bool, message: str) -> None:
    """For a constructor to refuse an option that is out of range."""
    if not condition:
        raise RepassError(message)
