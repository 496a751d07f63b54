"""The pass around any corrector: what wins, what is kept, and what is listed."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import repass as api
from repass.data.nbest import NBest
from repass.data.pieces import Pieces
from tests.systems import sentences


def output(name="test.txt"):
    return Path("w/output", name).read_text().splitlines()


def first_row():
    return json.loads(output("test.jsonl")[0])["hyps"][0]


def record():
    return json.loads(Path("w/results.json").read_text())["passes"][0]["correction"]


@pytest.fixture
def correct(repass):
    def correct(file, *correctors, flags=(), status=0):
        named = [word for each in correctors for word in ("--corrector", each)]
        return repass("correct", file, *named, *flags, "--work", "w", status=status)

    return correct


@pytest.mark.parametrize(("gain", "name"), [(0.1, "Monro"), (0, "Monroe"), (-1, "Monroe")])
def test_a_proposal_wins_by_a_gain_above_zero(gain, name, correct, write, swap):
    correct(write("a.txt", "to  Monroe now\n\nother\n"), swap("Monroe", "Monro", gain))
    assert output() == [f"to  {name} now", "", "other"]


def test_each_change_is_listed_with_its_corrector_and_context(correct, write, swap):
    write("a.txt", "fine\nwe met zen trova in Monroe today\n")
    correct("a.txt", swap("Monroe", "=Monro"), swap("zen trova", "Zentrova"))
    assert [line.split("\t") for line in output("test.changes.tsv")] == [
        ["line", "start", "by", "before", "old", "new", "after"],
        ["2", "", "Swap", "we met zen trova in", "Monroe", "'=Monro", "today"],
        ["2", "", "Swap", "we met", "zen trova", "Zentrova", "in =Monro today"],
    ]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("Hello {name}, welcome", "{name}", "Name"),
        ("Press <b>Save</b> now", "</b>", "."),
        ("See https://example.org/a for it", "/a ", "/b "),
        ("We sold the plant.", "We", "```We"),
        (
            "We sold the old plant in Ohio to a rival last spring.",
            " in Ohio to a rival last spring.",
            " in",
        ),
    ],
)
def test_a_proposal_that_fails_a_check_loses_whatever_its_gain(
    text, old, new, correct, write, swap
):
    correct(write("a.txt", text + "\n"), swap(old, new, 100))
    assert output() == [text]


def test_a_proposal_may_mend_what_the_original_fails(correct, write, swap):
    flags = ["--source", write("s.txt", "Hello {name}, welcome\n")]
    correct(write("a.txt", "Hallo Name, willkommen\n"), swap("Name", "{name}"), flags=flags)
    assert output() == ["Hallo {name}, willkommen"]


def test_a_list_keeps_its_own_hypotheses_and_loses_the_proposals_that_lost(correct, write, swap):
    hyps = [{"text": "a b", "score": -1}, {"text": "a c", "score": -2}]
    write("a.jsonl", json.dumps({"id": "u", "hyps": hyps}))
    correct("a.jsonl", swap("b", "x", -1), swap("b", "c"), flags=["--keep", 5])
    rows = json.loads(output("test.jsonl")[0])["hyps"]
    assert [(row["text"], row["score"]) for row in rows] == [("a c", -2), ("a b", -1)]


def test_a_long_recording_keeps_every_other_words_time(correct, write, swap):
    words = " ".join(sentences(40, 1)).split()
    words[100:102] = words[400:402] = ["zen", "trova"]
    write("a.ctm", "".join(f"r 1 {at}.0 0.5 {word} 0.9\n" for at, word in enumerate(words)))
    correct("a.ctm", swap("zen trova", "Zentrova"), flags=["--from", "ctm"])
    assert len(Path("asked.txt").read_text().split()) > 5, "it was cut"
    row = first_row()
    assert row["text"] == " ".join(words).replace("zen trova", "Zentrova")
    assert row["starts"] == [at for at in range(len(words)) if at not in (101, 401)]
    assert [at for at, length in enumerate(row["durations"]) if length != 0.5] == [100, 399]
    assert [at for at, sure in enumerate(row["confidences"]) if sure != 0.9] == [100, 399]
    assert [change["start"] for change in row["changes"]] == [100, 400]


TEXTS = st.lists(st.sampled_from(["a ", "Bb. ", "c,  ", "中", "。", "\t"]), max_size=300)


@given(st.lists(st.builds(lambda own, n: "".join(own * n), TEXTS, st.integers(1, 40)), min_size=1))
def test_pieces_join_back_byte_for_byte(texts):
    pieces = Pieces.of(nbest := NBest.from_lists([[text] for text in texts]))
    joined = pieces.joined(pieces.nbest)
    assert (joined.texts, joined.ids) == (nbest.texts, nbest.ids)


def test_pieces_end_with_sentences():
    text = " ".join(f"{line.capitalize()}." for line in sentences(30, 1))
    pieces = Pieces.of(NBest.from_lists([[text]])).nbest.texts
    assert len(pieces) > 3 and all(piece.endswith(".") for piece in pieces)


@pytest.fixture(params=["\n", " "], ids=["lines", "one recording"])
def dev(request, write):
    """The engine writes `cot` for `cat`, and is right about `dog`."""
    truth = request.param.join(f"{line} cat dog" for line in sentences(150, 1)) + "\n"
    write("dev.txt", truth.replace("cat", "cot"))
    write("test.txt", "a cot and a dog\n")
    return ["--dev", "dev.txt", "--dev-ref", write("dev.ref", truth), "--metric", "wer"]


def test_a_corrector_that_harms_dev_is_not_even_asked_about_test(dev, correct, swap):
    assert "is not used" in correct("test.txt", swap("dog", "dig"), flags=dev).err
    assert output() == ["a cot and a dog"] and record()["choice"] == "unused"
    asked = Path("asked.txt").read_text().split()
    assert len(asked) == len(set(asked))


def test_a_corrector_that_helps_dev_is_used(dev, correct, swap):
    correct("test.txt", swap("cot", "cat"), flags=dev)
    assert output() == ["a cat and a dog"] and record()["choice"] == "untuned"


def test_tuning_mends_a_corrector_that_is_too_timid(dev, correct, swap):
    correct("test.txt", swap("cot", "cat", -2), flags=dev)
    assert output() == ["a cat and a dog"] and record()["choice"] == "tuned"
    assert record()["options"]["tuned"] < record()["options"]["untuned"]


def test_features_choose_among_the_proposals_of_each_corrector(dev, correct, swap, write):
    write("f.py", "def cats(text):\n    return text.count('cat') + text.count('dog')\n")
    correctors = swap("cot", "cat", -2), swap("dog", "dig", 2)
    correct("test.txt", *correctors, flags=[*dev, "-f", "f.py:cats"])
    assert output() == ["a cat and a dog"]


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ("[]", "for every segment"),
        ("[['text']]", "must give a Proposal"),
        ("[[Proposal('x', float('nan'))]]", "finite numbers"),
        ("[[Proposal('x', 1, rank=3)]]", "rank of a hypothesis"),
        ("1 / 0", "mine.py:4: ZeroDivisionError"),
    ],
)
def test_a_faulty_corrector_is_named(result, cause, correct, write):
    code = "from repass import Proposal\nclass Mine:\n  def propose(self, nbest):\n"
    write("mine.py", f"{code}    return {result}")
    assert cause in correct(write("a.txt", "a\n"), "mine.py:Mine", status=2).err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--llm", "m"], "--llm-url"),
        (["--train-ref", "a.txt"], "need --train"),
        (["-f", "length"], "need --dev"),
    ],
)
def test_flags_that_need_another(flags, cause, correct, write):
    assert cause in correct(write("a.txt", "a\n"), flags=flags, status=2).err


class Cats:
    def propose(self, nbest):
        firsts = (nbest.texts[row] for row in nbest.offsets[:-1])
        return [[api.Proposal(text.replace("cot", "cat"), 1)] for text in firsts]


def test_in_python():
    assert api.correct(["a cot", "a dog"], Cats()) == ["a cat", "a dog"]
    assert api.correct([["a cot", "a cut"]], [Cats()], scores=[[0, -1]]) == ["a cat"]
    dev = ["a baby in a cot"]
    assert api.correct(["a cot"], Cats(), dev=dev, dev_references=dev) == ["a cot"]
    with pytest.raises(api.RepassError, match="unknown corrector"):
        api.correct(["a cot"], ["Zentrova"])
