"""Finding a plug-in by built-in name, entry point, `module:name` or `file.py:name`."""

import hashlib
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from repass.errors import RepassError, suggest
from repass.plugins.builtin import BUILT_IN
from repass.plugins.trust import require_trust
from repass.plugins.usage import watch

Factory = Callable[..., Any]

_FROM_FILE = "repass_plugin_"  # how the name of a module that we load from a file begins


def installed(kind: str) -> dict[str, str]:
    """Every name of a kind: ours, and other packages' entry points in the group `repass.KIND`."""
    from importlib.metadata import entry_points  # reads every installed package's metadata

    theirs = {point.name: point.value for point in entry_points(group=f"repass.{kind}")}
    return BUILT_IN[kind] | {name: to for name, to in theirs.items() if name not in BUILT_IN[kind]}


def is_installed(kind: str, name: str) -> bool:
    return name in BUILT_IN[kind] or name in installed(kind)


def find(kind: str, name: str, locate: Callable[[str], Path] = Path) -> Factory:
    """The class or function behind a name. `locate` finds a file that the name mentions."""
    target = name if ":" in name else BUILT_IN[kind].get(name) or installed(kind).get(name)
    if target is None:
        if name.endswith(".py"):
            raise RepassError(f"name the class or function in the file too, as in {name}:MyScorer.")
        raise _unknown(kind, name)
    if target != BUILT_IN[kind].get(name):
        require_trust(f"the plug-in {name}")
    place, _, attribute = target.rpartition(":")
    if place.endswith(".py"):
        module = _load_file(locate(place), name)
    else:
        module = _import(kind, place, name)
    factory: Factory | None = getattr(module, attribute, None)
    if not callable(factory):
        own = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise RepassError(f"no class or function '{attribute}'. {suggest(attribute, own)}", place)
    return factory


def _unknown(kind: str, name: str) -> RepassError:
    return RepassError(f"unknown {kind} '{name}'. {suggest(name, installed(kind))}")


def _import(kind: str, module: str, name: str) -> ModuleType:
    if module.startswith("repass.") and any(module in to for to in BUILT_IN[kind].values()):
        return importlib.import_module(module)
    if not module.startswith("repass."):
        watch(name, module)
    with _loading(f"importing {module}"):
        try:
            return importlib.import_module(module)
        except ModuleNotFoundError as error:
            if f"{module}.".startswith(f"{error.name}."):
                raise _unknown(kind, module) from None
            raise


def file_of(thing: object) -> Path | None:
    """The `file.py` that a class or function was loaded from, if it was."""
    module = str(getattr(thing, "__module__", ""))
    return Path(str(sys.modules[module].__file__)) if module.startswith(_FROM_FILE) else None


def load_again(path: Path, module: str, name: str) -> Any:
    """In another process, the same class or function of the same file."""
    if module not in sys.modules:
        _load_file(path, f"{path.name}:{name}", module)
    return attrgetter(name)(sys.modules[module])


def _load_file(path: Path, plug_in: str, known_as: str | None = None) -> ModuleType:
    """`known_as` is the module's name in the main process, where the file may lie elsewhere."""
    if not path.is_file():
        raise RepassError("no such plug-in file. Check the path.", path)
    source = path.read_bytes()
    place, content = (hashlib.sha256(x).hexdigest()[:12] for x in (bytes(path.resolve()), source))
    if not (name := known_as or f"{_FROM_FILE}{place}{content}").endswith(content):
        raise RepassError("this plug-in has changed since the run began. Run it again.", path)
    watch(plug_in, name)
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(path.resolve())
        sys.path.append(str(path.resolve().parent))  # so that it can import its neighbours
        sys.modules[name] = module  # dataclasses look their module up while it runs
        try:
            with _loading(f"loading {path}"):
                exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _loading(doing: str) -> AbstractContextManager[None]:
    importlib.invalidate_caches()
    return users_code(doing)


def is_ours(factory: object) -> bool:
    return str(getattr(factory, "__module__", "")).startswith("repass.")


def guard(factory: object, doing: str) -> AbstractContextManager[None]:
    """`users_code` for their plug-ins. A crash in one of ours is a bug, and keeps its traceback."""
    return nullcontext() if is_ours(factory) else users_code(doing)


@contextmanager
def users_code(doing: str) -> Iterator[None]:
    """Report a crash in a user's plug-in as one line that points into their file.

    What it imports leaves no bytecode, which Python would trust after an edit in the same second.
    """
    if writing := not sys.dont_write_bytecode:
        sys.dont_write_bytecode = True
    try:
        yield
    except RepassError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__} while {doing}: {error}"
        if isinstance(error, SyntaxError):
            raise RepassError(cause, error.filename, error.lineno) from error
        package = str(Path(__file__).parents[1])
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if not f.filename.startswith((package, "<", sys.base_prefix))]
        theirs = [frame for frame in theirs if frame.filename == theirs[0].filename]
        place = (theirs[-1].filename, theirs[-1].lineno) if theirs else (None, None)
        raise RepassError(cause, *place) from error
    finally:
        if writing:  # only the call that set it, as threads overlap
            sys.dont_write_bytecode = False
