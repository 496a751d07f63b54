"""Hypotheses and references that are written differently."""

import json

import pytest

from tests.systems import garbled, sentences

TRUTH = sentences(40, 1)
HEARD = garbled(TRUTH, 0.1, 1)
WARNING = "is cased and punctuated, but its references are lower-cased and unpunctuated"


@pytest.fixture
def lists(write):
    """As Whisper's are, against a corpus's bare transcripts."""
    write("ref", "\n".join(TRUTH))
    for name, style in {"bare": str, "styled": lambda text: f"{text.capitalize()}."}.items():
        hyps = [[{"text": style(t), "score": -at} for at, t in enumerate((x, "no"))] for x in HEARD]
        write(name, "".join(json.dumps({"hyps": own}) + "\n" for own in hyps))


@pytest.mark.parametrize(
    "command",
    [
        "eval {} --ref ref",
        "eval bare new={} --ref ref",
        "info {} --ref ref",
        "tune {} --ref ref -o w",
        "rescore {0} --dev {0} --dev-ref ref --work w",
    ],
)
def test_a_warning_only_where_the_metric_minds(repass, lists, command):
    def said(name, metric):
        return repass(*command.format(name).split(), "--metric", metric).err

    assert WARNING in said("styled", "wer")
    assert "its references are" not in said("bare", "wer")
    assert "its references are" not in said("styled", "wer,normalize=whisper")


def test_bare_references_make_the_metric_wer(repass, lists):
    summary = json.loads(repass("info", "styled", "--ref", "ref", "--json").out)
    assert summary["oracle"]["metric"] == "wer"
