"""`split` and `merge`: segments cut into sentences, and joined again after the passes between."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, takewhile
from typing import Any, Self

from repass.data.language import split_unspaced
from repass.data.nbest import NBest
from repass.data.ranking import best_texts, first_choices
from repass.data.word_columns import carry_details
from repass.data.word_details import DROPPED, PER_WORD, by_character, end_to_end
from repass.errors import RepassError, log
from repass.passes.base import Data, Fit, Fitted, Pass, Sets, refuse_unknown_keys
from repass.passes.component import Resolver
from repass.passes.runtime import Runtime
from repass.text.splitting import Split, merge_sentences, split_sentences

_WHOLE = "split_from"  # in the context of a segment's first part: all that merging needs


def split(nbest: NBest) -> NBest:
    """Each segment's first choice, as a segment for each sentence. Parts have no source."""
    ids, texts, contexts, details = [], [], [], []
    firsts = first_choices(nbest)
    for at, text in enumerate(best_texts(nbest)):
        cut, context = (
            split_sentences(text, nbest.form.language),
            nbest.context[at] if nbest.context else {},
        )
        whole = {"id": nbest.ids[at], "parts": cut.parts, "spaces": cut.spaces}
        whole |= {"source": nbest.source[at]} if nbest.source else {}
        ids += [f"{nbest.ids[at]}/{number}" for number in range(1, len(cut.parts) + 1)]
        texts += [[part] for part in cut.parts]
        contexts += [{**context, _WHOLE: whole}, *[context] * (len(cut.parts) - 1)]
        details += _of_parts(firsts.part(at, at + 1), cut.parts)
    sentences = replace(NBest.from_lists(texts), ids=ids, context=contexts)
    return replace(sentences, details=details) if any(details) else sentences


def _of_parts(whole: NBest, parts: Sequence[str]) -> list[dict[str, Any]]:
    """The details of each part's words. The first part also has what was dropped."""
    if not whole.details or whole.details[0].keys().isdisjoint(PER_WORD):
        return [{} for _ in parts]
    text = " ".join(parts)
    (row,) = carry_details(whole, [text]) or ()
    row, ends = by_character(text, row), [0, *accumulate(len(split_unspaced(p)) for p in parts)]
    own = [{k: row[k][a:b] for k in PER_WORD if k in row} for a, b in pairwise(ends)]
    return [own[0] | ({DROPPED: row[DROPPED]} if DROPPED in row else {}), *own[1:]]


def merge(nbest: NBest) -> NBest:
    """The parts' first choices, joined. A list that was not split is cut to its first choices."""
    starts = [(at, dict(each)) for at, each in enumerate(nbest.context or ()) if _WHOLE in each]
    if not starts:
        return replace(first_choices(nbest).in_words(), features={}, sparse=None, links=None)
    parts, texts, wholes, spaced, details = best_texts(nbest), [], [], [], []
    rows = first_choices(nbest).details or [{}] * len(parts)
    for at, context in starts:
        wholes.append(whole := context.pop(_WHOLE))
        cut = Split(tuple(whole["parts"]), tuple(whole["spaces"]))
        own = slice(at, at + len(cut.parts))
        texts.append(merge_sentences(parts[own], cut))
        spaced.append([" ".join(parts[own])])
        dropped = {DROPPED: rows[at][DROPPED]} if DROPPED in rows[at] else {}
        details.append(end_to_end(parts[own], rows[own]) | dropped)
    source = [whole["source"] for whole in wholes] if "source" in wholes[0] else None
    contexts = [context for _, context in starts]
    timed = replace(NBest.from_lists(spaced), details=details) if any(details) else None
    return replace(
        NBest.from_lists([[text] for text in texts], source=source),
        details=carry_details(timed, texts) if timed else None,
        ids=[whole["id"] for whole in wholes],
        context=contexts if any(contexts) else None,
    )


@dataclass(frozen=True, kw_only=True)
class FittedCut(Fitted):
    kind, chooses = "cut", False

    def transform_one(self, nbest: NBest, runtime: Runtime) -> NBest:
        return (split if self.use == "split" else merge)(nbest).with_language(nbest.language)


@dataclass(frozen=True, kw_only=True)
class Cut(Pass):
    fitted, names = FittedCut, ("split", "merge")

    def with_options(self, options: dict[str, Any], resolver: Resolver) -> Self:
        refuse_unknown_keys(options, [])
        return self

    def check(self, data: Data, runtime: Runtime) -> Sets:
        following = next((p for p in data.later if isinstance(p, Cut) and self._meets(p)), None)
        if following and following.use == self.use:
            raise RepassError(f"another '{following.use}' follows; split and merge must alternate.")
        return self._stand_ins(data, lambda nbest: replace(nbest, features={}))

    def fit(self, data: Data, runtime: Runtime) -> Fit:
        """Sentences have no references, so a set that is tuned on before the merge stays whole."""
        between = takewhile(lambda each: each.use != "merge", data.later)
        whole = {p.tune.on for p in between if p.tune} if self.use == "split" else set()
        for name in whole:
            log.info("'%s' is not split, since it is tuned on before it would be merged.", name)
        fitted = FittedCut(use=self.use, only=self.only)
        return Fit(fitted, outputs={name: data.sets[name] for name in whole})

    def _meets(self, other: Pass) -> bool:
        """Whether the two are for any of the same systems."""
        return bool(set(self.only) & set(other.only)) or not (self.only and other.only)
