from functools import cache

import pytest
import sacremoses
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from sacremoses import NonbreakingPrefixes

from repass.data.files import read_lines
from repass.text.tokens import Detokenize, Lowercase, Retokenize, Tokenize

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


@cache
def library(code):
    normalizer = sacremoses.MosesPunctNormalizer(code)
    tokenizer = sacremoses.MosesTokenizer(code)
    return lambda line: " ".join(tokenizer.tokenize(normalizer.normalize(line), escape=False))


@settings(max_examples=600)
@given(LINES, st.sampled_from(sorted(set(NonbreakingPrefixes().available_langs.values()))))
@example("I saw Mr.", "en")
@example("cat, x's.", "en")
@example("cat, x's.", "fr")
@example("I saw Dr.", "de")
def test_tokenize_equals_the_library_in_every_language_that_it_knows(line, code):
    assume(code != "yue")  # which is a kind of Chinese here
    assert Tokenize(language=code)([line]) == [library(code)(line)]


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("fr", "L'eau d'ici, c'est 5 € ?", "L' eau d' ici , c' est 5 € ?"),
        ("fr", "Il dit : « oui » !", "Il dit : « oui » !"),
        (None, "C'est l'été, Mr. O'Neil.", "C' est l' été , Mr. O 'Neil ."),
        ("de", "Am 3. Mai geht's »los«.", "Am 3. Mai geht ' s » los « ."),
        ("de", "„Ja“, sagt er. „Gut.“", "„ Ja “ , sagt er . „ Gut . “"),
        ("cs", "Ano.“ O 5 % v 1995–2005.", "Ano . “ O 5 % v 1995 – 2005 ."),
        (None, "<a>my__id</a><a>b</a>", "<a> my _ _ id </a><a> b </a>"),
        ("sv", "”Hej”, sa hon. ”Kom.”", "” Hej ” , sa hon . ” Kom . ”"),
        ("es", "¿Qué? ¡«Nada»!", "¿ Qué ? ¡ « Nada » !"),
        ("ca", "L'illa col·labora.", "L ' illa col·labora ."),
        ("tr", "İzmir'de Ali’nin evi.", "İzmir'de Ali’nin evi ."),
        ("sw", "Ng'ombe na Mr. Juma.", "Ng'ombe na Mr . Juma ."),
        (None, "Сім'я, п’ять «так».", "Сім'я , п’ять « так » ."),
        (None, "오늘 3개가 정말 좋다.", "오늘 3개가 정말 좋다 ."),
        (None, "यह मेरी किताब है।", "यह मेरी किताब है ।"),
        (None, "كيف حالك، صديقي؟", "كيف حالك ، صديقي ؟"),
        (None, "ශ්\u200dරී ලංකාව", "ශ්\u200dරී ලංකාව"),
        (None, "می\u200cروم", "می\u200cروم"),
        (None, "cafe\u0301s, Vie\u0323\u0302t", "cafe\u0301s , Vie\u0323\u0302t"),
        (None, "วันนี้ อากาศดี", "วันนี้ อากาศดี"),
        (None, "他说：“好。”再见！", "他说 ： “ 好 。 ” 再见 ！"),
        (None, "「<b>保存</b>」を押す。", "「 <b> 保存 </b> 」 を押す 。"),
        (None, "“Hello,” she said. “Come in.”", "“ Hello , ” she said . “ Come in . ”"),
        (None, 'a 27" monitor and a lamp', 'a 27 " monitor and a lamp'),
        (None, 'a 27" or 32" screen', 'a 27 " or 32 " screen'),
        (None, 'In 2020 "the best" won', 'In 2020 " the best " won'),
        (None, 'He said "room 101" twice', 'He said " room 101 " twice'),
        (None, "the boys' room, 'a nice one' too", "the boys ' room , ' a nice one ' too"),
        (None, 'so it ends."', 'so it ends . "'),
        (None, "Hi <b>{name}</b>, %s's in.", "Hi <b> {name} </b> , %s 's in ."),
    ],
)
def test_there_and_back_in_any_language(language, text, tokens):
    assert Tokenize(language=language, normalize=False)([text]) == [tokens]
    assert Detokenize(language=language)([tokens]) == [text]


def test_a_space_in_a_number_does_not_become_a_decimal_mark():
    assert Tokenize(language="fr")(["1\u00a0000 km"]) == ["1 000 km"]
    assert Detokenize()(["1\u00a0000 km ."]) == ["1\u00a0000 km."]


def test_what_another_tokeniser_cut_is_joined():
    assert Detokenize()(["a well @-@ known { name } in my _ file"]) == [
        "a well-known {name} in my_file"
    ]


def test_the_whole_text_tells_escapes_from_entities():
    lines = ["salt &amp; pepper"]
    assert Detokenize()(lines) == ["salt & pepper"]
    xml = [*lines, "<b> a </b>", "x &lt;y&gt; <br/>"]
    assert Detokenize()(xml) == [*lines, "<b>a</b>", "x &lt;y&gt; <br/>"]


def test_turkish_case():
    assert Lowercase(language="tr")(["IŞIK İzmir"]) == ["ışık izmir"]
    assert Lowercase()(["IT İzmir"]) == ["it izmir"]


@given(st.text(st.characters(exclude_categories=["Cc"])) | st.text("Qz :)好a.'"))
def test_any_text_keeps_its_characters(line):
    (tokens,) = Tokenize(normalize=False)([line])
    for done in (tokens, *Detokenize()([tokens])):
        assert "".join(done.split()) == "".join(line.split())


def test_the_tokens_of_a_real_system(data):
    raw, tokens = (read_lines(data / f"zhen-smt/tune/tune.{n}.gz") for n in ("raw.en", "en"))
    assert Lowercase()(Tokenize()(raw)) == tokens
    moses = sacremoses.MosesDetokenizer()
    pairs = zip(Detokenize()(tokens), tokens, strict=True)
    assert sum(ours == moses.detokenize(line.split()) for ours, line in pairs) > 0.99 * len(raw)
    normalize = sacremoses.MosesPunctNormalizer().normalize
    back = Detokenize()(Tokenize(convention="penn")(raw))
    assert sum(a == normalize(b) for a, b in zip(back, raw, strict=True)) > 0.99 * len(raw)
