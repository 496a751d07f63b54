import pytest
import sacremoses
from hypothesis import example, given, settings
from hypothesis import strategies as st

from repass.data.files import read_lines
from repass.text import moses
from repass.text.english import Detokenize, Lowercase, Retokenize, Tokenize

LIBRARY = sacremoses.MosesTokenizer()
WORDS = [
    "I",
    "cat",
    "Mr",
    "No",
    "don't",
    "x's",
    "e-mail",
    "A",
    "12",
    "'t",
    "DOTMULTI",
    "é",
    "-",
    "'",
]
MARKS = ["", "", "", "", ",", " ,", ".", " .", "?", "!", "'", '"', "’", " ;", " "]
LINES = st.lists(
    st.builds(str.__add__, st.sampled_from(WORDS), st.sampled_from(MARKS)), max_size=4
).map(" ".join)


@pytest.mark.parametrize(
    ("text", "tokens", "penn"),
    [
        ("I don't, and can't.", "I don 't , and can 't .", "I do n't , and ca n't ."),
        ("WON'T she's?", "WON 'T she 's ?", "WO N'T she 's ?"),
        ('Dr. Wu said, "It is $3.50."', 'Dr. Wu said , " It is $ 3.50 . "', None),
        ("Tea and/or cake (at 10:30)!", "Tea and / or cake ( at 10 : 30 ) !", None),
        ("See http://example.org/a?b=1.", "See http://example.org/a?b=1 .", None),
        ("Ask 小明 :) now 👩🏽‍🔬", "Ask 小明 :) now 👩🏽‍🔬", None),
        ("QzQ ^_^ QzzQ", "QzQ ^_^ QzzQ", None),
        ("Say 안녕!", "Say 안녕 !", None),
        ("", "", None),
    ],
)
def test_there_and_back_in_both_conventions(text, tokens, penn):
    penn = penn or tokens
    assert Tokenize()([text]) == [tokens]
    assert Tokenize(convention="penn")([text]) == [penn]
    assert Retokenize(convention="penn")([tokens, penn]) == [penn, penn]
    assert Retokenize(convention="moses")([tokens, penn]) == [tokens, tokens]
    assert Detokenize()([tokens, penn]) == [text, text]


def test_curly_quotes():
    assert Tokenize()(["“It isn’t”"]) == ['" It isn \'t "']
    curly = Tokenize(normalize=False)(["“It isn’t”"])
    assert curly == ["“ It isn ’ t ”"]
    assert Detokenize()(curly) == ["“It isn’t”"]


def test_moses_escapes():
    assert Retokenize(convention="penn")(["don &apos;t"]) == ["do n&apos;t"]
    assert Detokenize()(["&quot; do n&apos;t &quot; &amp; go"]) == ['"don\'t" & go']


def test_lowercase():
    assert Lowercase()(["ÉCOLE 好 I", ""]) == ["école 好 i", ""]


@settings(max_examples=500)
@given(LINES)
@example("I saw Mr.")
@example("cat, x's.")
def test_the_short_cuts_equal_the_library(line):
    assert moses.tokenize(line) == " ".join(LIBRARY.tokenize(line, escape=False))
    assert moses.normalize(line) == sacremoses.MosesPunctNormalizer().normalize(line)


@given(st.text(st.characters(exclude_categories=["Cc"])) | st.text("Qz :)好a.'"))
def test_any_text_keeps_its_characters(line):
    (tokens,) = Tokenize(normalize=False)([line])
    for done in (tokens, *Detokenize()([tokens])):
        assert "".join(done.split()) == "".join(line.split())


def test_the_look_of_a_real_system(data):
    raw, tokens = (read_lines(data / f"zhen-smt/tune/tune.{n}.gz") for n in ("raw.en", "en"))
    assert Lowercase()(Tokenize()(raw)) == tokens
    back = Detokenize()(Tokenize(convention="penn")(raw))
    assert sum(a == moses.normalize(b) for a, b in zip(back, raw, strict=True)) > 0.99 * len(raw)
