"""`split` and `merge`: segments cut into sentences, and joined again after the passes between."""

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Self

from repass.data.nbest import NBest
from repass.data.ranking import best_texts, first_choices
from repass.errors import RepassError, log
from repass.passes.base import Data, Fit, Fitted, Pass, Sets, refuse_unknown_keys
from repass.passes.component import Resolver
from repass.passes.runtime import Runtime
from repass.text.splitting import Split, merge_sentences, split_sentences

_WHOLE = "split_from"  # in the context of a segment's first part: all that merging needs


def split(nbest: NBest) -> NBest:
    """Each segment's first choice, as a segment for each sentence. Parts have no source."""
    ids, texts, contexts = [], [], []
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
    return replace(NBest.from_lists(texts), ids=ids, context=contexts)


def merge(nbest: NBest) -> NBest:
    """The parts' first choices, joined. A list that was not split is cut to its first choices."""
    starts = [(at, dict(each)) for at, each in enumerate(nbest.context or ()) if _WHOLE in each]
    if not starts:
        return replace(first_choices(nbest).in_words(), features={}, sparse=None, links=None)
    parts, texts, wholes = best_texts(nbest), [], []
    for at, context in starts:
        wholes.append(whole := context.pop(_WHOLE))
        cut = Split(tuple(whole["parts"]), tuple(whole["spaces"]))
        texts.append([merge_sentences(parts[at : at + len(cut.parts)], cut)])
    source = [whole["source"] for whole in wholes] if "source" in wholes[0] else None
    contexts = [context for _, context in starts]
    return replace(
        NBest.from_lists(texts, source=source),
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
