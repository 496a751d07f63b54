"""`repass.human_scores`: people's scores, to give where references go."""

import math
import os
from collections.abc import Iterable, Mapping

from repass.api.evaluating import Systems, as_systems, by_name
from repass.api.inputs import Texts, as_number, as_references, described, listed
from repass.data.files import PathLike
from repass.data.judged import judged
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.score_tables import Table, read_table
from repass.errors import RepassError


def human_scores(
    scores: PathLike | Mapping[str, Iterable[float | None]],
    systems: Systems | NBest,
    references: Texts | None = None,
) -> References:
    """The systems' scored lines, which stand for references with the metric "human".

    `scores` is a table's file, or for each system a score for every segment, with None or NaN
    where it has none. With `references`, other metrics can be given too.
    """
    several = by_name(systems)
    lists = as_systems({"": systems} if several is None else several, "systems")
    segments = len(next(iter(lists.values())))
    if isinstance(scores, str | os.PathLike):
        table = read_table(scores)
    elif (columns := by_name(scores)) is None:
        raise RepassError(f"scores must be a file, or a dict by system, not {described(scores)}.")
    else:
        lines = {str(n): _by_line(own, f"scores[{n!r}]", segments) for n, own in columns.items()}
        table = Table("scores", lines)
    texts = None if references is None else as_references(references, segments, "the systems")
    return judged(lists, [table], texts)


def _by_line(given: object, what: str, segments: int) -> dict[int, float]:
    if len(values := listed(given, what, "a list of numbers")) != segments:
        cause = f"{what} has {len(values)} entries for {segments} segments."
        raise RepassError(f"{cause} Give None where a line has no score.")
    numbers = {}
    for at, value in enumerate(values):
        if (number := math.nan if value is None else as_number(value)) is None or math.isinf(
            number
        ):
            raise RepassError(f"{what}[{at}] must be a number or None, not {described(value)}.")
        numbers[at + 1] = number
    return {line: number for line, number in numbers.items() if not math.isnan(number)}
