"""`terms=` takes the same forms in every function."""

import json

import pytest

import repass

SAID = ["We met Zen Trova in Boston today.", "They bought Flexy Core last year."]
MEANT = ["We met Zentrova in Boston today.", "They bought FlexiCore last year."]


@pytest.mark.parametrize("form", ["list", "iterator", "by segment", "file", "file by segment"])
def test_every_form_of_terms(write, form):
    def terms():
        return {
            "list": ["Zentrova", "FlexiCore"],
            "iterator": iter(["Zentrova", "FlexiCore"]),
            "by segment": [["Zentrova"], ["FlexiCore"]],
            "file": write("terms.txt", "Zentrova\nFlexiCore\n"),
            "file by segment": write("terms.jsonl", '["Zentrova"]\n["FlexiCore"]\n'),
        }[form]

    assert repass.correct(SAID, terms=terms()) == MEANT
    systems = {"a": SAID, "b": SAID, "c": MEANT}
    assert repass.combine_systems(systems, terms=terms(), metric="bleu", source=SAID) == MEANT
    result = repass.evaluate(systems, MEANT, "wer", terms=terms())
    assert [result[name, "term-recall"].score for name in "ac"] == [0, 100]


def test_a_list_adds_to_the_terms_that_segments_bring(write):
    segments = [{"hyps": [{"text": SAID[0]}], "terms": ["Zentrova"]}, {"hyps": [{"text": SAID[1]}]}]
    nbest, _ = repass.read(write("a.jsonl", "\n".join(map(json.dumps, segments))))
    assert repass.correct(nbest, terms=["FlexiCore"]) == MEANT
