"""What each column of a table holds, judging by its heading."""

import re
from collections.abc import Mapping, Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.numbers import Scale
from repass.errors import RepassError, suggest

FEATURE = "feature:"  # in front of a column of scores whose name would mean something else

# For each role, the headings that may name it, the surest first.
_HEADINGS = {
    "id": (
        r"(?:utt|utterance|seg|segment|sent|sentence)_?(?:id|no|num|number)",
        r"id",
        r"utt|uid|key|(?:sample|example|audio|line|src|source)_?id",
        r"utterance|segment|seg|file|file_?name|audio|audio_?file_?path|wav|path",
    ),
    "text": (
        r"hyp|hypothesis|hypo|(?:hyp|hypothesis|pred)_?text|prediction|pred|candidate",
        r"text|translation|transcript|transcription|output|mt|sentence|words",
        r"target|tgt",
    ),
    "score": (
        r"score",
        r"(?:total|hyp|model)_?score|total|log_?prob(?:ability)?|logp",
        r"cost|total_?cost|nll",
        r"prob|probability|posterior|confidence",
    ),
    "rank": (r"rank|(?:hyp|nbest|n_best|beam)_?(?:rank|id|idx|index|no)|n_?best|k",),
    "system": (r"system|sys|sys_?id|system_?(?:id|name)|engine",),
    "source": (r"source|src|(?:source|src)_?text",),
    "links": (r"links|alignment",),
    "sparse": (r"sparse",),
}
_REFERENCE = r"(?:ref|reference|ground_?truth|gold)(?:_?text|_?[0-9]+)?"
# Where a table has no column for its role, these headings may stand in. A hypothesis's may not.
_STAND_INS = {
    "ref": (r"target|tgt|truth", r"text|translation|transcript|transcription|sentence|words"),
    "source": (r"text|sentence",),
}
# Numbers that are no scores.
_UNSCORED = (
    r"(?:unnamed_)?[0-9]*|index|idx|row|no|speaker|spk|channel|(?:start|end)(?:_?time)?|duration"
    r"|date|time|\w+_id"
)
_SCALES: dict[str, Scale] = {
    r"(?:\w+_)?cost|nll": "cost",
    r"prob|probability|posterior|confidence": "probability",
}


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading[:100].lower()).strip("_")


def _matches(pattern: str, heading: str) -> bool:
    return not heading.startswith(FEATURE) and bool(re.fullmatch(pattern, _plain(heading)))


def role_of(heading: str) -> str | None:
    if _matches(_REFERENCE, heading):
        return "ref"
    return next((r for r, tiers in _HEADINGS.items() if _matches("|".join(tiers), heading)), None)


def is_unscored(heading: str) -> bool:
    return _matches(_UNSCORED, heading) and heading.isascii()


def scale_of(heading: str) -> Scale:
    return next((scale for name, scale in _SCALES.items() if _matches(name, heading)), "log")


def is_header(cells: Sequence[str], given: Mapping[str, str]) -> bool:
    """It has the heading that the user gave for the texts, or two known ones."""
    if "text" in given:
        return _plain(given["text"]) in map(_plain, cells)
    if sum(len(cell) < 30 for cell in cells) < 2:  # as most lines of text show at once
        return False
    roles = set(map(role_of, cells[:200])) - {None}
    return len(roles) + bool(given) > 1 and bool(roles & {"text", "ref", "source"})


def assign_roles(
    header: Sequence[str], given: Mapping[str, str], path: PathLike, line: int
) -> tuple[dict[str, int], list[int]]:
    """Each role's column, and the references' columns. `given` has headings or numbers from 1."""
    roles = {role: _named(header, name, path, line) for role, name in given.items()}
    for role, tiers in _HEADINGS.items():
        for tier in tiers:
            free = [at for at in range(len(header)) if at not in roles.values()]
            if role in roles or not (found := [at for at in free if _matches(tier, header[at])]):
                continue
            if len(found) > 1:
                both = f"'{header[found[0]]}' and '{header[found[1]]}' could both be the {role}."
                raise RepassError(f"{both} Say which, with the option {role}=HEADING.", path, line)
            roles[role] = found[0]
    if "ref" in roles:
        return roles, [roles.pop("ref")]
    free = [at for at in range(len(header)) if at not in roles.values()]
    return roles, [at for at in free if _matches(_REFERENCE, header[at])]


def stand_in(header: Sequence[str], role: str) -> int | None:
    """The column of texts in a table that is given as references or as source."""
    tiers = _STAND_INS[role]
    return next((at for own in tiers for at, h in enumerate(header) if _matches(own, h)), None)


def shared_columns(roles: Mapping[str, int], references: Sequence[int]) -> list[int]:
    """The columns that are the same for all hypotheses of a segment."""
    return [*references, *([roles["source"]] if "source" in roles else [])]


def _named(header: Sequence[str], name: str, path: PathLike, line: int) -> int:
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(header):
        return int(name) - 1
    found = [at for at, heading in enumerate(header) if heading == name]
    found = found or [at for at, heading in enumerate(header) if _plain(heading) == _plain(name)]
    if len(found) != 1:
        raise RepassError(f"no one column is '{name}'. {suggest(name, header)}", path, line)
    return found[0]
