"""bundle.json: a chain as JSON, beside the checksum of every file that it names.

Opening a bundle checks all of it first. Nothing in it leads to a file outside, to code or to a
server, unless the caller allows code.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

from numpy.typing import NDArray

from repass import __version__
from repass.data import detection
from repass.data.checksums import sha256_of
from repass.data.files import read_text, with_encoding, write_lines
from repass.data.form import Form
from repass.data.language import UNKNOWN
from repass.data.weights import Weights, format_weights, parse_weights
from repass.errors import RepassError, log
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.passes.base import Fitted, Forms
from repass.passes.chain import Chain, Input
from repass.passes.component import Component, servers_of
from repass.passes.kinds import fitted_kind
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find
from repass.plugins.options import ROOT, Plugin, check_options, text_argument
from repass.plugins.trust import distrusting, require_trust

VERSION = 2
MANIFEST = "bundle.json"
PLAN = "export.json"  # in a work folder: a manifest, and where each of its files is now
FILE = "file"  # {"file": place} is a file or folder in the bundle
OUTSIDE = "outside"  # {"outside": path} is one that a program needs, and that was not copied
COMMANDS = "root"  # the folder where commands run

_ARRAYS = "combination"  # the kind of model file that holds a pass's arrays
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
            if version == 1:
                _migrate(stored.get("bundle", stored))
            return dict(stored, version=VERSION)
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise RepassError(f"the file is damaged or was edited. {remedy}", path)


def _migrate(bundle: Json) -> None:
    """From format 1, which had keys of their own for plain text, text steps and combinations."""
    for given in bundle["inputs"].values():
        given["read_as"] = "text" if given.pop("plain") else None
    for each in bundle["passes"]:
        on_source, how = each.pop("on_source"), each.pop("combining")
        each.setdefault("sides", {})
        each["settings"] = {"on_source": on_source} if each["kind"] == "step" else {}
        each["arrays"] = how and how["learnt"]
        if how:
            form = asdict(_forms({"": how["form"]})[""])
            each["settings"] = {**how["voters"], "form": form, "alone": how["alone"]}


def _sum(content: Json) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def weights_as_json(weights: Weights) -> Json:
    return dict(json.loads(format_weights(weights)))


def write_arrays(arrays: Mapping[str, NDArray[Any]], path: Path) -> None:
    save_model(path, ModelFile(_ARRAYS, {}, arrays))


def forms_as_json(forms: Forms) -> Json:
    return {system: asdict(form) for system, form in forms.items()}


def run_format(chain: Chain, distrusted: Path | None) -> str | None:
    """The run's `format`, after checking that it names no file and no untrusted plug-in."""
    if chain.format is not None:
        with distrusting(distrusted):
            detection.named(chain.format, _no_file)
    return chain.format


def _no_file(name: str) -> Path:
    raise RepassError(f"the bundle's format needs the file {name}. Give the format with --from.")


def parts_of(manifest: Json) -> list[Json]:
    return [
        part for each in manifest["passes"] for part in (each["part"], *each["features"]) if part
    ]


def open_bundle(folder: Path, allow_code: bool = False) -> Chain:
    if not (folder / MANIFEST).is_file():
        raise _no_bundle(folder)
    folder = folder.absolute()
    stored = read_checked(folder / MANIFEST, _AGAIN)
    try:
        reader = _Reader(folder, stored, distrusted := None if allow_code else folder)
        servers = ", and to ".join(servers_of(reader.built_in_components()))
        with distrusting(distrusted):
            if servers:  # all are named at once, before any other refusal
                require_trust(servers, "send your text to")
                log.info("This bundle sends text to %s.", servers)
            return reader.chain()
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


class _Reader:
    def __init__(self, folder: Path, stored: Json, distrusted: Path | None) -> None:
        self._folder, self._stored, self._distrusted = folder, stored, distrusted
        self._root = folder / COMMANDS if (folder / COMMANDS).is_dir() else folder
        self._files: Mapping[str, str] = stored["files"]
        for place, checksum in self._files.items():
            if not (file := self._inside(place)).is_file():
                raise RepassError(f"this part of the bundle is missing. {_AGAIN}", file)
            if sha256_of(file) != checksum:
                raise RepassError(f"this part of the bundle is damaged or changed. {_AGAIN}", file)

    def chain(self) -> Chain:
        stored = self._stored
        return Chain(
            inputs={system: Input(**given) for system, given in stored["inputs"].items()},
            passes=[self._pass(each) for each in stored["passes"]],
            forms=_forms(stored["forms"]),
            root=self._root,
            format=stored["format"],
            encoding=stored["encoding"],
        )

    def built_in_components(self) -> Iterator[Component]:
        """These need no trust: nothing of the bundle's is imported, and nothing is built."""
        for each in self._stored["passes"]:
            parts = [(each["kind"], each["part"]), *(("feature", f) for f in each["features"])]
            for kind, part in parts:
                if part and part["use"] in BUILT_IN[kind]:
                    yield self._component(kind, part)

    def _pass(self, stored: Json) -> Fitted:
        kind, manifest = stored["kind"], self._folder / MANIFEST
        weights, arrays = stored["weights"].items(), stored["arrays"]
        return fitted_kind(kind)(
            use=stored["use"],
            only=stored["only"],
            component=stored["part"] and self._component(kind, stored["part"]),
            features=[self._component("feature", each) for each in stored["features"]],
            weights={system: parse_weights(json.dumps(w), manifest) for system, w in weights},
            settings=stored["settings"],
            arrays=load_model(self._listed(arrays), _ARRAYS).arrays if arrays else {},
            forms=_forms(stored["forms"]),
            sides={system: _forms(sides) for system, sides in stored["sides"].items()},
        )

    def _component(self, kind: str, stored: Json) -> Component:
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
            places[str(path)] = with_encoding(path, self._stored["encoding"])
            return str(path)

        options = {key: plain(value) for key, value in stored["options"].items()}
        label, supplied = f"{kind} '{stored['use']}'", [ROOT, *text_argument(factory)]
        checked = check_options(factory, options, label, places.__getitem__, supplied)
        plugin = Plugin(factory, checked, self._distrusted)
        name, use = stored["name"], stored["use"]
        return Component(name, use, plugin, self._root, whole_list=stored["whole_list"])

    def _listed(self, place: str) -> Path:
        if not any(name == place or name.startswith(f"{place}/") for name in self._files):
            raise ValueError(f"{place!r} is not among its files")
        return self._inside(place)

    def _inside(self, place: str) -> Path:
        if PurePosixPath(place).is_absolute() or ".." in place.split("/") or "\\" in place:
            raise ValueError(f"{place!r} is outside the bundle")
        return self._folder / place


def _forms(stored: Json) -> Forms:
    """Format 1 has no language, and was tuned with the rules of an unknown one."""
    return {
        name: Form(**form | {"language": form["language"] or UNKNOWN})
        for name, form in stored.items()
    }
