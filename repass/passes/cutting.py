"""Cutting a list's segments into sentences, and merging them back after the passes between."""

from dataclasses import replace

from repass.data.nbest import NBest
from repass.data.ranking import best_texts, first_choices
from repass.text.splitting import Split, merge_sentences, split_sentences

_WHOLE = "split_from"  # in the context of a segment's first part: all that merging needs


def split(nbest: NBest) -> NBest:
    """Each segment's first choice, as a segment for each sentence. Parts have no source."""
    ids, texts, contexts = [], [], []
    for at, text in enumerate(best_texts(nbest)):
        cut, context = split_sentences(text), nbest.context[at] if nbest.context else {}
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
