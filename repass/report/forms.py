"""Choosing a default metric, and warning where case or punctuation differs from references."""

from collections.abc import Sequence

from repass.data.conversion import convert
from repass.data.form import Form, detect_form
from repass.data.judged import has_only_scores
from repass.data.nbest import NBest, reordered
from repass.data.pooling import looks_spoken
from repass.data.references import References
from repass.errors import log
from repass.metrics.base import Metric
from repass.metrics.human import Human
from repass.report.scores import score_texts

_SAMPLE = 300  # segments
_NOTABLE = 0.1  # of the score
_WORDS = {
    "lower": "lower-cased",
    "upper": "upper-cased",
    "mixed": "cased",
    "attached": "punctuated",
    "split": "tokenised",
    "none": "unpunctuated",
}


def likely_metric(nbest: NBest, references: References | None = None) -> str:
    """WER if the list or its references look like speech, and otherwise BLEU."""
    if has_only_scores(references):
        return Human.name
    heard = "audio" in (nbest.context or [{}])[0]
    bare = references and looks_spoken(NBest.from_lists([own[:1] for own in references]))
    return "wer" if heard or bare or looks_spoken(nbest) else "bleu"


def warn_of_unlike_forms(
    what: str,
    metric: Metric,
    texts: Sequence[str],
    references: References,
    segments: NBest | None = None,
) -> None:
    """Warns only if the score is clearly better once texts and references are written alike."""
    if metric.looks_up:
        return metric.warn_of_unscored(what, texts, references)
    step = max(1, len(texts) // _SAMPLE)
    texts, references = texts[::step], references[::step]
    lines = [line for own in references for line in own]
    ours, theirs = detect_form(texts), detect_form(lines)
    cases, marks = (ours.case, theirs.case), (ours.punctuation, theirs.punctuation)
    differences = [pair for pair in (cases, marks) if all(pair) and pair[0] != pair[1]]
    if not differences or metric.reads_details:  # converted texts would lose theirs
        return
    shared = Form(
        case="lower" if cases in differences else None,
        punctuation=("none" if "none" in marks else "split") if marks in differences else None,
    )
    segments = segments and reordered(segments, range(0, len(segments), step))
    converted = iter(convert(lines, theirs, shared))
    rewritten = [tuple(next(converted) for _ in own) for own in references]
    plain = score_texts(metric, texts, references, segments)
    alike = score_texts(metric, convert(texts, ours, shared), rewritten, segments)
    if (alike - plain) * (1 if metric.higher_is_better else -1) > _NOTABLE * max(plain, alike):
        looks = (" and ".join(_WORDS[str(pair[at])] for pair in differences) for at in (0, 1))
        log.warning(
            "%s is %s, but its references are %s, which %s counts as errors: on %d segments it is "
            "%.2f, and %.2f with both written alike. Give the metric an option such as "
            "lowercase=true or normalize=whisper, or add text passes such as recase.",
            *(what, *looks, metric.name.upper(), len(texts), plain, alike),
        )
