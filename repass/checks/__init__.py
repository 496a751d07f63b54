"""Checks of a hypothesis against its source and the other systems, which need no reference."""

from collections.abc import Iterable

from repass.errors import RepassError, suggest

FAILED = "failed"  # the key of a row's details that lists the checks it fails
# Each check, and how grave its failure is. Where every hypothesis fails, the least sum wins.
GRAVITY = {
    "formatting": 1,
    "numbers": 2,
    "urls": 2,
    "garbled": 4,
    "commentary": 8,
    "overlong": 8,
    "cut-off": 10,
    "loop": 10,
    "unrelated": 16,
    "language": 16,
    "copy": 16,
    "placeholders": 24,  # these two can break the program that shows the text
    "tags": 24,
    "refusal": 64,
    "empty": 128,
}


def gravity(failures: Iterable[str]) -> int:
    return sum(GRAVITY[name] for name in failures)


def named_checks(given: object) -> list[str]:
    """From true, false, a list of names, or a text such as "none", "tags,loop" or "no-copy"."""
    if isinstance(given, bool):
        given = "all" if given else "none"
    names = given.replace("+", " ").replace(",", " ").split() if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise RepassError(f"'checks' must be true, false or a list of names, not {given!r}.")
    for name in names:
        if (bare := name.removeprefix("no-")) not in (*GRAVITY, "all", "none"):
            raise RepassError(f"there is no check '{bare}'. {suggest(bare, GRAVITY)}")
    every = "all" in names or any(name.startswith("no-") for name in names)
    return [name for name in GRAVITY if (every or name in names) and f"no-{name}" not in names]
