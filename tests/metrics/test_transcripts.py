"""The metrics of whole transcripts: formatting, figures, confidences and speakers."""

import json
import lzma
import random
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import repass as api
from repass.data.language import Language
from repass.data.nbest import NBest
from repass.metrics.formatted import formatted_tokens
from repass.metrics.resolve import make_metric

SCLITE = shutil.which("sclite") or shutil.which("sclite", path="/usr/lib/sctk/bin")


def counted(spec, text, *references, **details):
    nbest = replace(NBest.from_lists([[text]]), details=[details])
    return make_metric(spec).counts(nbest, [references])[0].tolist()


@pytest.mark.parametrize(
    ("text", "language", "tokens"),
    [
        ("Um, we th- paid $3.50, uh. OK?", "en", "we paid $3.50 , OK ?"),
        ("Yes! So… the U.S., <laugh>. [noise] no;", None, "Yes So the U.S , no"),
        ("split , as Moses does .", "en", "split , as Moses does ."),
        ("um acht, Ein- und Ausgang.", "de", "um acht , Ein- und Ausgang ."),
        ("好，我们走！对吗？", "zh", "好 ， 我 们 走 对 吗 ？"),
        ("हम गए।", "hi", "हम गए ।"),
    ],
)
def test_formatted_tokens(text, language, tokens):
    assert formatted_tokens(text, Language.of(language)) == tokens.split()


def test_case_marks_and_numbers_count_and_fillers_only_if_asked():
    text, reference = "we sold three, pumps", "Uh, We sold 3 pumps."
    assert counted("formatted", text, reference) == [4, 5]
    assert counted("formatted,fillers=true", text, reference) == [6, 7]


def test_a_mark_is_right_in_its_place_whatever_the_word_before_it():
    reference = "Well, we sold pumps. Did you? Good."
    assert counted("punctuation", "well, we, sold bumps. did you. good", reference) == [2, 4, 4]
    assert counted("punctuation", "a. b", "a, b", "a. b") == [1, 1, 1]
    assert make_metric("punctuation").score(np.array([2, 3, 5])) == 50


def test_figures_are_counted_as_bags():
    reference = "In 2020, just 1 plant made 15%, and 15% is $3 million."
    assert counted("figures", "fifteen percent in twenty twenty is 3 million", reference) == [2, 4]
    assert counted("figures,language=de", "3,5 oder 7", "3,5 von 1 oder 8") == [1, 2]


def test_the_published_scores_of_a_recogniser_on_whole_calls(data):
    def calls(system):
        for file in sorted((data / "asr-earnings21-calls/test" / system).iterdir()):
            rows = [
                line.split("|") for line in lzma.decompress(file.read_bytes()).decode().splitlines()
            ]
            yield " ".join(row[0] + row[4] for row in rows[1:] if row[0])

    metrics = ["formatted", "formatted,fillers=true"]
    table = api.evaluate([*calls("speechmatics")], [*calls("ref")], metrics, samples=10)
    assert [round(row.score, 2) for row in table] == [26.47, 30.11]


@pytest.mark.skipif(not SCLITE, reason="NIST's sclite is not installed")
@pytest.mark.parametrize(("errors", "vocabulary", "stretch"), [(0.2, 50, 40), (0.5, 4, 1000)])
def test_nce_is_sclites(repass, write, monkeypatch, errors, vocabulary, stretch):
    monkeypatch.setattr("repass.metrics.nce._STRETCH", stretch)
    rng, stm, ctm = random.Random(0), [], []
    for call, size in enumerate([1, 10, 150, 300]):
        said = [f"w{rng.randrange(vocabulary)}" for _ in range(size)]
        stm.append(f"c{call} A s 0 3000 {' '.join(said)}\n")
        for at, word in enumerate(said):
            wrong = [f"w{rng.randrange(vocabulary)}" for _ in range(rng.randrange(3))]
            heard, mode = (wrong, 0.3) if rng.random() < errors else ([word.upper()], 1)
            for n, own in enumerate(heard):
                ctm.append(f"c{call} A {at + n / 2} 0.4 {own} {rng.triangular(0, 1, mode):.2f}\n")
    files = "-r", write("ref.stm", "".join(stm)), "stm", "-h", write("a.ctm", "".join(ctm)), "ctm"
    report = subprocess.check_output([SCLITE, *files, "-o", "sum", "stdout"], text=True)
    expected = float(re.search(r"Sum/Avg.*\| *(\S+) *\|", report)[1])
    ours = repass("eval", "a.ctm", "--ref", "ref.stm", "--metric", "nce", "--json").out
    assert json.loads(ours)["score"] / 100 == pytest.approx(expected, abs=0.0006)


def test_a_confidence_is_of_the_word_and_not_of_its_form(caplog):
    sure = {"confidences": [0.5, 0.25, None, 0.75]}
    assert counted("nce", "Yes, “colour” a pen.", "yes color a pen", **sure)[:2] == [2, 3]
    normalized = counted("nce,normalize=whisper", "Yes, colour a hen", "yes color a pen", **sure)
    assert normalized == [2, 3, -5]
    assert counted("nce", "a", "a") == [0, 0, 0] and "no word confidences" in caplog.text


@pytest.fixture
def two_systems(write):
    """The same words, of which `good` knows the wrong one and the speakers."""
    write("ref.stm", "c A ann 0 2 Hello there.\nc A bob 2 3 Hi Ann.\nc A ann 3 4 Sit.\n")
    given = {"bad": ("xxxxx", [0.8] * 5), "good": ("yyxxy", [0.99, 0.99, 0.99, 0.01, 0.99])}
    for name, (speakers, sure) in given.items():
        row = {"text": "hello there hi an sit", "speakers": [*speakers], "confidences": sure}
        write(f"{name}.jsonl", json.dumps({"id": "c", "hyps": [row]}) + "\n")


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("nce", [0, 97.99]), ("cpwer,normalize=basic", [80, 20])],
)
def test_each_system_is_scored_by_its_own_details(repass, write, two_systems, metric, expected):
    if metric.startswith("cpwer"):
        pytest.importorskip("meeteval")
    files = "bad.jsonl", "good.jsonl"
    table = json.loads(repass("eval", *files, "--ref", "ref.stm", "--metric", metric, "--json").out)
    assert [row["score"] for row in table["rows"]] == pytest.approx(expected, abs=0.01)

    pipeline = f'metric = "{metric}"\n[sets]\ntest = {{ systems = {list(files)}, ref = "ref.stm" }}'
    file = write("p.toml", pipeline + '\n[[passes]]\nuse = "select"\n')
    repass("run", file, "--work", "w")
    results = json.loads((file.parent / "w/results.json").read_text())["sets"]["test"]
    assert list(results["systems"].values()) == pytest.approx(expected, abs=0.01)
    assert results["first_pass"] == pytest.approx(expected[1], abs=0.01)


def test_python_scores_each_system_by_its_own_confidences(two_systems, tmp_path):
    systems = {name: api.read(tmp_path / f"{name}.jsonl")[0] for name in ("bad", "good")}
    table = api.evaluate(systems, ["Hello there. Hi Ann. Sit."], "nce")
    assert [row.score for row in table] == pytest.approx([0, 97.99], abs=0.01)
