"""What a user's plug-in really imports and opens, for the cache's checks and for bundles.

An audit hook (PEP 578) credits each opened file to the user's modules that are on the stack. It
cannot see what a program or compiled code opens, so a plug-in that uses either is `unseen`.
"""

import ast
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from repass.plugins.packages import compiled_part, records_of

Stamp = tuple[int, ...] | None  # what `stat` said when a file was first opened; None if absent

_READS = {"open", "os.listdir", "os.scandir", "sqlite3.connect"}
_STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork"}
_EVENTS = {"exec", *_READS, *_STARTS}
_OPENS_UNSEEN = {"ctypes", "dbm", "multiprocessing", "shelve"}  # of the standard library
_ASKS_THE_SYSTEM = {"platform", "uuid"}  # these may run `uname`, which no result depends on
_NOT_THE_USERS = tuple(
    os.path.join(folder, "")  # noqa: PTH118
    for folder in (sysconfig.get_path("stdlib"), Path(__file__).parents[1], "/proc", "/sys", "/dev")
)


@dataclass
class Usage:
    """Paths are absolute."""

    files: dict[str, Stamp] = field(default_factory=dict)  # read, listed or imported
    sources: set[str] = field(default_factory=set)  # the files among them that are modules
    roots: set[str] = field(default_factory=set)  # the folders that modules were imported from
    variables: set[str] = field(default_factory=set)  # of the environment
    relative: set[str] = field(default_factory=set)  # the files found from the current folder
    unseen: str | None = None  # why the above may be incomplete

    def add(self, other: "Usage") -> None:
        self.files = other.files | self.files
        self.sources |= other.sources
        self.roots |= other.roots
        self.variables |= other.variables
        self.relative |= other.relative
        self.unseen = self.unseen or other.unseen


_by_module: dict[str, Usage] = {}  # by top-level name
_modules: dict[str, str] = {}  # of each plug-in, by the name that the user gave it
_executed: dict[str, Stamp] = {}  # the source files that were run under watch
_written: set[str] = set()


def watch(name: str, module: str) -> None:
    """Call this before the module of the plug-in `name` is loaded."""
    _install_hook()
    _modules[name] = top = module.partition(".")[0]
    _by_module.setdefault(top, Usage())


def watched() -> list[str]:
    """The top-level modules of all plug-ins so far."""
    return [*_modules.values()]


def modules_named_in(text: str) -> list[str]:
    """Those of the plug-ins that an option mentions, as in `consensus:mine.py:Metric`."""
    return [module for name, module in _modules.items() if name in text]


def unload() -> None:
    """Have the next use load each plug-in and its helpers again, as a new process would."""
    for name, module in list(sys.modules.items()):
        if _source_of(module) in _executed:
            del sys.modules[name]
    for registry in (_by_module, _modules, _executed, _written):
        registry.clear()


def usage_of(modules: Iterable[str]) -> Usage:
    """Of these modules so far, with the user's other modules that they import."""
    usage, done = Usage(), set[str]()
    waiting = [module.partition(".")[0] for module in modules]
    given = set(waiting)
    while waiting:
        if (top := waiting.pop()) in given - _by_module.keys():
            usage.unseen = "was loaded before the run began"
        if top in done or top not in sys.modules or top == "repass":
            continue
        done.add(top)
        own = Usage()
        own.add(_by_module.get(top, own))
        if top in sys.stdlib_module_names:
            own.unseen = f"uses {top}" if top in _OPENS_UNSEEN else None
        elif _is_library(_source_of(sys.modules[top]) or _folder_of(sys.modules[top])):
            own.files |= {file: stamp(file) for file in records_of(top)}
            if compiled := compiled_part(top):
                own.unseen = f"uses the compiled package {compiled}"
            if top in given:  # an installed plug-in
                waiting += [name for file in _sources_in(top) for name in _names_in(file)[0]]
        else:
            _add_sources(own, top)
        for source in own.sources:
            imports, variables = _names_in(source, own.files[source])
            waiting += imports
            own.variables |= variables
        usage.add(own)
    return usage


def stamp(file: str) -> Stamp:
    try:
        status = os.stat(file)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _add_sources(usage: Usage, top: str) -> None:
    module = sys.modules[top]
    usage.roots.add(str(Path(_folder_of(module) or _source_of(module)).parent))
    for file in _sources_in(top):
        usage.files.setdefault(file, _executed.get(file) or stamp(file))
        usage.sources.add(file)
        if not file.endswith(".py"):
            usage.unseen = f"uses the compiled module {top}"
        elif file not in _executed:
            usage.unseen = f"uses {top}, which was imported before the run began"


def _sources_in(top: str) -> list[str]:
    inner = [n for n in list(sys.modules) if n.startswith(f"{top}.")] if _is_package(top) else []
    return [file for name in (top, *inner) if (file := _source_of(sys.modules[name]))]


def _is_package(top: str) -> bool:
    return bool(_folder_of(sys.modules[top]))


def _source_of(module: object) -> str:
    file = getattr(module, "__dict__", {}).get("__file__")
    return os.path.abspath(file) if isinstance(file, str) else ""  # noqa: PTH100


def _folder_of(module: object) -> str:
    return str(next(iter(getattr(module, "__dict__", {}).get("__path__", ())), ""))


@cache
def _names_in(source: str, _version: Stamp = None) -> tuple[list[str], set[str]]:
    """The top-level modules that a file imports, and the environment variables that it names."""
    try:
        nodes = list(ast.walk(ast.parse(text := Path(source).read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return [], set()
    imports = [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
    imports += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    strings = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    reads_variables = b"environ" in text or b"getenv" in text
    variables = {s for s in strings if reads_variables and re.fullmatch(r"[A-Z][A-Z0-9_]+", s)}
    return [name.partition(".")[0] for name in imports], variables


def _is_library(file: str) -> bool:
    return (
        not file
        or file.startswith(("<", *_NOT_THE_USERS))
        or any(part in file for part in ("site-packages", "dist-packages", "__pycache__"))
    )


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _by_module:
        return
    frames = list(_frames(sys._getframe(1)))
    users = _users_among(frames)
    if event == "exec":
        _note_source(arguments[0], frames, users)
    elif users and not _is_machinery(frames):
        if event in _READS:
            _note_file(event, arguments, users)
        for usage in users if event in _STARTS else ():
            usage.unseen = "runs a program"


def _frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _top_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _users_among(frames: list[FrameType]) -> list[Usage]:
    """Of the outermost plug-in on the stack, and of the user's modules that it has called."""
    users: dict[str, Usage] = {}
    for frame in reversed(frames):
        top = _top_of(frame)
        if top in _by_module or (users and frame.f_code.co_filename in _executed):
            users[top] = _by_module.setdefault(top, Usage())
    return list(users.values())


def _is_machinery(frames: list[FrameType]) -> bool:
    """Whether Python is searching for a module, or a library is starting up."""
    for frame in frames:
        if _top_of(frame) in _by_module:
            break
        starting = frame.f_code.co_name in ("<module>", "_find_spec", "get_code")
        if starting or _top_of(frame) in _ASKS_THE_SYSTEM:
            return True
    return False


def _note_source(code: Any, frames: list[FrameType], users: list[Usage]) -> None:
    file = getattr(code, "co_filename", "")
    loading = frames and any(f.f_globals.get("__name__") == "repass.plugins.find" for f in frames)
    if (users or loading) and not _is_library(file) and code.co_name == "<module>":
        file = os.path.abspath(file)  # noqa: PTH100
        if version := _executed.setdefault(file, stamp(file)):
            for usage in users:
                usage.files.setdefault(file, version)
                usage.sources.add(file)


def _note_file(event: str, arguments: tuple[Any, ...], users: list[Usage]) -> None:
    if isinstance(arguments[0], int):  # a file that is open already
        return
    name = os.fsdecode(arguments[0] or ".")
    if _is_library(file := os.path.abspath(name)):  # noqa: PTH100
        return
    flags = arguments[2] if event == "open" else os.O_RDONLY
    if flags & (os.O_TRUNC | os.O_EXCL):
        _written.add(file)  # what a plug-in makes for itself is no input
    if file not in _written and not flags & os.O_WRONLY:
        for usage in users:
            usage.files.setdefault(file, stamp(file))
            if file != name:
                usage.relative.add(file)
