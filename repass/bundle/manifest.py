"""bundle.json: a chain as JSON, beside the checksum of every file that it names.

Opening a bundle checks all of it first. Nothing in it leads to a file outside, or to code, unless
the caller allows code.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

from repass import __version__
from repass.combine.alone import Voters
from repass.data.checksums import sha256_of
from repass.data.files import read_text, write_lines
from repass.data.form import Form
from repass.data.weights import Weights, format_weights, parse_weights
from repass.errors import RepassError
from repass.features.apply import text_argument
from repass.passes.chain import Chain, Combining, Forms, Input, Ready, Tuned
from repass.plugins.find import find
from repass.plugins.options import ROOT, Plugin, check_options
from repass.plugins.spec import resolve_spec
from repass.plugins.trust import distrusting, require_trust

VERSION = 1
MANIFEST = "bundle.json"
PLAN = "export.json"  # in a work folder: a manifest, and where each of its files is now
FILE = "file"  # {"file": place} is a file or folder in the bundle
OUTSIDE = "outside"  # {"outside": path} is one that a program needs, and that was not copied
COMMANDS = "root"  # the folder where commands run

_AGAIN = "Copy or export the bundle again."

Json = dict[str, Any]


def write_checked(path: Path, content: Json) -> None:
    stored = {"version": VERSION, "repass": __version__, **content}
    write_lines(path, [json.dumps(stored | {"sha256": _sum(stored)}, ensure_ascii=False, indent=1)])


def read_checked(path: Path, remedy: str) -> Json:
    try:
        stored = json.loads(read_text(path))
        if (version := stored["version"]) > VERSION:
            cause = f"bundle format {version}, from repass {stored.get('repass')}, but this repass"
            raise RepassError(f"{cause} reads up to {VERSION}. Upgrade repass.", path)
        if stored.pop("sha256") == _sum(stored):
            return dict(stored)
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise RepassError(f"the file is damaged or was edited. {remedy}", path)


def _sum(content: Json) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def weights_as_json(weights: Weights) -> Json:
    return dict(json.loads(format_weights(weights)))


def forms_as_json(forms: Forms) -> Json:
    return {system: asdict(form) for system, form in forms.items()}


def run_format(chain: Chain, distrusted: Path | None) -> str | None:
    """The format that the run was told, once it is known to name nothing that it may not."""
    if chain.format is not None:
        with distrusting(distrusted):
            resolve_spec("format", chain.format, _no_file)
    return chain.format


def _no_file(name: str) -> Path:
    raise RepassError(f"the bundle's format needs the file {name}. Give the format with --from.")


def open_bundle(folder: Path, allow_code: bool = False) -> Chain:
    if not (folder / MANIFEST).is_file():
        raise _no_bundle(folder)
    folder = folder.absolute()
    stored = read_checked(folder / MANIFEST, _AGAIN)
    try:
        with distrusting(distrusted := None if allow_code else folder):
            return _Opened(folder, stored, distrusted).chain()
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"not as repass writes it ({type(error).__name__}: {error}). {_AGAIN}"
        raise RepassError(cause, folder / MANIFEST) from None


def _no_bundle(folder: Path) -> RepassError:
    if (folder / PLAN).is_file():
        cause = f"this is a work folder. Make a bundle of it: repass export {folder} -o BUNDLE"
    elif folder.is_dir():
        cause = f"no {MANIFEST} here, so this is no bundle, or not all of one."
    elif folder.exists():
        cause = "a bundle is a folder, as `repass export` makes. Unpack this, or name the folder."
    else:
        cause = "no such bundle. Check the path."
    return RepassError(cause, folder)


class _Opened:
    def __init__(self, folder: Path, stored: Json, distrusted: Path | None) -> None:
        self._folder, self._stored, self._distrusted = folder, stored, distrusted
        self._files: Mapping[str, str] = stored["files"]
        for place, checksum in self._files.items():
            if not (file := self._inside(place)).is_file():
                raise RepassError(f"this part of the bundle is missing. {_AGAIN}", file)
            if sha256_of(file) != checksum:
                raise RepassError(f"this part of the bundle is damaged or changed. {_AGAIN}", file)

    def chain(self) -> Chain:
        stored, commands = self._stored, self._folder / COMMANDS
        return Chain(
            inputs={system: Input(**given) for system, given in stored["inputs"].items()},
            passes=[self._pass(each) for each in stored["passes"]],
            forms=_forms(stored["forms"]),
            root=commands if commands.is_dir() else self._folder,
            format=stored["format"],
            encoding=stored["encoding"],
        )

    def _pass(self, stored: Json) -> Tuned:
        kind, manifest = stored["kind"], self._folder / MANIFEST
        weights = stored["weights"].items()
        return Tuned(
            kind=kind,
            use=stored["use"],
            only=stored["only"],
            part=stored["part"] and self._part(kind, stored["part"]),
            features=[self._part("feature", each) for each in stored["features"]],
            weights={system: parse_weights(json.dumps(w), manifest) for system, w in weights},
            on_source=stored["on_source"],
            forms=_forms(stored["forms"]),
            combining=self._combining(stored["combining"]) if kind == "combiner" else None,
            sides={system: _forms(sides) for system, sides in stored.get("sides", {}).items()},
        )

    def _combining(self, stored: Json) -> Combining:
        learnt = stored["learnt"] and self._listed(stored["learnt"])
        voters, form = Voters(**stored["voters"]), Form(**stored["form"])
        return Combining(voters, form, learnt, stored["trust"], stored["alone"])

    def _part(self, kind: str, stored: Json) -> Ready:
        factory = find(kind, stored["use"], self._listed)
        places: dict[str, Path] = {}

        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(plain, value))
            if not (isinstance(value, dict) and value.keys() in ({FILE}, {OUTSIDE})):
                return value
            if OUTSIDE in value:
                require_trust(f"a program on {value[OUTSIDE]}")
            path = self._listed(value[FILE]) if FILE in value else Path(value[OUTSIDE])
            places[str(path)] = path
            return str(path)

        options = {key: plain(value) for key, value in stored["options"].items()}
        label, supplied = f"{kind} '{stored['use']}'", [ROOT, *text_argument(factory)]
        checked = check_options(factory, options, label, places.__getitem__, supplied)
        plugin = Plugin(factory, checked, self._distrusted)
        return Ready(stored["name"], stored["use"], plugin, stored["whole_list"])

    def _listed(self, place: str) -> Path:
        if not any(name == place or name.startswith(f"{place}/") for name in self._files):
            raise ValueError(f"{place!r} is not among its files")
        return self._inside(place)

    def _inside(self, place: str) -> Path:
        if PurePosixPath(place).is_absolute() or ".." in place.split("/") or "\\" in place:
            raise ValueError(f"{place!r} is outside the bundle")
        return self._folder / place


def _forms(stored: Json) -> Forms:
    return {system: Form(**form) for system, form in stored.items()}
