"""Making a bundle from a finished run's work folder. No plug-in is loaded and no model opened."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from repass.bundle.manifest import MANIFEST, PLAN, read_checked, write_checked
from repass.data.checksums import sha256_of
from repass.errors import RepassError, missing_extra, some

_RERUN = "Run the pipeline again, then export it."


@dataclass(frozen=True)
class Exported:
    size: int  # in bytes
    systems: list[str]
    outside: list[str]  # what it needs, and does not hold
    by_batch: list[str]  # its parts that learn from the segments around
    flags: list[str]  # that `repass apply` will need
    columns: list[str]  # that its input must have


def export(work: Path, bundle: Path) -> Exported:
    """An earlier bundle at that place is replaced, once the new one is whole."""
    if not ((work / PLAN).is_file() and (work / "results.json").is_file()):
        cause = "no finished run is here. Give the --work folder of one, or let it finish."
        raise RepassError(cause, work)
    plan = read_checked(work / PLAN, _RERUN)
    files = {place: (work / origin, sum_) for place, (origin, sum_) in plan["files"].items()}
    for origin, _ in files.values():
        if not origin.is_file():
            raise RepassError(f"the run used this file, and it is gone. {_RERUN}", origin)
    for place, name in plan["hub"].items():
        files |= {f"{place}/{inner}": (file, None) for inner, file in _downloaded(name).items()}
    _check_target(bundle, [work, *(origin for origin, _ in files.values())])
    with _replacing_folder(bundle) as folder:
        sums = {}
        for place, (origin, expected) in files.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(origin, folder / place)
            sums[place] = sha256_of(folder / place)
            if expected not in (None, sums[place]):
                raise RepassError(f"this file has changed since the run. {_RERUN}", origin)
        write_checked(folder / MANIFEST, plan["bundle"] | {"files": sums})
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    inputs = plan["bundle"]["inputs"]
    columns = dict.fromkeys(name for given in inputs.values() for name in given["columns"])
    return Exported(
        size, list(inputs), plan["outside"], plan["by_batch"], plan["flags"], list(columns)
    )


def _downloaded(name: str) -> dict[str, Path]:
    """The files of a hub's model that the run fetched, by their names."""
    try:
        from huggingface_hub import try_to_load_from_cache
    except ImportError:
        raise missing_extra("transformers", f"exporting {name}") from None
    if not isinstance(config := try_to_load_from_cache(name, "config.json"), str):
        advice = "Export where the run was made, or run it here with a new --work folder."
        raise RepassError(f"the model {name} has not been downloaded on this machine. {advice}")
    folder = Path(config).parent
    return {f.relative_to(folder).as_posix(): f for f in sorted(folder.rglob("*")) if f.is_file()}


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
