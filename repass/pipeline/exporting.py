"""What a run leaves for `repass export`: the bundle's manifest, and where its files are now."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from repass.bundle import manifest
from repass.bundle.manifest import COMMANDS, FILE, OUTSIDE, Json, forms_as_json
from repass.data.checksums import sha256_of
from repass.data.nbest import SCORE
from repass.passes.base import Fitted, Sets
from repass.passes.chain import Chain, Input
from repass.passes.component import Component
from repass.passes.inputs import InputFiles
from repass.passes.runtime import SOLE
from repass.passes.scoring import columns_noted
from repass.pipeline.cache.keys import digest, files_named, pretrained_folder
from repass.pipeline.cache.runtime import CachedRuntime
from repass.pipeline.evaluation import Notes
from repass.pipeline.loading import Pipeline
from repass.pipeline.sets import DataSet
from repass.plugins.environment import without_secrets
from repass.plugins.find import file_of
from repass.plugins.options import MODEL
from repass.plugins.spec import parse_spec
from repass.plugins.usage import Usage


def chain_of(
    pipeline: Pipeline,
    sets: Mapping[str, DataSet],
    sample: str,
    passes: Sequence[Fitted],
    states: Sequence[Sets],
    notes: Sequence[Notes],
    leaks: Mapping[str, Sequence[str]],
) -> Chain:
    """The run as a `Chain`. A feature with `{set}` is left out, so input must have its columns."""

    def input_of(system: str) -> Input:
        if reads := sets[sample].given.decoded.get(system):
            return Input(reads)
        own = [at for at, each in enumerate(passes) if each.is_for(system) or each.is_for(SOLE)]
        weighed = {
            n for at in own for ws in passes[at].weights.values() for n, w in ws.items() if w
        }
        lists = [systems[system] for systems in states[0].values()]
        columns = [
            n for n in states[0][sample][system].features if all(n in e.features for e in lists)
        ]
        for at in own:
            added = columns_noted(notes[at])
            columns += [n for f in passes[at].features if f.by_set for n in added.get(f.label, ())]
        weighed |= {SCORE for at in own if not _is_plain_corrector(passes[at])}
        columns = [name for name in columns if name in weighed]
        return Input(
            "list", columns, _decisions(sets[sample].formats[system]), leaks.get(system, ())
        )

    return Chain(
        inputs={system: input_of(system) for system in states[0][sample]},
        passes=[replace(p, features=[f for f in p.features if not f.by_set]) for p in passes],
        forms={system: nbest.form for system, nbest in states[-1][sample].items()},
        root=pipeline.root,
        format=_for_any_file(sets[sample].given),
        encoding=pipeline.file.encoding,
    )


def _is_plain_corrector(fitted: Fitted) -> bool:
    """Whether it is a built-in corrector without features, which needs no scores."""
    ours = fitted.component is not None and fitted.component.built_in
    return fitted.kind == "corrector" and ours and not fitted.features


def _decisions(read_as: str) -> str:
    """The format with only its options `subwords` and `escapes`."""
    spec = parse_spec("format", read_as)
    decided = [
        f"{key}={spec.options[key]}" for key in ("subwords", "escapes") if key in spec.options
    ]
    return ",".join([spec.use, *decided])


def _for_any_file(given: InputFiles) -> str | None:
    """The format that the run was told, less any options that name that set's other files."""
    if given.format is None:
        return None
    spec = parse_spec("format", given.format)
    kept = [(k, v) for k, v in spec.options.items() if not os.path.isfile(given.locate(v))]  # noqa: PTH113
    return ",".join([spec.use, *(f"{key}={value}" for key, value in kept)])


def write_export_plan(
    chain: Chain, runtime: CachedRuntime, draft: Path, given: InputFiles, secrets: Mapping[str, str]
) -> None:
    """`given` are the files of the set that new input is expected to look like."""
    plan = _Plan(runtime, secrets)
    bundle = {
        "inputs": {system: asdict(own) for system, own in chain.inputs.items()},
        "passes": [plan.of_pass(each) for each in chain.passes],
        "forms": forms_as_json(chain.forms),
        "format": chain.format,
        "encoding": chain.encoding,
    }
    found = {"files": plan.files, "hub": plan.hub, "outside": sorted(plan.outside)}
    needed = {
        "--source FILE": given.sources,
        "--terms FILE": given.terms,
        "--allow-code": plan.runs_code or chain.servers,
    }
    flags = [flag for flag, is_needed in needed.items() if is_needed]
    notes = {"by_batch": chain.reads_neighbours, "flags": flags, "objects": plan.objects}
    notes["servers"] = chain.servers
    manifest.write_checked(draft / manifest.PLAN, {"bundle": bundle, **found, **notes})


class _Plan:
    def __init__(self, runtime: CachedRuntime, secrets: Mapping[str, str]) -> None:
        self._runtime, self._work, self._secrets = runtime, runtime.work.resolve(), secrets
        self._places: dict[object, str] = {}
        self.files: dict[str, list[str | None]] = {}  # by place in the bundle: origin and checksum
        self.hub: dict[str, str] = {}  # by place: the folder of a hub model's revision
        self.outside: set[str] = set()  # what the bundle will need, and not hold
        self.objects: list[str] = []  # of a Python program, which no bundle can hold
        self.runs_code = False  # for a hint alone; what guards a bundle is in plugins/trust.py

    def of_pass(self, fitted: Fitted) -> Json:
        arrays = None
        if fitted.arrays:
            file = self._work / "cache" / f"combination-{digest(fitted.arrays)[:16]}.model"
            manifest.write_arrays(fitted.arrays, file)
            arrays = self._copy(file)
        return {
            "kind": fitted.kind,
            "use": fitted.use,
            "only": list(fitted.only),
            "part": fitted.component and self._of_component(fitted.component),
            "features": [self._of_component(each) for each in fitted.features],
            "weights": {s: manifest.weights_as_json(own) for s, own in fitted.weights.items()},
            "settings": dict(fitted.settings),
            "arrays": arrays,
            "forms": forms_as_json(fitted.forms),
            "sides": {system: forms_as_json(sides) for system, sides in fitted.sides.items()},
        }

    def _of_component(self, component: Component) -> Json:
        factory, use, usage = (
            component.plugin.factory,
            component.use,
            self._runtime.usage(component),
        )
        options = {
            key: self._of_option(value, key in getattr(factory, "stay_outside", ()))
            for key, value in component.plugin.options.items()
        }
        if model := pretrained_folder(component):
            options[MODEL] = {FILE: self._pretrained(options[MODEL], model)}
        listed = [file for path in component.depends or () for file in (path, *path.rglob("*"))]
        named = [
            file for path in files_named(component, self._work) for file in (path, *path.rglob("*"))
        ]
        if file_of(factory):  # its files go beside it, and below the root too if it asks for that
            usage = replace(usage, files=usage.files | {str(f.absolute()): None for f in listed})
            listed = list(map(Path, usage.files.keys() - usage.sources)) * bool(component.supplied)
        for file in sorted([*named, *listed]):
            self._below(component.root, file)
        if component.instance is not None:
            self.objects.append(component.label)
        elif own := file_of(factory):
            folder = self._place(own, "code", own.stem)
            use = f"{folder}/{own.name}:{use.rpartition(':')[2]}"
            self._used(usage, [own.parent], folder)
        elif not component.built_in:
            self.outside.add(f"the Python module {factory.__module__}")
        elif usage.files:  # it names a plug-in in an option
            self._used(usage, [component.root.resolve()], COMMANDS)
        if usage.files or component.runs_program or not component.built_in:
            self.runs_code, options = True, without_secrets(options, self._secrets)
        return {
            "name": component.name,
            "use": use,
            "options": options,
            "whole_list": component.whole_list,
        }

    def _of_option(self, value: Any, outside: bool = False) -> Any:
        if isinstance(value, list | tuple):
            return [self._of_option(item) for item in value]
        if not isinstance(value, Path):
            return value
        if outside or not value.exists():
            path = str(value.absolute() if value.exists() else value)
            self.outside.add(path)
            return {OUTSIDE: path}
        return {FILE: self._copy(value)}

    def _place(self, what: object, folder: str, name: str) -> str:
        safe = re.sub(r"[^\w.+-]+", "-", name)
        return self._places.setdefault(what, f"{folder}/{len(self._places) + 1}-{safe}")

    def _copy(self, path: Path) -> str:
        place = self._place(path.resolve(), "models", path.name)
        for file in (path, *sorted(path.rglob("*"))):
            self._add(Path(place, file.relative_to(path)).as_posix(), file)
        return place

    def _pretrained(self, name: str, folder: Path) -> str:
        if Path(name).is_dir():
            return self._copy(folder)
        self.hub[place := self._place(name, "models", name.rpartition("/")[2])] = str(folder)
        return place

    def _used(self, usage: Usage, roots: list[Path], folder: str) -> None:
        """Each module and data file keeps its place below the folder that it was imported from."""
        imported = sorted(map(Path, usage.roots), key=lambda root: -len(root.parts))
        copied = {what for what in self._places if isinstance(what, Path)}
        for name in sorted(usage.files):
            file = Path(name)
            if not file.is_file() or file.match("*.dist-info/RECORD"):
                continue
            if any(
                file.resolve().is_relative_to(other) and self._is_model(other) for other in copied
            ):
                continue  # an option names it
            homes = [root for root in (*roots, *imported) if file.is_relative_to(root)]
            for home in dict.fromkeys([*homes[:1], *(h for h in homes if file.suffix == ".py")]):
                self._add(f"{folder}/{file.relative_to(home).as_posix()}", file)
            if not homes or name in usage.relative:  # that is, from the current folder
                self.outside.add(name if not homes else os.path.relpath(name))

    def _is_model(self, path: Path) -> bool:
        return self._places[path].startswith("models/")

    def _below(self, root: Path, file: Path) -> None:
        """A file that a command mentions keeps its place below the folder where that runs."""
        if ".." not in (inner := Path(os.path.relpath(file, root))).parts:
            self._add(f"{COMMANDS}/{inner.as_posix()}", file)
        elif file.is_file():
            self.outside.add(str(file.absolute()))

    def _add(self, place: str, file: Path) -> None:
        """What is in the work folder is named from there, so that the folder can be moved."""
        if not file.is_file() or {"__pycache__", ".git"} & {*Path(place).parts}:
            return
        origin = file.parent.resolve() / file.name
        if origin.is_relative_to(self._work):
            origin = origin.relative_to(self._work)
        self.files[place] = [str(origin), sha256_of(file)]
