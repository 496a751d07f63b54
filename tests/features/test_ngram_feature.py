import logging
import math
import shutil
import subprocess
import sys

import pytest

from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.ngram import Ngram
from repass.features.oov import report_oov
from repass.features.rates import Figures
from repass.models.ngram.train import train_ngram

LN10 = math.log(10)
KENLM_START = b"mmap lm http://kheafield.com/code format version 5\n\0"
ARPA = """\\data\\
ngram 1=7
ngram 2=2

\\1-grams:
-3\t<unk>
-99\t<s>\t-0.25
-0.75\t</s>
-1\ti
-1.25\tlike
-1.5\tit
-2\tit.

\\2-grams:
-0.5\t<s> i
-0.125\tit. </s>

\\end\\
"""


def score(feature, *texts):
    return feature.score(NBest.from_lists([texts]).in_form(feature.needs.form))


def log10s(feature, *texts):
    return (score(feature, *texts)["ngram"] / LN10).tolist()


@pytest.fixture
def arpa(write):
    return write("lower.arpa", ARPA)


def test_an_empty_hypothesis_has_a_finite_score(arpa):
    feature = Ngram(arpa)
    columns = score(feature, "", "a b")
    assert list(columns) == ["ngram", "oov"]
    assert columns["ngram"] / LN10 == pytest.approx([-1, -7])
    assert columns["oov"].tolist() == [0, 2]
    score(feature, "")
    assert feature.figures == {"oov_rate": 0}


def test_scores_are_natural_logs(arpa):
    assert score(Ngram(arpa), "")["ngram"] == pytest.approx([-2.3026], abs=1e-4)  # one in ten


def test_each_marker_is_added_once_and_the_words_are_summed(arpa):
    texts = ["", "I", "I like it", "I like it.", "<s> I like it </s>"]
    assert log10s(Ngram(arpa), *texts) == pytest.approx([-1, -1.25, -4, -3.875, -4])


def report(feature):
    figures = Figures()
    figures.add(feature.figures, 1)
    figures.report()


def test_upper_case_hypotheses_take_the_case_of_the_model(arpa, caplog):
    caplog.set_level(logging.INFO, "repass")
    feature = Ngram(arpa)
    assert log10s(feature, "I LIKE IT") == pytest.approx([-4])
    assert not caplog.records  # not until the figures of a whole set are in
    report(feature)
    assert [record.levelname for record in caplog.records] == ["INFO"]
    assert "lower.arpa: 0.0% of the words" in caplog.text


@pytest.mark.parametrize(
    ("case", "unknown"), [("keep", [3, 0]), ("upper", [3, 3]), ("lower", [0, 0])]
)
def test_case_can_be_chosen_and_a_mismatch_is_warned_of(arpa, caplog, case, unknown):
    feature = Ngram(arpa, case=case)
    assert score(feature, "I LIKE IT", "i like it")["oov"].tolist() == unknown
    assert feature.figures == {"oov_rate": sum(unknown) / 6}
    report(feature)
    assert ("agree in language, case" in caplog.text) == any(unknown)


def test_a_subword_model_given_whole_words_is_warned_of(write, tmp_path, caplog):
    train_ngram(write("text", "un@@ like@@ ly ca@@ ts\n"), output=tmp_path / "x.lm")
    feature = Ngram(tmp_path / "x.lm")
    assert score(feature, "un@@ like@@ ly")["oov"].tolist() == [0]
    assert score(feature, "unlikely cats")["oov"].tolist() == [2]
    report(feature)
    assert "100.0%" in caplog.text


def test_a_seven_gram_uses_its_whole_history(write):
    lines = ["\\data\\", "ngram 1=4", *(f"ngram {n}=1" for n in range(2, 8)), "\\1-grams:"]
    lines += ["-9\t<unk>", "-99\t<s>", "-1\t</s>", "-2\ta"]
    for n in range(2, 8):
        lines += [f"\\{n}-grams:", f"-0.{n}\t<s>{' a' * (n - 1)}"]
    feature = Ngram(write("seven.arpa", "\n".join([*lines, "\\end\\"])))
    assert log10s(feature, "a a a a a a", "a a a a a a a") == pytest.approx([-3.7, -5.7])


@pytest.mark.skipif(not shutil.which("build_binary"), reason="build_binary is not installed")
@pytest.mark.parametrize("options", [["probing"], ["trie"], ["-v", "probing"]])
def test_a_kenlm_binary_scores_as_its_arpa(arpa, tmp_path, options):
    pytest.importorskip("kenlm")
    subprocess.run(
        ["build_binary", *options, arpa, tmp_path / "x"], check=True, capture_output=True
    )
    binary, texts = Ngram(tmp_path / "x"), ["", "i like it.", "i x <unk> it", "i\u00a0like"]
    assert binary.needs.form.case == (None if "-v" in options else "lower")
    for name, column in score(Ngram(arpa), *texts).items():
        assert score(binary, *texts)[name] == pytest.approx(column)


def test_a_kenlm_binary_without_the_module_names_the_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    with pytest.raises(RepassError, match=r"pip install 'repass\[kenlm\]'"):
        Ngram(write("x.bin", KENLM_START))


def test_a_damaged_kenlm_binary_is_refused(write):
    pytest.importorskip("kenlm")
    with pytest.raises(RepassError, match=r"x\.bin: KenLM cannot open it"):
        Ngram(write("x.bin", KENLM_START + bytes(200)))


def test_what_is_not_a_model_is_refused(write, tmp_path):
    for path, message in [
        (write("text", "plain words\n"), "repass train ngram"),
        (tmp_path / "absent", "no such file"),
        (tmp_path, "folder"),
    ]:
        with pytest.raises(RepassError, match=message):
            Ngram(path)


def test_only_a_high_oov_rate_is_a_warning(caplog):
    assert report_oov("lm", 3, 100) == 0.03
    assert not caplog.text
    assert report_oov("lm", 30, 100) == 0.3
    assert "lm: 30.0%" in caplog.text
