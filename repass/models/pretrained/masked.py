"""Pseudo-log-likelihood under a masked model (Salazar et al., 2020)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from repass.data.arrays import Floats
from repass.errors import RepassError
from repass.models.hardware import Precision
from repass.models.pretrained.batches import by_length
from repass.models.pretrained.encoding import Tokens, boundaries, encode, encode_after
from repass.models.pretrained.head import Head
from repass.models.pretrained.loading import load
from repass.progress import progress


class MaskedModel:
    def __init__(
        self, name: str, window: int | None, batch_tokens: int | None, precision: Precision
    ) -> None:
        self.model = model = load(name, "masked", window, batch_tokens)
        if model.tokenizer.mask_token_id is None:
            raise RepassError("its tokenizer has no mask token.", name)
        with self.model.scoring():
            self._start, self._end = boundaries(model)
            probe = self._start + encode(model, ["a test"])[0][:4] + self._end
            self.head = Head(model, {"input_ids": model.tensor([probe])})
            self.head.speed_up(precision)
        self._room = model.window - len(self._start) - len(self._end)

    def score(self, texts: Sequence[str], contexts: Sequence[str]) -> Floats:
        """The sum over a text's tokens of each one's log probability when it alone is masked.

        Contexts and boundaries are seen but not scored, so an empty text gets 0. In a text
        longer than the window, each token is scored in the window that is centred on it.
        """
        with self.model.scoring(), self.head.attached():
            pairs = encode_after(self.model, contexts, texts, self._room // 2)
            distinct = list(dict.fromkeys(pairs))
            scores = dict(zip(distinct, self._score(distinct), strict=True))
        return np.array([scores[pair] for pair in pairs])

    def _score(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> Floats:
        sizes = [len(text) for _, text in pairs]
        wholes = [context + text for context, text in pairs]
        scores = np.zeros(len(pairs))
        widths = [min(len(whole), self._room) for whole in wholes]
        with progress(self.model.name, sum(sizes)) as bar:
            # Only copies of one length share a batch, so there is no padding.
            for group in by_length(widths, 1 << 16, equal=True):
                copies = [(i, at) for i in group for at in range(len(pairs[i][0]), len(wholes[i]))]
                step = max(1, self.head.batch_tokens // (widths[group[0]] + 2))
                batches = [copies[start : start + step] for start in range(0, len(copies), step)]
                for batch, values in self.model.each(partial(self._fill_in, wholes), batches):
                    np.add.at(scores, [i for i, _ in batch], values)
                    bar.advance(len(batch))
        return scores

    def _fill_in(self, texts: Sequence[Tokens], copies: Sequence[tuple[int, int]]) -> Floats:
        """A copy is a text's number and the place that is masked in it."""
        rows, columns = [], []
        for number, at in copies:
            tokens = texts[number]
            first = max(0, min(at - self._room // 2, len(tokens) - self._room))
            rows.append(self._start + tokens[first : first + self._room] + self._end)
            columns.append(len(self._start) + at - first)
        ids = np.array(rows, np.int64)
        places = np.arange(len(ids)) * ids.shape[1] + columns
        targets = ids.ravel()[places]
        ids.put(places, self.model.tokenizer.mask_token_id)
        return self.head({"input_ids": self.model.tensor(ids)}, places, targets)
