"""Making a bundle from a finished run's work folder."""

import os
import re
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from repass.bundle.manifest import (
    FILE,
    MANIFEST,
    OUTSIDE,
    PLAN,
    Json,
    parts_of,
    read_checked,
    write_checked,
)
from repass.data.checksums import sha256_of
from repass.errors import RepassError, log, some
from repass.passes.component import PROGRAMS
from repass.plugins.builtin import BUILT_IN
from repass.plugins.environment import variables_in, without_secrets

_RERUN = "Run the pipeline again, then export it."
_KEY_FILE = re.compile(
    r".*\.(?:env|pem|key|p12|pfx|ppk|jks|kdbx)|id_(?:rsa|dsa|ecdsa|ed25519)|_netrc|key(?:\.txt|\.json)?"
    r"|(?:.*[-_.])?(?:secrets?|credentials?|passwords?|token|api[-_]?keys?|service[-_]account)"
    r"(?:\.(?:txt|json|toml|ya?ml|ini|cfg|conf))?",
    re.IGNORECASE,
)
_KEY_TEXT = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
_LOAD = """\
import sys
sys.path.insert(0, sys.argv[1])
import repass
del sys.path[0]
try:
    repass.load(sys.argv[2], allow_code=True)
except repass.RepassError as error:
    sys.exit(str(error))
"""


@dataclass(frozen=True)
class Exported:
    files: list[str]  # that it holds
    left_out: list[str]  # hidden files and keys
    size: int  # in bytes
    systems: list[str]
    outside: list[str]  # what it needs, and does not hold
    variables: list[str]  # of the environment, which it needs
    by_batch: list[str]  # its parts that learn from the segments around
    flags: list[str]  # that `repass apply` will need
    columns: list[str]  # that its input must have
    servers: list[str]  # that it sends text to


def export(work: Path, bundle: Path, include: Sequence[str] = ()) -> Exported:
    """An earlier bundle at that place is replaced, once the new one is whole.

    Hidden files and keys are copied only if they match a pattern of `include`.
    """
    if not ((work / PLAN).is_file() and (work / "results.json").is_file()):
        cause = "no finished run is here. Give the --work folder of one, or let it finish."
        raise RepassError(cause, work)
    plan = read_checked(work / PLAN, _RERUN)
    if objects := plan.get("objects"):
        cause = f"{some(objects)} came from a Python program, and a bundle holds only files."
        raise RepassError(f"{cause} Put each in a file, and name it as file.py:name.", work)
    manifest, files = plan["bundle"], _files(plan, work)
    _check_target(bundle, [work, *(origin for origin, _ in files.values())])
    left_out = _withhold(manifest, files, include)
    variables = variables_in([part["options"] for part in parts_of(manifest)])
    keys = filter(None, (part["options"].get("key_env") for part in parts_of(manifest)))
    with _replacing_folder(bundle) as folder:
        sums = {}
        for place, (origin, expected) in files.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(origin, folder / place)
            sums[place] = sha256_of(folder / place)
            if expected not in (None, sums[place]):
                raise RepassError(f"this file has changed since the run. {_RERUN}", origin)
        write_checked(folder / MANIFEST, manifest | {"files": sums})
        if "--allow-code" in plan["flags"]:
            _try_loading(folder, bundle, bool(left_out or {*variables, *keys} - {*os.environ}))
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    inputs = manifest["inputs"]
    columns = dict.fromkeys(name for given in inputs.values() for name in given["columns"])
    return Exported(
        files=[MANIFEST, *files],
        left_out=left_out,
        size=size,
        systems=list(inputs),
        outside=plan["outside"],
        variables=variables,
        by_batch=plan["by_batch"],
        flags=plan["flags"],
        columns=list(columns),
        servers=plan.get("servers", []),  # format 1 had none
    )


def _files(plan: Json, work: Path) -> dict[str, tuple[Path, str | None]]:
    """By place in the bundle: where each is now, and the checksum that it had in the run."""
    files = {place: (work / origin, sum_) for place, (origin, sum_) in plan["files"].items()}
    for place, model in plan["hub"].items():
        if not Path(model).is_absolute():  # format 1 has the model's name, and no revision
            from repass.models.pretrained.hub import resolve

            model = resolve(model)
        own = [file for file in sorted(Path(model).rglob("*")) if file.is_file()] or [Path(model)]
        files |= {Path(place, f.relative_to(model)).as_posix(): (f, None) for f in own}
    for origin, _ in files.values():
        if not origin.is_file():
            raise RepassError(f"the run used this file, and it is gone. {_RERUN}", origin)
    return files


def _withhold(manifest: Json, files: dict[str, Any], include: Sequence[str]) -> list[str]:
    """Take credentials out of the manifest, and private files out of `files`. Gives their names."""
    ours = {name for names in BUILT_IN.values() for name in names} - {*PROGRAMS}
    values = [
        v for part in parts_of(manifest) if part["use"] in ours for v in part["options"].values()
    ]
    models = [value[FILE] for value in values if isinstance(value, dict) and FILE in value]
    private = {
        place: origin
        for place, (origin, _) in files.items()
        if place not in models and _is_private(place, origin)
        if not any(fnmatch(place, f"*/{each}") or fnmatch(origin.name, each) for each in include)
    }

    def outside(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(outside, value))
        left = isinstance(value, dict) and str(value.get(FILE)) in private
        return {OUTSIDE: str(private[value[FILE]].absolute())} if left else value

    for part in parts_of(manifest):
        if part["use"] not in ours:  # format 1 stored any credential that a command held
            options = without_secrets(part["options"], {})
            part["options"] = {key: outside(value) for key, value in options.items()}
    for place in private:
        del files[place]
    return sorted({os.path.relpath(origin) for origin in private.values()})


def _is_private(place: str, origin: Path) -> bool:
    if any(name.startswith(".") for name in (*place.split("/"), origin.name)):
        return True
    with origin.open("rb") as file:
        return bool(_KEY_FILE.fullmatch(origin.name) or _KEY_TEXT.search(file.read(1 << 16)))


def _try_loading(folder: Path, bundle: Path, lacks_secrets: bool) -> None:
    """In a new process, which has nothing of the user's on its path but what the bundle holds."""
    command = [sys.executable, "-P", "-B", "-c", _LOAD, Path(__file__).parents[2], folder]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)  # type: ignore[arg-type]
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].replace(str(folder), str(bundle))
        if not lacks_secrets:
            advice = "List what the plug-in reads in its option `depends`, and run again."
            raise RepassError(f"the bundle would not load: {cause}\n{advice}")
        log.warning("The bundle cannot load until it is given what was left out: %s", cause)


def _check_target(bundle: Path, needed: list[Path]) -> None:
    """Only an empty folder, or a bundle with nothing else in it, may be replaced."""
    if not bundle.exists():
        return
    if not bundle.is_dir():
        raise RepassError("this is a file, and a bundle is a folder. Choose another name.", bundle)
    held = {f.relative_to(bundle).as_posix() for f in bundle.rglob("*") if not f.is_dir()}
    if MANIFEST in held:
        stored = read_checked(bundle / MANIFEST, "Remove the folder, or choose another.")
        held -= {MANIFEST, *stored["files"]}
    if others := sorted(name for name in held if "__pycache__" not in name):
        cause = f"this folder holds {some(others, 3)}, which would be lost. Choose another."
        raise RepassError(cause, bundle)
    if any(path.resolve().is_relative_to(bundle.resolve()) for path in [*needed, Path.cwd()]):
        raise RepassError("this folder is in use, and would be replaced. Choose another.", bundle)


@contextmanager
def _replacing_folder(path: Path) -> Iterator[Path]:
    target = path.resolve()
    new, old = (target.with_name(f".{target.name}.{secrets.token_hex(4)}.part") for _ in range(2))
    try:
        new.mkdir(parents=True)
        yield new
        if target.exists():
            target.rename(old)
        new.rename(target)
    except OSError as error:
        raise RepassError(f"cannot be written: {error.strerror or error}.", path) from None
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
