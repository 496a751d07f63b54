"""With no option, each metric splits text as its language needs, and its signature says how."""

import importlib.util

import numpy as np
import pytest
from sacrebleu.metrics import BLEU

from repass.data.nbest import NBest
from repass.features.consensus import Consensus
from repass.metrics.resolve import make_metric, make_metrics, resolve_metric
from repass.plugins.spec import parse_spec
from repass.report.scores import score_texts

OF_WORDS = ["bleu", "chrf", "ter", "wer", "cer", "mer", "formatted", "nist", "ibm-bleu", "meteor"]
# A reference, a near match and an unrelated sentence.
TEXTS = {
    "zh": ("我们明天早上坐火车去北京", "我们明天早上坐火车去南京", "他喜欢吃鱼"),
    "ja": ("わたしはあしたもでんしゃにのる", "わたしはあしたもでんしゃにのった", "ねこがすき"),
    "ko": ("우리는 내일 또 기차를 타고 간다", "우리는 내일 또 기차를 타고 갑니다", "생선"),
    "th": ("พรุ่งนี้เช้าเราจะนั่งรถไฟไปเมือง", "พรุ่งนี้เช้าเราจะนั่งรถไฟไปบ้าน", "เขาชอบปลา"),
    "lo": ("ມື້ອື່ນເຊົ້າພວກເຮົາຈະໄປຕະຫຼາດ", "ມື້ອື່ນເຊົ້າພວກເຮົາຈະໄປບ້ານ", "ລາວມັກປາ"),
    "km": ("ថ្ងៃស្អែកយើងនឹងជិះរថភ្លើងទៅផ្សារ", "ថ្ងៃស្អែកយើងនឹងជិះរថភ្លើងទៅផ្ទះ", "គាត់ចូលចិត្តត្រី"),
    "my": ("မနက်ဖြန်ကျွန်တော်တို့ဈေးသွားမယ်", "မနက်ဖြန်ကျွန်တော်တို့ဈေးလာမယ်", "သူငါးကြိုက်"),
}  # fmt: skip


def scored(spec, text, reference, **settings):
    metric = make_metric(spec, **settings)
    return score_texts(metric, [text], [[reference]]), metric.signature([[reference]])


@pytest.mark.parametrize("code", TEXTS)
@pytest.mark.parametrize("name", OF_WORDS)
def test_a_near_match_scores_near_a_perfect_one(name, code):
    reference, near, far = TEXTS[code]
    best, close, distant = (scored(name, text, reference)[0] for text in TEXTS[code])
    assert 0 < abs(best - close) < 0.55 * abs(best - distant)
    assert scored(name, near, reference) == scored(name, near, reference, language=code)
    votes = Consensus(name).score(NBest.from_lists([[far, near, reference]]))["consensus"]
    assert votes[0] < votes[1:].min() - 0.1


@pytest.mark.parametrize(
    ("spec", "code", "settings"),
    [
        ("bleu", "zh", "tok:zh"),
        ("bleu", "th", "tok:char"),
        ("bleu,tokenize=13a", "zh", "tok:13a"),
        ("nist", "zh", "tok:zh"),
        ("meteor", "zh", "tok:zh|preset:rank|stem:no"),
        ("ter", "zh", "tok:tercom|norm:yes|punct:yes|asian:yes"),
        ("ter", "ja", "tok:mixed+tercom|norm:no"),
        ("ter,split_punct=true,asian_support=true", "ja", "tok:tercom|norm:yes"),
        ("ter,tokenize=none", "zh", "tok:tercom|norm:no|punct:yes|asian:no"),
        ("wer", "th", "case:mixed|tok:mixed"),
        ("wer", "ko", "case:mixed|normalize"),
        ("wer,tokenize=none", "zh", "case:mixed|normalize"),
        ("cer", "zh", "space:no"),
        ("cer,spaces=true", "zh", "case:mixed|normalize"),
    ],
)
def test_signatures(spec, code, settings):
    assert settings in make_metric(spec).signature([TEXTS[code][:1]])


@pytest.mark.parametrize(("code", "module"), [("ja", "MeCab"), ("ko", "mecab_ko")])
def test_mecab_is_used_where_it_is_installed_and_characters_elsewhere(code, module):
    installed = importlib.util.find_spec(module) is not None
    peer = BLEU(trg_lang=code) if installed else BLEU(tokenize="char")
    reference, near, _ = TEXTS[code]
    score, signature = scored("bleu", near, reference)
    assert score == pytest.approx(peer.corpus_score([near], [[reference]]).score)
    assert signature == "bleu|" + str(peer.get_signature()).split("|version")[0]
    options = resolve_metric(parse_spec("metric", "bleu"), language=code).options
    assert options["tokenize"] == (f"{code}-mecab" if installed else "char")


def test_the_flag_for_a_tokeniser():
    def tokenizers(flag, *names):
        return [metric.tokenize for metric in make_metrics(names, flag, "zh")]

    assert tokenizers("intl", "bleu", "ter", "wer") == ["intl", None, None]
    assert tokenizers("none", "bleu", "ter", "wer") == ["none"] * 3
    assert tokenizers("char", "wer") == ["char"]


@pytest.mark.parametrize("spec", ["bleu", "wer", "wer,normalize=whisper"])
def test_a_part_is_counted_in_the_language_of_its_set(spec):
    reference, near, _ = TEXTS["zh"]
    references = [["Mr Lee is here"]] * 5 + [[reference]]
    nbest = NBest.from_lists([["Mr Lee was here"]] * 5 + [[near]])
    metric, last = make_metric(spec), nbest.part(5, 6)
    whole = metric.counts(nbest, references)[5:]
    assert not np.array_equal(metric.counts(last, references[5:]), whole)
    assert np.array_equal(metric.for_set(references).counts(last, references[5:]), whole)
    assert np.array_equal(metric.counts(last.with_language("und"), references[5:]), whole)


@pytest.mark.parametrize(
    ("spec", "text", "reference", "rate"),
    [
        ("mer", "请 把 import 发给我", "请把report发给我", 100 / 6),
        ("mer", "so it is 好", "so it is 很好", 20),
        ("cer", "我们 去 公元", "我们去公园", 20),
        ("cer", "ab", "a b", 100 / 3),
        ("cer", "我們去公園", "我们去公园", 40),
        ("cer,normalize=basic+simplified", "我們去公園。", "我们 去 公园", 0),
        ("wer,lowercase=true,language=tr", "IŞIK İyi", "ışık iyi", 0),
        ("wer,normalize=basic", "İzmir", "izmir", 0),
        ("wer,normalize=whisper", "मैं घर जाता", "मैं घर जीता", 100 / 3),
        ("wer,normalize=whisper", "we say दिन and がき", "we say दान and かき", 40),
        ("wer,normalize=whisper", "we don’t, itʼs a café", "we do not it's a cafe", 0),
        ("wer,normalize=whisper,language=de", "schon um acht", "Schön, acht", 100),
    ],
)
def test_error_rates(spec, text, reference, rate):
    assert scored(spec, text, reference)[0] == pytest.approx(rate)


def test_meteor_stems_in_the_language_that_is_named():
    def stem(code):
        return make_metric("meteor", language=code).signature([["a"]]).split("stem:")[1]

    stems = [stem(code).split("|")[0] for code in ("pt-BR", "xx", None, "und")]
    assert stems == ["portuguese", "no", "english", "english"]


def test_ibm_bleu_keeps_russian_words_apart():
    assert scored("ibm-bleu", *["мы едем утром в город"] * 2)[1].count("tok:13a") == 1
