"""Metrics on real systems' output, against the reference tools and the data's published figures."""

import gzip
import importlib.util
import itertools
import json
import lzma

import jiwer
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from repass.data.nbest import NBest
from repass.metrics.bleu import Bleu
from repass.metrics.chrf import Chrf
from repass.metrics.oracle import oracle_rows
from repass.metrics.ter import Ter
from repass.metrics.wer import Cer, Wer


def lines(path, opener=open):
    with opener(path, "rt", encoding="utf-8", newline="\n") as file:
        return [line.removesuffix("\n") for line in file]


def first_and_oracle(metric, lists, references):
    nbest = NBest.from_lists(lists)
    counts = metric.counts(nbest, [[reference] for reference in references])
    choices = nbest.offsets[:-1], oracle_rows(metric, counts, nbest.offsets)
    return [float(metric.score(counts[rows].sum(axis=0))) for rows in choices]


@pytest.mark.parametrize(
    ("metric", "peer", "segments"),
    [
        (Bleu(), BLEU(), 500),
        (Bleu("intl"), BLEU(tokenize="intl"), 500),
        (Chrf(word_order=2), CHRF(word_order=2), 300),
        (Ter(), TER(), 20),
    ],
)
def test_translations_with_two_references(data, metric, peer, segments):
    folder = data / "wmt22-zhen" / "tune"
    texts = lines(min((folder / "systems").iterdir()))[:segments]
    streams = [lines(folder / f"ref.{name}.txt")[:segments] for name in "AB"]
    counts = metric.counts(NBest.from_lists([[t] for t in texts]), list(zip(*streams, strict=True)))
    whole = peer.corpus_score(texts, streams).score
    assert metric.score(counts.sum(axis=0)) == pytest.approx(whole, abs=1e-9)


@pytest.mark.parametrize("code", ["zh", "ja", "cs"])
def test_with_no_flag_scores_are_sacrebleus_for_the_language(data, code):
    folder = data / f"wmt24-en{code}" / "tune"
    texts = lines(folder / "systems" / "GPT-4.txt.gz", gzip.open)
    truth = lines(folder / "ref.A.txt.gz", gzip.open)
    lacking = code == "ja" and importlib.util.find_spec("MeCab") is None
    nbest, references = NBest.from_lists([[t] for t in texts]), [[line] for line in truth]
    bleu = BLEU(tokenize="char") if lacking else BLEU(trg_lang=code)
    for metric, peer in [(Bleu(), bleu), (Chrf(), CHRF())]:
        score = metric.score(metric.counts(nbest, references).sum(axis=0))
        assert score == pytest.approx(peer.corpus_score(texts, [truth]).score, abs=1e-9)
        settings = str(peer.get_signature()).split("|version")[0]
        assert metric.signature(references) == f"{metric.name}|{settings}"


def test_recognition_lists(data):
    segments = [json.loads(x) for x in lines(data / "asr-dstc2" / "tune.live.jsonl.gz", gzip.open)]
    lists = [[hypothesis["text"] for hypothesis in segment["hyps"]] for segment in segments]
    references, firsts = [segment["ref"] for segment in segments], [texts[0] for texts in lists]
    first, oracle = first_and_oracle(Wer(), lists, references)
    assert first == pytest.approx(100 * jiwer.wer(references, firsts))
    assert (first, oracle) == pytest.approx((28.84, 20.05), abs=0.005)
    first, _ = first_and_oracle(Cer(), lists, references)
    assert first == pytest.approx(100 * jiwer.cer(references, firsts))


def test_phrase_based_lists(data):
    folder = data / "zhen-smt" / "tune"
    rows = (line.split("|||") for line in lines(folder / "tune.pb.nbest.xz", lzma.open))
    lists = [[r[1].strip() for r in group] for _, group in itertools.groupby(rows, lambda r: r[0])]
    first, oracle = first_and_oracle(Bleu("none"), lists, lines(folder / "tune.en.gz", gzip.open))
    assert first == pytest.approx(23.79, abs=0.005)
    assert oracle >= 39.78  # what choosing by smoothed sentence BLEU reaches
