"""Every metric against sacrebleu or jiwer, on generated text."""

import random

import jiwer
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER

from repass.data.arrays import offsets_of
from repass.data.language import Language
from repass.data.nbest import NBest
from repass.metrics.bleu import Bleu
from repass.metrics.chrf import Chrf
from repass.metrics.splitting import tokenize
from repass.metrics.ter import Ter
from repass.metrics.wer import Cer, Wer

SPACES = [" ", " ", " ", " ", "  ", "\t", "\r", "\x1c", "\x85", "\xa0", "\u2028", "\u3000"]
MARKS = [*".,-.,-'(!$。", "'s", "&quot;", "&amp;", "quot;", "<skipped>", "<skip", "ped>", "\u200b"]
PIECES = [*"aAb19ΣİＡ²中の😀", *MARKS, *SPACES]
odd = st.lists(st.sampled_from(PIECES), max_size=16).map("".join)
plain = st.lists(st.sampled_from(["a", "b", "c", "A", "ab."]), max_size=12).map(" ".join)
group = st.lists(odd | plain, min_size=1, max_size=3)
corpora = st.lists(st.tuples(group, group), min_size=1, max_size=3)


def listed(lists):
    """A list whose texts are taken as they are."""
    texts = [text for texts in lists for text in texts]
    return NBest([str(n) for n in range(len(lists))], offsets_of([len(x) for x in lists]), texts)


@pytest.mark.parametrize("name", ["13a", "none", "char", "intl", "zh"])
@given(texts=st.lists(odd, min_size=1, max_size=8), lowercase=st.booleans())
@example(texts=["hy-\nphen a\nb", "end-\n"], lowercase=False)
@example(texts=["1999. 1999.", ".5 .5", "1. .1 1 -1 1- , ,1", "aΣ aΣ\xa0a"], lowercase=True)
def test_tokens_are_sacrebleus(name, texts, lowercase):
    tokens = tokenize(texts, name, lowercase)
    ours = [[tokens.words[i] for i in ids] for ids in np.split(tokens.ids, tokens.offsets[1:-1])]
    peer = BLEU(tokenize=name, lowercase=lowercase)
    assert ours == [peer._preprocess_segment(text).split() for text in texts]


SACREBLEU = [
    (Bleu(language="en"), BLEU()),
    (Bleu(language="zh"), BLEU(trg_lang="zh")),
    (Ter(language="zh"), TER(normalized=True, asian_support=True)),
    (Bleu("none", lowercase=True), BLEU(tokenize="none", lowercase=True)),
    (Bleu("char", order=2), BLEU(tokenize="char", max_ngram_order=2)),
    (Chrf(), CHRF()),
    (Chrf(3, 2, 1, lowercase=True), CHRF(3, 2, 1, lowercase=True)),
    (Ter(language="en"), TER()),
    (Ter(split_punct=True, asian_support=True), TER(normalized=True, asian_support=True)),
    (
        Ter(lowercase=False, no_punct=True, asian_support=True, language="en"),
        TER(False, True, True, True),
    ),
]


@pytest.mark.parametrize(("metric", "peer"), SACREBLEU)
@given(corpus=corpora)
@example(corpus=[(["", "a"], [""]), ([""], ["a b", ""])])
@example(corpus=[(["a b c"], ["a b c d", "a b"]), (["it's. x"], ["it's. x"])])
def test_scores_are_sacrebleus(metric, peer, corpus):
    lists, references = zip(*corpus, strict=True)
    nbest = listed(lists)
    counts = metric.counts(nbest, references)

    peer.effective_order = True  # only BLEU reads it
    pairs = zip(nbest.texts, nbest.segment_of, strict=True)
    sentences = [peer.sentence_score(text, references[s]).score for text, s in pairs]
    assert metric.sentence_score(counts) == pytest.approx(sentences)

    peer.effective_order = False
    streams = [[r[k] if k < len(r) else None for r in references] for k in range(3)]
    whole = peer.corpus_score([texts[0] for texts in lists], streams).score
    assert metric.score(counts[nbest.offsets[:-1]].sum(axis=0)) == pytest.approx(whole)
    settings = str(peer.get_signature()).split("|version")[0]
    assert metric.signature(references).startswith(f"{metric.name}|{settings}")


@pytest.mark.parametrize(
    ("words", "reference_words", "vocabulary"),
    [(12, 12, 4), (30, 30, 2), (56, 50, 70), (2, 130, 9), (3, 150, 9), (90, 3, 9), (20, 80, 30)],
)
def test_ter_keeps_the_beam_and_the_limit_on_candidates(words, reference_words, vocabulary):
    rng = random.Random(1)
    for _ in range(2):
        text, reference = (
            " ".join(str(rng.randrange(vocabulary)) for _ in range(size))
            for size in (words, reference_words)
        )
        edits = TER().sentence_score(text, [reference]).num_edits
        assert Ter().counts(listed([[text]]), [[reference]])[0, 0] == edits


@pytest.mark.parametrize(("size", "block"), [(22, 10), (24, 11), (51, 1), (52, 1), (53, 1)])
def test_ter_keeps_the_limits_on_a_shifts_length_and_distance(size, block):
    words = [str(n) for n in range(size)]
    text, reference = " ".join(words[block:] + words[:block]), " ".join(words)
    edits = TER().sentence_score(text, [reference]).num_edits
    assert Ter().counts(listed([[text]]), [[reference]])[0, 0] == edits


@pytest.mark.parametrize(
    ("kind", "peer", "rate"),
    [(Wer, jiwer.process_words, jiwer.wer), (Cer, jiwer.process_characters, jiwer.cer)],
)
@given(corpus=corpora, lowercase=st.booleans())
def test_error_rates_are_jiwers(kind, peer, rate, corpus, lowercase):
    lists, references = zip(*corpus, strict=True)
    nbest, metric, fold = (
        listed(lists),
        kind(lowercase, language="en"),
        Language().lower if lowercase else str,
    )
    counts = metric.counts(nbest, references)
    for text, segment, row in zip(nbest.texts, nbest.segment_of, counts, strict=True):
        results = [peer([fold(reference)], [fold(text)]) for reference in references[segment]]
        options = [
            [r.substitutions + r.deletions + r.insertions, len(r.references[0])] for r in results
        ]
        assert row.tolist() == min(options, key=lambda option: option[0])

    firsts = metric.counts(nbest, [r[:1] for r in references])[nbest.offsets[:-1]]
    whole = rate([fold(r[0]) for r in references], [fold(texts[0]) for texts in lists])
    assert metric.score(firsts.sum(axis=0)) == pytest.approx(100 * whole)
