"""The installed packages that a plug-in imports: their versions, and any compiled code in them."""

import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import Distribution

# Compiled packages that leave the opening of users' files to Python.
_OPEN_NO_FILES = {
    *("repass", "numpy", "scipy", "regex", "rapidfuzz", "sacrebleu", "markupsafe", "pyyaml"),
    *("pydantic-core", "jiter", "orjson", "charset-normalizer", "aiohttp", "levenshtein"),
}


@cache
def records_of(module: str) -> list[str]:
    """The files that list the content of the packages behind a top-level module."""
    found = [(each, each.files or ()) for each in _distributions(module)]
    return [str(each.locate_file(f)) for each, files in found for f in files if f.name == "RECORD"]


@cache
def compiled_part(module: str) -> str | None:
    """A package with compiled code, which can open files unseen: the module's, or one it needs."""
    from importlib.metadata import PackageNotFoundError, distribution

    waiting, seen = [each.name for each in _distributions(module)], set(_OPEN_NO_FILES)
    while waiting:
        if (name := re.sub(r"[-_.]+", "-", waiting.pop()).lower()) in seen:
            continue
        seen.add(name)
        try:
            package = distribution(name)
        except PackageNotFoundError:  # it is needed on another platform
            continue
        if re.search(r"\.(?:so|pyd|dylib|dll)\b[.\d]*,", package.read_text("RECORD") or ""):
            return name
        needed = [each for each in package.requires or () if "extra" not in each]
        waiting += [re.split(r"[^\w.-]", each)[0] for each in needed]
    return None


def _distributions(module: str) -> list["Distribution"]:
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        return [distribution(module)]
    except PackageNotFoundError:
        return [distribution(name) for name in _providers().get(module, ())]


@cache
def _providers() -> Mapping[str, list[str]]:
    from importlib.metadata import packages_distributions  # reads every package's list of files

    return packages_distributions()
