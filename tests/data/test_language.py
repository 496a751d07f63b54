import pickle

import pytest

from repass.data.form import Form
from repass.data.language import Language, detect_language, split_unspaced
from repass.data.nbest import NBest
from repass.errors import RepassError

ENGLISH, CHINESE = "The train leaves at noon.", "火车中午出发。"


@pytest.mark.parametrize(
    ("code", "standard", "spaced", "tokenizer"),
    [
        ("EN", "en", True, "13a"),
        ("deu", "de", True, "13a"),
        ("pt_BR", "pt-BR", True, "13a"),
        ("zh-TW", "zh-TW", False, "zh"),
        ("zho_Hans", "zh-Hans", False, "zh"),
        ("cmn", "zh", False, "zh"),
        ("yue", "yue", False, "zh"),
        ("zh-Latn", "zh-Latn", True, "13a"),
        ("jpn", "ja", False, "ja-mecab"),
        ("ko", "ko", True, "ko-mecab"),
        ("km", "km", False, "char"),
        ("xx", "xx", True, "13a"),
        (None, "und", True, "13a"),
    ],
)
def test_codes(code, standard, spaced, tokenizer):
    language = Language.of(code)
    assert (language.code, language.spaced, language.bleu_tokenizer) == (
        standard,
        spaced,
        tokenizer,
    )
    assert Language.of(language.code) == language


@pytest.mark.parametrize("code", ["english", "", "e", "12", "en de", "x-foo", "jp", "中文", 3])
def test_what_is_no_code_is_refused(code):
    with pytest.raises(RepassError, match="is not a language code"):
        Language.of(code)


@pytest.mark.parametrize(
    ("texts", "code"),
    [
        ([], "und"),
        (["", "12"], "und"),
        ([ENGLISH, "Der Zug fährt früh."], "und"),
        ([CHINESE], "zh"),
        (["我们 deploy 这个 service 到 production cluster"], "zh"),
        (["请看 https://example.org/a/long/path/of/many/words 吧"], "zh"),
        ([CHINESE] * 20 + ["電車は正午に出ます。", ENGLISH], "zh"),
        ([ENGLISH] * 2 + [CHINESE * 100], "und"),
        (["The sign on the old gate says 北京 in red."], "und"),
        (["電車は正午に出ます。", "東京都知事選挙"], "ja"),
        (["기차는 正午에 출발합니다."], "ko"),
        (["รถไฟออกตอนเที่ยง"], "th"),
        (["ລົດໄຟອອກຕອນທ່ຽງ"], "lo"),
        (["រថភ្លើងចេញនៅថ្ងៃត្រង់"], "km"),
        (["ရထားက မွန်းတည့်မှာ ထွက်တယ်"], "my"),
        (["Поезд уходит в полдень."], "und-Cyrl"),
        (["ट्रेन दोपहर को निकलती है।"], "und-Deva"),
    ],
)
def test_detection(texts, code):
    assert detect_language(texts).code == code


def test_casing():
    turkish, neutral = Language.of("tr"), Language()
    assert turkish.lower("IŞIK İzmir") == "ışık izmir"
    assert neutral.lower("IRIS İzmir") == "iris izmir"
    assert turkish.upper("ışık izmir") == "IŞIK İZMİR"
    assert (turkish.capitalize("iyi"), neutral.capitalize("iPod")) == ("İyi", "IPod")
    assert Language.of("nl").capitalize("ijs") == "IJs"


def test_joining():
    words = ["我", "用", "Mac", "Pro", "，", "很", "好"]
    assert Language.of("zh").join(words) == "我用Mac Pro，很好"
    assert Language.of("ko").join(["기차는", "正午", "出發"]) == "기차는 正午 出發"
    assert Language().join(["to", "北", "京", "", "now"]) == "to 北京 now"


def test_marks():
    stops = [Language.of(code).full_stop for code in ("en", "zh", "hi", "mr", "ur", "th", None)]
    assert stops == [".", "。", "।", ".", "۔", "", "."]
    assert Language.of("el").ends_sentence(";") and not Language().ends_sentence(";")
    assert Language().ends_sentence("।")
    assert Language.of("cs").quotes == ("„", "“")


def test_splitting_keeps_graphemes_and_spaced_words_whole():
    assert split_unspaced("用café，ที่ 기차") == ["用", "café", "，", "ที่", "기차"]


def test_a_list_keeps_its_language():
    nbest = NBest.from_lists([[CHINESE], [CHINESE], ["OK"]])
    assert nbest.language.code == "zh"
    named = nbest.with_language("jpn")
    copies = [
        named.part(2, 3),
        named.take([2]),
        named.with_texts(["a", "b", "c"]),
        named.with_texts(["a", "b", "c"], Form()),
        named.in_form(Form(case="lower")),
        pickle.loads(pickle.dumps(named)),
    ]
    assert {copy.language.code for copy in copies} == {"ja"}
    assert nbest.with_language(Language()).language == Language()


def test_new_texts_do_not_gain_subword_marks_or_escapes():
    plain, texts = NBest(["a"], [0, 1], ["X"], form=Form("mixed")), ["A@@ b &amp; c"]
    for copy in plain.with_texts(texts), plain.with_texts(texts, plain.form).in_form(Form("lower")):
        assert (copy.form.subwords, copy.form.escaped) == (None, False)
