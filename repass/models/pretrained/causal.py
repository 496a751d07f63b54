"""Log probabilities under a left-to-right model, with each shared prefix computed once."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from repass.data.arrays import Bools, Floats, Ints
from repass.errors import RepassError, log
from repass.models.hardware import Precision
from repass.models.neural.device import to_floats
from repass.models.pretrained import tree_attention
from repass.models.pretrained.batches import Span, by_length, pad, spans_of
from repass.models.pretrained.encoding import encode, encode_after
from repass.models.pretrained.head import Head, Inputs, agree
from repass.models.pretrained.loading import load, wrong_kind
from repass.models.pretrained.tree import Row, Tree
from repass.progress import progress

# The names under which configs say that some layers see only so many tokens back.
_LOCAL = ("sliding_window", "window_size", "attention_chunk_size", "attention_window_size")
_RATIO = 16  # of a row's tokens to the ancestors that the next row reads again


class Scored(NamedTuple):
    tokens: tuple[int, ...] = ()
    log_prob: float = 0.0


class CausalModel:
    """Scores by tree attention where a check at load shows it exact, and else in padded batches.

    `reach` is the longest row of a tree, and is 0 for a network that cannot read one.
    `by_ancestors` says that the tree goes to our own attention, and not into a mask.
    """

    def __init__(
        self,
        name: str,
        end: bool,
        window: int | None,
        batch_tokens: int | None,
        precision: Precision,
    ) -> None:
        self.model = model = load(name, "causal", window, batch_tokens)
        first, last = model.tokenizer.bos_token_id, model.tokenizer.eos_token_id
        with self.model.scoring():
            words = encode(model, ["one text, and then quite another"])[0] * 12
            self.head = Head(model, self._inputs([words[:6], words[:3] + words[4:7]]))
            # The library also opens BERT as a causal model, which then sees what it is to predict.
            if not agree(*to_floats(self.head.probe_logits[:, :3].log_softmax(2))):
                raise wrong_kind(name, "causal", model.network.config)
            self.reach, self.by_ancestors = self._find_reach(words)
            self.head.speed_up(precision)
        if last is None:
            raise RepassError("its tokenizer has no end token (eos_token).", name)
        self._start, self._end = (last if first is None else first,), (last,) if end else ()
        if not self.reach:
            log.info("%s cannot share prefixes, so it scores each text in full", name)

    def _find_reach(self, words: tuple[int, ...]) -> tuple[int, bool]:
        """Try a small tree, which ALiBi and recurrent layers get wrong or refuse.

        Local attention shows only in long rows, so rows are kept within the size it declares.
        """
        config = self.model.network.config.get_text_config()
        local = [getattr(config, name, None) for name in _LOCAL]
        reach = min([self.model.window, *(n for n in local if isinstance(n, int) and n > 0)])
        branches = [words[:2] + words[at : at + 5] for at in (2, 3, 4)]
        spans = [Span(tokens, 1) for tokens in branches]
        if reach < 8:
            return 0, False
        expected, network = self.score_padded(spans), self.model.network
        is_open = network.device.type == "cpu" and config._attn_implementation == "sdpa"
        for by_ancestors in [True, False] if is_open else [False]:
            with suppress(Exception):  # each architecture refuses the mask in a way of its own
                if by_ancestors:
                    tree_attention.enable(network)
                elif is_open:
                    network.set_attn_implementation("sdpa")
                if agree(self.score_tree(spans, reach, by_ancestors), expected):
                    return reach, by_ancestors
        return 0, False

    def score(self, texts: Sequence[str], contexts: Sequence[str]) -> Floats:
        """log P(text, end token | start token, context).

        A context keeps its last half window. A longer text is scored in overlapping windows.
        """
        with self.model.scoring(), self.head.attached():
            return self._totals(*self.spans(texts, contexts), len(texts))

    def extend(
        self, texts: Sequence[str], contexts: Sequence[str], known: Sequence[Scored], end: bool
    ) -> list[Scored]:
        """Texts that still grow. Where the `known` tokens still stand, so does their score."""
        owners, spans, found, window = list[int](), list[Span](), list[Scored](), self.model.window
        with self.model.scoring(), self.head.attached():
            for at, (context, text) in enumerate(
                encode_after(self.model, contexts, texts, window // 2)
            ):
                kept = known[at] if text[: len(known[at].tokens)] == known[at].tokens else Scored()
                tokens = self._start + context + text + self._end * end
                given = len(self._start + context + kept.tokens)
                forgotten = max(0, given - window // 2) if len(tokens) > window + 1 else 0
                spans += spans_of(tokens[forgotten:], given - forgotten, window)
                owners += [at] * (len(spans) - len(owners))
                found.append(Scored(text, kept.log_prob))
            added = self._totals(owners, spans, len(texts)).tolist()
        return [Scored(text, a + b) for (text, a), b in zip(found, added, strict=True)]

    def _totals(self, owners: list[int], spans: Sequence[Span], texts: int) -> Floats:
        distinct = list(dict.fromkeys(spans))
        short = [span for span in distinct if len(span.tokens) <= self.reach + 1]
        long = [span for span in distinct if len(span.tokens) > self.reach + 1]
        scores = dict(zip(long, self.score_padded(long), strict=True))
        if short:
            found = self.score_tree(short, self.reach, self.by_ancestors)
            scores.update(zip(short, found, strict=True))
        totals = np.zeros(texts)
        np.add.at(totals, owners, [scores[span] for span in spans])
        return totals

    def spans(self, texts: Sequence[str], contexts: Sequence[str]) -> tuple[list[int], list[Span]]:
        """What the network must score, and the text that each span belongs to."""
        owners, spans, window = [], [], self.model.window
        for at, (context, text) in enumerate(
            encode_after(self.model, contexts, texts, window // 2)
        ):
            given = self._start + context
            for span in spans_of(given + text + self._end, len(given), window):
                owners.append(at)
                spans.append(span)
        return owners, spans

    def score_padded(self, spans: Sequence[Span]) -> Floats:
        def score(batch: list[int]) -> Floats:
            chosen = [spans[i] for i in batch]
            return self.head.next_tokens(self._inputs([s.tokens[:-1] for s in chosen]), chosen)

        scores = np.zeros(len(spans))
        batches = by_length([len(span.tokens) - 1 for span in spans], self.head.batch_tokens)
        with progress(self.model.name, len(spans)) as bar:
            for batch, values in self.model.each(score, batches):
                scores[batch] = values
                bar.advance(len(batch))
        return scores

    def score_tree(self, spans: Sequence[Span], reach: int, by_ancestors: bool) -> Floats:
        tree, budget = Tree(spans), self.head.batch_tokens
        if by_ancestors:
            score = partial(self._score_by_ancestors, tree)
            batches = [[row] for row in tree.rows(len(tree.trie), budget, _RATIO)]
        else:
            score, rows = partial(self._score_by_mask, tree), tree.rows(reach)
            places = by_length([len(row.nodes) for row in rows], budget)
            batches = [[rows[i] for i in batch] for batch in places]
        values = np.zeros(len(tree.trie))
        with progress(self.model.name, sum(len(r.nodes) for rows in batches for r in rows)) as bar:
            for batch, parts in self.model.each(score, batches):
                for nodes, found in parts:
                    values[nodes] = found
                bar.advance(sum(len(row.nodes) for row in batch))
        return tree.totals(values)

    def _score_by_ancestors(self, tree: Tree, rows: Sequence[Row]) -> list[tuple[Ints, Floats]]:
        """One row, in steps that keep the keys and values of the current path."""
        (row,), parts = rows, []
        path = tree_attention.Path(int(tree.trie.depth[row.nodes].max()))
        steps = max(1, round(len(row.nodes) / self.head.batch_tokens))
        for places in np.array_split(np.arange(len(row.nodes)), steps):
            nodes = row.nodes[places]
            inputs = path.inputs(tree.trie.depth[nodes] - 1)
            parts.append(self._predict(tree, nodes[None], places >= row.repeated, inputs))
        return parts

    def _score_by_mask(self, tree: Tree, rows: Sequence[Row]) -> list[tuple[Ints, Floats]]:
        nodes = pad([row.nodes.tolist() for row in rows])
        repeated = np.array([row.repeated for row in rows])
        owned = (nodes > 0) & (np.arange(nodes.shape[1]) >= repeated[:, None])
        sees = torch.from_numpy(tree.sees(nodes)).to(self.model.network.device)
        mask = torch.where(sees[:, None], 0.0, torch.finfo(torch.float32).min)
        return [self._predict(tree, nodes, owned, {"attention_mask": mask})]

    def _predict(self, tree: Tree, nodes: Ints, owned: Bools, more: Inputs) -> tuple[Ints, Floats]:
        """The children of the owned nodes, and their log probabilities."""
        places = np.flatnonzero(owned)
        children, parents = tree.predicted(nodes.ravel()[places])
        inputs = {
            "input_ids": self.model.tensor(tree.trie.token[nodes].clip(0)),
            "position_ids": self.model.tensor((tree.trie.depth[nodes] - 1).clip(0)),
            "use_cache": False,
            **more,
        }
        return children, self.head(inputs, places[parents], tree.trie.token[children])

    def _inputs(self, rows: Sequence[Sequence[int]]) -> Inputs:
        """No mask is needed, since the padding comes after all that is scored."""
        return {"input_ids": self.model.tensor(pad(rows)), "use_cache": False}
