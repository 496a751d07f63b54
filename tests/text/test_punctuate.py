import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repass.models.punctuation.message import Mark
from repass.models.punctuation.model import PunctuationModel
from repass.models.punctuation.train import train_punctuation
from repass.text.punctuate import Punctuate

FORMS = ["", "，", "。", "？", "！"]
SPANS = [
    "http://example.org/a.b?c=1,2",
    "1,234.5",
    "10:30",
    ":-)",
    "(^.^)",
    "三百五十",
    "3.5万",
    "👩🏽‍🔬",
]


def train(folder, lines):
    (folder / "text").write_text("\n".join(lines))
    train_punctuation(folder / "text", output=folder / "model", epochs=2)
    return folder / "model"


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    rng = random.Random(0)
    slots = [["", "嗯，", "好啊，"], "你他她", ["吃饭", "回家", "上班"], ["了。", "吗？", "啦！"]]
    lines = ["".join(rng.choice(slot) for slot in slots * rng.randint(1, 2)) for _ in range(100)]
    return train(tmp_path_factory.mktemp("chinese"), lines)


@pytest.fixture(scope="module")
def steps(chinese):
    return {mode: Punctuate(chinese, mode) for mode in ("correct", "raw")}


def always(monkeypatch, mark):
    def predict(self, messages, typed, best_f1):
        return [mark] * len(typed)

    monkeypatch.setattr(PunctuationModel, "predict", predict)


def test_raw_prediction_ignores_the_typed_marks(steps):
    lines = ["嗯他回家了你吃饭吗", "嗯。。。他回，家了你吃饭吗!"]
    assert steps["raw"](lines) == ["嗯，他回家了。你吃饭吗？"] * 2
    assert steps["raw"](["嗯 他 回家 了"]) == ["嗯， 他 回家 了。"]


@pytest.mark.parametrize(
    ("line", "corrected"),
    [
        ("嗯他回家了，你吃饭吗", "嗯，他回家了。你吃饭吗？"),
        ("嗯他回家了", "嗯，他回家了"),
        ("嗯,他回家了你吃饭吗", "嗯,他回家了。你吃饭吗?"),
        ("“你吃饭吗” :)", "“你吃饭吗”？ :)"),
        ("你吃饭吗😀", "你吃饭吗？😀"),
        ("嗯……你吃饭吗。。。", "嗯……你吃饭吗。。。"),
    ],
)
def test_correction(steps, line, corrected):
    assert steps["correct"]([line]) == [corrected]


def test_half_width(chinese):
    assert Punctuate(chinese, half_width=True)(["嗯他回家了你吃饭吗"]) == ["嗯,他回家了。你吃饭吗?"]


@pytest.mark.parametrize(("typed", "predicted"), list(product(FORMS, FORMS)))
def test_the_papers_two_rules(steps, monkeypatch, typed, predicted):
    always(monkeypatch, FORMS.index(predicted))
    along = {"": "，。？！", "，": "。？！", "。": "？！"}
    inside = predicted if predicted and predicted in along.get(typed, "") else typed
    end = "？" if predicted == "？" and typed in ("", "，") else typed
    assert steps["correct"]([f"甲{typed}乙{typed}"]) == [f"甲{inside}乙{end}"]


@pytest.mark.parametrize("mode", ["correct", "raw"])
@pytest.mark.parametrize("mark", [Mark.NONE, Mark.QUESTION])
def test_spans_stay_whole_whatever_is_predicted(steps, monkeypatch, mode, mark):
    always(monkeypatch, mark)
    for span in [*SPANS, "1,5", "百分之三点五", "notes.txt", " .5", "Mr. "]:
        assert span in steps[mode]([f"看{span}吧"])[0]


@settings(max_examples=100)
@given(
    line=st.text() | st.lists(st.sampled_from([*'你吃吗嗯a1 “”"…', *FORMS, *SPANS])).map("".join)
)
def test_nothing_but_marks_changes(steps, line):
    unmarked = str.maketrans("", "", "，。？！,.?!．｡")
    assert steps["correct"]([line])[0].translate(unmarked) == line.translate(unmarked)
    raw = steps["raw"]([line])[0]  # a mark that was a token takes its space with it
    assert raw.translate(unmarked).replace(" ", "") == line.translate(unmarked).replace(" ", "")


def test_lines_it_knows_nothing_of_and_lines_in_batches(steps):
    bare = ["", " ", "😀", "？！", "\0\ud800", "not, its script", "Привет мир"]
    lines = [*bare, "你吃饭吗", "嗯他回家了"]
    for step in steps.values():
        assert step(bare) == bare
        assert step([]) == []
        assert step(lines * 200) == [step([line])[0] for line in lines] * 200


@pytest.mark.parametrize("space", ["", " "])
def test_a_spaced_script(tmp_path, space):
    shapes = ["Well, is {} here?", "{} isn't here.", "Yes, {} left. Did you?"]
    lines = [shape.format(name) for shape in shapes for name in ("Ann", "Bo", "Mr. Li", "Zoë")]
    lines.append("Well, is Dr. Wu here?")
    for mark in ",?":
        lines = [line.replace(mark, space + mark) for line in lines]
    lines = [line.replace("here.", f"here{space}.").replace("t.", f"t{space}.") for line in lines]
    model = train(tmp_path, lines[:-1])
    assert Punctuate(model, "raw")(["Well is Dr. Wu here", *lines]) == [lines[-1], *lines]
    assert Punctuate(model)(["Well is Dr. Wu here"]) == [lines[-1]]
