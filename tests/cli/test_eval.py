import json
import os

import pytest
from sacrebleu.metrics import BLEU
from sacrebleu.significance import PairedTest

from tests.systems import garbled, sentences

TRUTH = sentences(60, 0)
SYSTEMS = {"a": garbled(TRUTH, 0.3, 1), "b": garbled(TRUTH, 0.1, 2), "c": garbled(TRUTH, 0.3, 4)}
IDS = [f"u{n}" for n in range(60)]


def keyed(lines):
    return [f"{name} {line}" for name, line in zip(IDS, lines, strict=True)]


@pytest.fixture
def evaluate(repass, write):
    for name, lines in (SYSTEMS | {"ref": TRUTH}).items():
        write(f"{name}.txt", "\n".join(lines) + "\n")
        write(f"{name}.ark", "\n".join(keyed(lines)[:: -1 if name == "b" else 1]) + "\n")
    return lambda line: json.loads(repass("eval", *line.split(), "--json").out)


def test_one_file_keeps_its_line_and_its_keys(evaluate, repass):
    found = evaluate("a.txt --ref ref.txt --metric bleu")
    assert list(found) == ["metric", "score", "signature"]
    line = repass("eval", "a.txt", "--ref", "ref.txt", "--metric", "bleu").out
    assert line == f"BLEU {found['score']:.2f}  {found['signature']}\n"


def test_scores_intervals_and_p_values_agree_with_sacrebleu(evaluate):
    rows = evaluate("a.txt b.txt c.txt --ref ref.txt --metric bleu --samples 3000")["rows"]
    booted, shuffled = (
        PairedTest(list(SYSTEMS.items()), {"BLEU": BLEU()}, [TRUTH], kind, 3000)()[1]["BLEU"]
        for kind in ("bs", "ar")
    )
    assert [row["system"] for row in rows] == ["a", "b", "c"]
    for row, peer in zip(rows, booted, strict=True):
        assert row["score"] == pytest.approx(peer.score)
        assert (row["high"] - row["low"]) / 2 == pytest.approx(peer.ci, rel=0.1)
    assert rows[0]["gain"] is None
    assert rows[1]["p_holm"] == 2 * rows[1]["p_value"] < 0.01
    assert 0.05 < rows[2]["p_value"] == pytest.approx(shuffled[2].p_value, abs=0.04)


def test_systems_join_by_id_and_any_may_be_the_baseline(evaluate):
    plain = evaluate("a.txt b.txt --ref ref.txt --metric wer --baseline b.txt")
    by_id = evaluate("a=a.ark b=b.ark --ref ref.ark --metric wer --baseline b")
    for key in ("system", "score", "gain"):  # the intervals depend on the order of the segments
        assert [row[key] for row in by_id["rows"]] == [row[key] for row in plain["rows"]]
    a, b = plain["rows"]
    assert a["gain"] == pytest.approx(b["score"] - a["score"]) and a["gain"] < 0


def test_references_may_come_through_a_pipe(evaluate):
    reading, writing = os.pipe()
    os.write(writing, "\n".join(TRUTH).encode())
    os.close(writing)
    piped = evaluate(f"a.txt b.txt --ref /dev/fd/{reading} --metric wer")
    os.close(reading)
    assert piped == evaluate("a.txt b.txt --ref ref.txt --metric wer")


def test_several_metrics(evaluate, repass):
    line = (
        "a.txt b.txt --ref ref.txt --metric bleu --metric wer --metric bleu,order=2 --tokenize zh"
    )
    rows = evaluate(line)["rows"]
    assert [row["metric"] for row in rows[::2]] == ["bleu", "wer", "bleu#2"]
    assert "tok:zh" in rows[0]["signature"]
    outcome = repass("eval", *line.split())
    assert outcome.err == ""
    assert outcome.out.split()[:7] == ["system", "BLEU", "gain", "p", "WER", "gain", "p"]


@pytest.mark.parametrize(
    ("suffix", "labels"),
    [
        ("ark", [f"u{n} s{n // 6}" for n in reversed(range(70))]),
        ("ark", [f"u{n} call{n // 6} {n}.0 {n}.9" for n in range(60)]),
        ("ark", [f"news\tdoc {n // 6}" for n in range(60)]),
        ("txt", [f"u{n} s{n // 6}" for n in range(60)]),
        ("txt", [f"{n}\tnews\t{n // 6}" for n in range(60)]),
        ("txt", [f"news doc{n // 6}" for n in range(60)]),
    ],
)
def test_a_file_of_labels(evaluate, write, suffix, labels):
    write("labels", "\n".join(labels) + "\n")
    line = f"a.{suffix} b.{suffix} --ref ref.{suffix} --metric wer"
    grouped, apart = evaluate(f"{line} --by labels"), evaluate(line)
    assert (grouped["resampled"], apart["resampled"]) == ("10 groups", "60 segments")
    assert grouped["rows"][1]["gain"] == apart["rows"][1]["gain"]
    assert grouped["rows"][1]["gain_low"] != apart["rows"][1]["gain_low"]


def pooled(order):
    segments = [
        {"id": name, "ref": TRUTH[n], "speaker": n // 5, "genre": n % 3}
        | {"hyps": [{"system": system, "text": SYSTEMS[system][n]} for system in order(n)]}
        for n, name in enumerate(IDS)
    ]
    return "".join(json.dumps(segment) + "\n" for segment in segments)


def test_a_file_of_several_systems(evaluate, repass, write):
    write("all", pooled(lambda n: "abc"))
    found = evaluate("all --metric wer --by segment")
    assert found == evaluate("a.txt b.txt c.txt --ref ref.txt --metric wer")
    assert found["score"] == evaluate("a.txt --ref ref.txt --metric wer")["score"]
    assert evaluate("all --metric wer")["resampled"] == "12 speakers"
    few = repass("eval", "all", "--metric", "wer", "--by", "genre")
    assert "Only 3 different labels" in few.err and "too few groups: 3 genres" in few.out


def test_a_reranked_list_of_several_systems_is_one_system(evaluate, write):
    write("all", pooled(lambda n: "abc" if n % 2 else "bac"))
    write("chosen", "\n".join(SYSTEMS["ba"[n % 2]][n] for n in range(60)))
    assert evaluate("all --metric wer") == evaluate("chosen --ref ref.txt --metric wer")


@pytest.mark.parametrize(
    ("format", "shown"),
    [("text", r"a|<b>_%\x1b"), ("markdown", r"a\|\<b\>\_%\\x1b"), ("latex", r"{}\_\%\textb")],
)
def test_a_files_name_shows_as_text(evaluate, repass, write, format, shown):
    write("a|<b>_%\x1b", "\n".join(TRUTH))
    arguments = "a|<b>_%\x1b", "b.txt", "--ref", "ref.txt", "--metric", "wer", "--to", format
    assert shown in repass("eval", *arguments).out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.txt short --ref ref.txt", "cut off"),
        ("a.txt b.txt", "Give them with --ref"),
        ("x=a.txt x=b.txt --ref ref.txt", "two systems are called 'x'"),
        ("a.txt b.txt --ref ref.txt --baseline z", "Choose from: a, b"),
        ("a.txt b.txt --ref ref.txt --by speaker", "cannot resample by 'speaker'"),
        ("a.txt b.txt --ref ref.txt --by short", "2 lines, but there are 60"),
        ("a.ark b.ark --ref ref.ark --by short", "no label for 58 of the ids"),
        ("a.txt b.txt --ref ref.txt --samples 0", "1 or more samples"),
        ("- - --ref ref.txt", "only one file"),
        ("all other", "its references are not those of all"),
    ],
)
def test_bad_input(evaluate, repass, write, line, message):
    write("short", "u0 a\nu1 b\n" if "--by" in line else "a\nb\n")
    write("all", pooled(lambda n: "a"))
    write("other", pooled(lambda n: "a").replace('"ref": "', '"ref": "x ', 1))
    assert message in repass("eval", *line.split(), "--metric", "wer", status=2).err
