import pytest

import repass

NAMES = ["Zentrova", "Marguerite Okonkwo", "FlexiCore"]


def corrected(text, terms=NAMES, **options):
    return repass.correct([text], terms=terms, **options)[0]


def test_a_term_in_another_hypothesis_and_one_in_none():
    lists = [
        ["we launched zen trova in may", "we launched zentrova in may"],
        ["please ask margaret o conquo", "please ask margaret okonko"],
    ]
    wanted = ["we launched zentrova in may", "please ask marguerite okonkwo"]
    assert repass.correct(lists, terms=NAMES) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [("We launched Zen Trova in May.", "We launched Zentrova in May.")],
)
def test_what_is_mended(text, wanted):
    assert corrected(text) == wanted
