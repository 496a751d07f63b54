import json
import lzma

import pytest

import repass as api
from repass.errors import RepassError

NAMES = ["b-wer", "u-wer", "term-recall", "term-precision"]


def scores(texts, references, terms, metric="wer"):
    table = api.evaluate(texts, references, metric, terms=terms, samples=10)
    return [round(table["output", name].score, 2) for name in NAMES]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask ada okafor, in BONN!", [0, 0, 100, 100]),
        ("ask ada o car four in bonn", [33.33, 100, 50, 100]),  # insertions are in no term
        ("ask ada okafor lyon bonn", [0, 50, 100, 66.67]),
        ("ask ada okafor in bonn bonn", [33.33, 0, 100, 66.67]),
        ("ask ada uh okafor in bonn", [0, 50, 50, 100]),
        ("", [100, 100, 0, 0]),
    ],
)
def test_counts_worked_out_by_hand(text, expected):
    terms = ["Ada Okafor (sounds like: aida)", "Bonn", "Lyon"]
    assert scores([text], ["Ask Ada Okafor in Bonn."], terms) == expected


def test_terms_are_normalised_as_the_texts_are():
    given = ["we fly a 7 on sunday"], ["We fly A7 on Sunday."], ["A7"]
    assert scores(*given)[2] == 0
    assert scores(*given, "wer,normalize=whisper")[2] == 100


def test_chinese_counts_characters():
    assert scores(["请张卫发言"], ["请张伟发言。"], ["张伟"]) == [50, 0, 0, 0]


def test_a_long_text_scores_as_its_lines_do():
    references = [f"line {n} goes from here to Bonn and then it ends" for n in range(300)]
    texts = [line.replace("Bonn", "born a") if n % 3 else line for n, line in enumerate(references)]
    whole = scores([" ".join(texts)], [" ".join(references)], ["Bonn"])
    assert whole == scores(texts, references, ["Bonn"]) == [66.67, 6.67, 33.33, 100]


def test_eval_takes_a_list_or_each_segments_own(repass, write):
    files = write("out.txt", "to born\nto lyon\n"), "--ref", write("ref.txt", "to bonn\nto lyon\n")
    for terms, recall in [
        (write("t.txt", "Bonn\nLyon\n"), 50),
        (write("t.jsonl", '["Bonn"]\n[]'), 0),
    ]:
        printed = repass("eval", *files, "--metric", "wer", "--terms", terms, "--json").out
        rows = {row["metric"]: row["score"] for row in json.loads(printed)["rows"]}
        assert list(rows) == ["wer", *NAMES] and rows["term-recall"] == recall
    assert "B-WER 50.00" in repass("eval", *files, "--metric", "b-wer,terms=t.txt").out
    with pytest.raises(RepassError, match="needs terms"):
        api.evaluate(["a"], ["a"], "b-wer")


def test_the_published_figures(data):
    def table(name):
        with lzma.open(data / f"asr-librispeech-bias/test.other.{name}.tsv.xz", "rt") as file:
            return {line.split("\t")[0]: line.rstrip("\n").split("\t")[1:] for line in file}

    lists, weak = table("biasing_100"), table("rnnt-baseline")
    strong, _ = api.read(data / "asr-librispeech/test.other.jsonl.gz")
    references = [lists[name][0] for name in strong.ids]
    terms = [json.loads(lists[name][2]) for name in strong.ids]
    assert scores(strong, references, terms)[:2] == [17.11, 1.94]
    assert scores([" ".join(weak[name]) for name in strong.ids], references, terms)[:2] == [
        30.53,
        6.55,
    ]
