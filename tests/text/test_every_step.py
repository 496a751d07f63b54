"""What holds for all the steps: protected spans survive, and no script is damaged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repass.data.conversion import convert, merge_subwords
from repass.data.files import read_lines
from repass.data.form import Form
from repass.data.protected import split_protected
from repass.models.punctuation.train import train_punctuation
from repass.models.recasing.train import train_recaser
from repass.plugins.builtin import BUILT_IN
from repass.plugins.options import make
from repass.text.splitting import split_sentences
from repass.text.tokens import Detokenize, Tokenize

SPANS = [
    *["{0}", "{userName}", "{{ User }}", "%s", "%1$d", "%(Name)s", "$1", "${HOME}"],
    *["{n, plural, one {# Tag. 三百} other {don 't, 個}}", "&nbsp;", "&Eacute;", "<BR/>", "[捂脸]"],
    *['<x id="A. 三百，Ｂ" />', "https://Example.org/A_b?c=1&D=2", "Li.Na@Example.org", "@Li_Na"],
]
WORDS = ["the", "The", "ROOM", "don't", "Mr.", "三百", "電腦", "你好", "ǂa", "\ufdd0", "12", "'"]
MARKS = ["", "", ",", ".", "?", "，", "。", '"']
LINES = st.lists(
    st.sampled_from(SPANS) | st.builds(str.__add__, st.sampled_from(WORDS), st.sampled_from(MARKS)),
    max_size=7,
)


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    text = "We met in the Room, Li. Is it so?\n你好，我有三百个电脑。你呢？\n"
    (folder / "text").write_text(text * 20, "utf-8")
    train_recaser(folder / "text", output=folder / "recase")
    train_punctuation(folder / "text", output=folder / "punctuate", epochs=1)
    models = {name: {"model": folder / name} for name in ("recase", "punctuate")}
    made = {name: make("step", name, models.get(name)) for name in BUILT_IN["step"]}
    final_mark = made["final-mark"]
    return made | {
        "final-mark": lambda lines: final_mark(lines, ["好吗？"] * len(lines)),
        "raw marks": make("step", "punctuate", models["punctuate"] | {"mode": "raw"}),
        "characters": make("step", "segment", {"method": "characters"}),
        "penn": make("step", "retokenize", {"convention": "penn"}),
        "split": lambda lines: ["\n".join(split_sentences(line).parts) for line in lines],
        "to tokens": converter(Form("mixed", "attached"), Form("lower", "split")),
        "to text": converter(Form("mixed", "split"), Form("upper", "attached")),
        "to words": converter(Form("mixed", "attached"), Form("lower", "none")),
    }


def converter(have, want):
    return lambda lines: convert(lines, have, want)


def holds_in_order(text, spans):
    for span in spans:
        _, found, text = text.partition(span)
        if not found:
            return False
    return True


@settings(max_examples=150)
@given(words=LINES, tagged=st.booleans())
def test_protected_spans_survive_every_step(steps, words, tagged):
    line, spans = " ".join(words), [word for word in words if word in SPANS]
    if tagged:
        line, spans = f'<G id="1">{line} </G>', ['<G id="1">', *spans, "</G>"]
    for name, step in steps.items():
        (done,) = step([line])
        assert holds_in_order(done, spans), (name, done)


@pytest.mark.parametrize("pair", ["enfr", "enja", "enzh"])
def test_no_step_changes_the_markup_of_real_references(steps, data, pair):
    lines = read_lines(data / f"xml-localisation/{pair}/ref.A.txt.gz")[::10]

    def markup(line):
        return [span for span in split_protected(line)[1::2] if span[0] in "<&"]

    for name, step in steps.items():
        assert list(map(markup, step(lines))) == list(map(markup, lines)), name


SCRIPTS = {
    "en": "rain it's well-known", "de": "Größe Straße ähnlich", "vi": "Vie\u0323\u0302t người",
    "tr": "İzmir'de ışık", "uk": "сім'я ґанок", "el": "καλή μέρα", "he": "שָׁלוֹם צה״ל",
    "fa": "می\u200cروم خانه", "hi": "किताब क्\u200dष", "si": "ශ්\u200dරී ලංකාව", "ta": "தமிழ் நாடு",
    "ko": "오늘 날씨가 3개", "th": "วันนี้ น้ำ", "km": "ភាសា ខ្មែរ", "my": "မြန်မာ စာ", "am": "ሰላም ዓለም",
}  # fmt: skip
FRAMES = [
    "{}",
    "{}",
    "{},",
    "{}?",
    "({})",
    "“{}”",
    '"{}"',
    "«{}»",
    "<b>{}</b>",
    "{} {{n}}",
    "{} 😀",
]


@settings(max_examples=300)
@given(st.sampled_from(list(SCRIPTS)), st.booleans(), st.data())
def test_tokenising_and_detokenising_restores_any_script(code, named, data):
    word = st.sampled_from(SCRIPTS[code].split())
    words = data.draw(st.lists(st.builds(str.format, st.sampled_from(FRAMES), word), max_size=6))
    lines, language = [" ".join(words)], code if named else None
    tokens = Tokenize(language=language, normalize=False)(lines)
    assert Detokenize(language=language)(tokens) == lines
    if "'" not in lines[0]:
        assert all(any(token in word for word in words) for token in tokens[0].split())
        assert {w for w in words if w in SCRIPTS[code].split()} <= set(tokens[0].split())


def test_conversion_goes_by_the_language():
    french = Form("mixed", "attached", language="fr")
    assert convert(["Aujourd'hui."], french, Form("lower", "split")) == ["aujourd' hui ."]
    assert convert(["IŞIK"], Form("upper", language="und"), Form("lower", language="tr")) == [
        "ışık"
    ]
    assert convert(["날씨가 좋다 ."], Form(None, "split"), Form(None, "attached")) == [
        "날씨가 좋다."
    ]


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ("▁un ▁caf <0xC3> <0xA9> ▁noir", "un café noir"),
        ("<0xE5> <0xA5> <0xBD>", "好"),
        ("▁a <0x0A> b <0xE5> ▁c", "a b\ufffd c"),
        ("▁< 0x41 >", "<0x41>"),
    ],
)
def test_byte_pieces_are_decoded(pieces, text):
    assert merge_subwords(pieces, "sentencepiece") == text
