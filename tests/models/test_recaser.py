import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.arrays import offsets_of
from repass.data.files import read_lines
from repass.data.language import Language
from repass.errors import RepassError
from repass.models.choices import Choices, best_options
from repass.models.ngram.estimate import estimate_ngram
from repass.models.recasing.train import train_recaser
from repass.text.recase import Recase

TEXT = """We met Bill in May.
You may pay the bill.
I don't know Bill.
They sold an iPhone to NASA.
He lives in New York with Mr. Stone.
It is a new stone.
She said, "Come here."
"Why?" he asked.
It rained. We left.
Omar left.
THE BILL IS NEW
"""


def train(folder, text):
    (folder / "text").write_text(text, "utf-8")
    train_recaser(folder / "text", output=folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train(tmp_path_factory.mktemp("recaser"), TEXT * 5)


@pytest.fixture(scope="module")
def recase(model):
    return Recase(model)


@pytest.mark.parametrize(
    "line",
    [
        "We met Bill in May. You may pay the bill.",
        "It is a new stone in New York.",
        "iPhone is a new stone to NASA",
        "I don 't know Mr . Stone . I do n't , I ca n't .",
        '" Why ? " he asked . She said , " Come here . "',
        "She said , &quot; Come &amp; pay . &quot; I don &apos;t",
        "See http://bill.example/may or <unk>, e.g. here",
        "We met Omar",
        "3 may pay",
        "\t We  left 😀 北京\u2028",
        "",
    ],
)
def test_case_comes_back(recase, line):
    assert recase([line.lower()]) == [line]


def test_capitals_are_kept_unless_all_are(recase):
    lines = ["we met McCoy in may", "WE MET BILL IN MAY"]
    assert recase(lines) == ["We met McCoy in May", "We met Bill in May"]


def test_tags_and_placeholders_are_not_words_to_recase(recase):
    lines = ["<b>we met bill.</b> we left", "{bill} may pay %s", "WE MET {NAME} IN MAY"]
    expected = ["<b>We met Bill.</b> We left", "{bill} may pay %s", "We met {NAME} in May"]
    assert recase(lines) == expected


def test_turkish(tmp_path):
    (tmp_path / "text").write_text("Biz İzmir ve Isparta için geldik.\n" * 5, "utf-8")
    train_recaser(tmp_path / "text", output=tmp_path / "model", language="tr")
    lines = ["için izmir ve ısparta", "BİZ ISPARTA İÇİN GELDİK"]
    assert Recase(tmp_path / "model")(lines) == ["İçin İzmir ve Isparta", "Biz Isparta için geldik"]


def test_tokenised_and_raw_text_train_the_same_model(tmp_path, model):
    text = TEXT.replace("'t", " &apos;t").replace('"', " &quot; ")
    for mark in ".,?":
        text = text.replace(mark, f" {mark} ")
    assert train(tmp_path, text * 5).read_bytes() == model.read_bytes()


def test_sentence_starts_are_learnt(tmp_path):
    text = "It is approx. ten, or abt. ten.\nNote: It is ten.\nSo it is. It is so. So it is.\n"
    assert Recase(train(tmp_path, text * 9))(["so abt. ten. so: it is"]) == [
        "So abt. ten. So: It is"
    ]


def test_unknown_words_go_by_their_letters_and_their_place(tmp_path):
    rng = random.Random(0)

    def word(ending=""):
        return "".join(rng.choices("abcdefgh", k=6)) + ending

    lines = [f"We like {word('ski').title()}.\nWe like {word('ing')}.\n" for _ in range(60)]
    lines += [f"We flew to {word().title()}.\nWe ate a {word()}.\n" for _ in range(60)]
    expected = ["We like Zozoski.", "We like zozoing.", "We flew to Zozo.", "We ate a zozo."]
    assert Recase(train(tmp_path, "".join(lines)))([x.lower() for x in expected]) == expected


@given(lines=st.lists(st.text() | st.text("ißİǆﬁσςaB .'\"&;n", max_size=12), max_size=4))
def test_only_case_changes_and_batches_do_not_matter(recase, lines):
    recased = recase(lines)
    lower = Language().lower
    assert list(map(lower, recased)) == list(map(lower, lines))
    assert recased == [recase([line])[0] for line in lines]


OPTION = st.tuples(st.lists(st.sampled_from("abcz"), max_size=2), st.floats(-2, 2))
LINE = st.lists(st.lists(OPTION, min_size=1, max_size=3), max_size=4)


@given(lines=st.lists(LINE, max_size=3))
def test_the_search_finds_what_brute_force_does(lines):
    rng = random.Random(0)
    lm = estimate_ngram([" ".join(rng.choices("abc", k=4)) for _ in range(15)], 3)
    slots = [slot for line in lines for slot in line]
    options = [option for slot in slots for option in slot]
    choices = Choices(
        *(offsets_of([len(part) for part in parts]) for parts in (lines, slots)),
        offsets_of([len(words) for words, _ in options]),
        lm.ids([word for words, _ in options for word in words]),
        np.array([bonus for _, bonus in options]),
    )

    def score(path):
        text = " ".join(word for words, _ in path for word in words)
        return lm.score([text]).log_probs[0] + sum(bonus for _, bonus in path)

    best = iter(best_options(lm, choices))
    for line in lines:
        found = score([options[next(best)] for _ in line])
        assert found == pytest.approx(max(map(score, itertools.product(*line))))


@pytest.mark.parametrize("text", ["", "all in lower case\n", "ALL IN UPPER CASE\n"])
def test_text_without_case_is_refused(tmp_path, text):
    with pytest.raises(RepassError, match="no lines in mixed case"):
        train(tmp_path, text)


def test_a_damaged_model_is_refused(model, write):
    whole = model.read_bytes()
    changed = whole.replace(b'"Bill"', b'"Bull"')
    assert changed != whole
    for content in (whole[:-9], changed, whole.replace(b"counts", b"mounts")):
        with pytest.raises(RepassError, match="damaged"):
            Recase(write("damaged", content))


def test_real_text_has_under_half_the_errors_of_the_rule(data, tmp_path):
    lines = read_lines(data / "zhen-smt/train/train.raw.en.gz")[::5]
    references = read_lines(data / "zhen-smt/tune/tune.raw.en.gz")
    lower = [line.lower() for line in references]
    ruled = [line.capitalize().replace(" i ", " I ").replace(" i'", " I'") for line in lower]

    def wrong(output):
        pairs = zip(" ".join(output).split(), " ".join(references).split(), strict=True)
        return sum(a != b for a, b in pairs)

    assert 2 * wrong(Recase(train(tmp_path, "\n".join(lines)))(lower)) < wrong(ruled)
