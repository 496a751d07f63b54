"""What a run leaves for `repass export`: the bundle's manifest, and where its files are now."""

import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from repass.bundle.manifest import (
    COMMANDS,
    FILE,
    OUTSIDE,
    PLAN,
    Json,
    forms_as_json,
    weights_as_json,
    write_checked,
)
from repass.data.checksums import sha256_of
from repass.passes.chain import Chain, Ready, Tuned
from repass.pipeline.keys import PACKAGE, files_named, sources_of
from repass.plugins.find import is_ours
from repass.plugins.options import MODEL


def write_export_plan(chain: Chain, work: Path, draft: Path, sourced: bool) -> None:
    """`sourced` says that the run was given source text in files of its own."""
    plan = _Plan(chain.root, work)
    bundle = {
        "inputs": {system: asdict(given) for system, given in chain.inputs.items()},
        "passes": [plan.of_pass(each) for each in chain.passes],
        "forms": forms_as_json(chain.forms),
        "format": chain.format,
        "encoding": chain.encoding,
    }
    found = {"files": plan.files, "hub": plan.hub, "outside": sorted(plan.outside)}
    flags = ["--source FILE"] * sourced + ["--allow-code"] * any(map(_runs_code, chain.parts()))
    notes = {"by_batch": chain.by_batch, "flags": flags}
    write_checked(draft / PLAN, {"bundle": bundle, **found, **notes})


def _runs_code(part: Ready) -> bool:
    """For a hint alone. What guards a bundle is in plugins/trust.py."""
    ours = is_ours(part.plugin.factory)
    return not ours or part.use in ("command", "moses") or ".py:" in str(part.plugin.options)


class _Plan:
    def __init__(self, root: Path, work: Path) -> None:
        self._root, self._work = root, work.resolve()
        self._places: dict[object, str] = {}
        self.files: dict[str, list[str]] = {}  # by place in the bundle: where it is, and its sum
        self.hub: dict[str, str] = {}  # by place: the name of a pretrained model
        self.outside: set[str] = set()  # what the bundle will need, and not hold

    def of_pass(self, tuned: Tuned) -> Json:
        how = tuned.combining
        return {
            "kind": tuned.kind,
            "use": tuned.use,
            "only": list(tuned.only),
            "part": tuned.part and self._of_part(tuned.part),
            "features": [self._of_part(part) for part in tuned.features],
            "weights": {system: weights_as_json(own) for system, own in tuned.weights.items()},
            "on_source": tuned.on_source,
            "forms": forms_as_json(tuned.forms),
            "sides": {system: forms_as_json(sides) for system, sides in tuned.sides.items()},
            "combining": how and asdict(how) | {"learnt": how.learnt and self._copy(how.learnt)},
        }

    def _of_part(self, part: Ready) -> Json:
        factory, use = part.plugin.factory, part.use
        ours = is_ours(factory)
        options = {
            key: self._of_option(value, key in getattr(factory, "stay_outside", ()))
            for key, value in part.plugin.options.items()
        }
        if ours and isinstance(model := options.get(MODEL), str):
            options[MODEL] = {FILE: self._pretrained(model)}
        for file in files_named(part.plugin, self._root):
            self._named(file)
        if use.rpartition(":")[0].endswith(".py"):
            use = f"{self._plug_in(sources_of(factory))}:{use.rpartition(':')[2]}"
        elif not ours:
            self.outside.add(f"the Python module {factory.__module__}")
        return {"name": part.name, "use": use, "options": options, "whole_list": part.whole_list}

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
        if not path.is_dir():
            self._add(place, path)
        for file in sorted(path.rglob("*")):
            inner = file.relative_to(path)
            if file.is_file() and not any(part.startswith(".") for part in inner.parts):
                self._add(f"{place}/{inner.as_posix()}", file)
        return place

    def _pretrained(self, model: str) -> str:
        if Path(model).is_dir():
            return self._copy(Path(model))
        self.hub[place := self._place(model, "models", model.rpartition("/")[2])] = model
        return place

    def _plug_in(self, sources: list[Path]) -> str:
        """Its file, which comes first, and the neighbours that it imports."""
        own = sources[0]
        folder = self._place(own, "code", own.stem)
        for file in sources:
            if file.is_relative_to(own.parent) and not file.is_relative_to(PACKAGE):
                self._add(f"{folder}/{file.relative_to(own.parent).as_posix()}", file)
        return f"{folder}/{own.name}"

    def _named(self, file: Path) -> None:
        """A file that a command mentions keeps its place below the folder where that runs."""
        inner = Path(os.path.relpath(file, self._root))
        if file.is_dir():
            return
        if ".." in inner.parts:
            self.outside.add(str(file.absolute()))
        else:
            self._add(f"{COMMANDS}/{inner.as_posix()}", file)

    def _add(self, place: str, file: Path) -> None:
        """What is in the work folder is named from there, so that the folder can be moved."""
        origin = file.parent.resolve() / file.name
        if origin.is_relative_to(self._work):
            origin = origin.relative_to(self._work)
        self.files[place] = [str(origin), sha256_of(file)]
