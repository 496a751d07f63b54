from dataclasses import replace

import pytest

from repass.data.nbest import NBest
from repass.metrics.groups import Groups, describe_units, groups_of


def units(ids=None, **keys):
    """Of 48 segments; each key gives its value for a position."""
    nbest = NBest.from_lists([["a"]] * 48)
    context = [{key: value(at) for key, value in keys.items()} for at in range(48)]
    nbest = replace(nbest, ids=list(map(ids or str, range(48))), context=context if keys else None)
    return describe_units(groups_of(nbest), 48)


def test_the_widest_unit_with_enough_groups_is_chosen():
    assert units(speaker=lambda n: n // 6, dialogue=lambda n: n // 2) == "8 speakers"
    assert units(speaker=lambda n: n // 24, dialogue=lambda n: n // 2) == "24 dialogues"
    assert units(Doc_ID=lambda n: [n // 4]) == "12 documents"
    assert units(domain=lambda n: n // 4, recording=str) == "48 segments"


def test_too_few_groups_fall_back_and_say_so():
    assert units(speaker=lambda n: n % 3) == "48 segments (too few groups: 3 speakers)"


def test_segments_without_a_label_stand_alone():
    assert units(speaker=lambda n: "x" if n < 40 else None) == "9 speakers"
    assert Groups.from_values("x", [1, None, "1", "", 0, float("nan"), float("nan")]).count == 6


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (lambda n: f"call{n // 4}-{n % 4:04}", "12 id prefixes"),
        (lambda n: f"sw{n // 6}-A_{n * 100:06}-{n * 100 + 90:06}", "8 id prefixes"),
        (lambda n: f"utt-{n}", "48 segments"),
        (lambda n: f"call{n // 4}-{n}" if n else "odd", "48 segments"),
    ],
)
def test_ids_give_groups_only_if_all_are_numbered(ids, expected):
    assert units(ids) == expected


def test_a_part_is_numbered_anew():
    assert Groups.from_values("x", "aabbcc").take([0, 4, 5]).labels.tolist() == [0, 1, 1]
