"""The two ways in which a learned metric reads texts: joined in one input, or each as a vector."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from operator import add
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from repass.data.arrays import Floats, group_of, offsets_of
from repass.errors import RepassError, log
from repass.models.neural.device import to_floats
from repass.models.pretrained.batches import by_length, pad
from repass.models.pretrained.encoding import Tokens, boundaries, encode
from repass.models.pretrained.loading import Pretrained
from repass.progress import progress

T = TypeVar("T")
Row = tuple[str | None, str, str | None]  # source, hypothesis, reference
Group = tuple[str | None, Sequence[str]]  # a source and its distinct hypotheses

_CHUNK = 4096  # texts or inputs that are sorted into batches together
_VECTORS = 50_000  # kept for later calls; COMET's take 200 MB


class Input(NamedTuple):
    """`marks[i]` stands before `texts[i]`, and the last mark after them all."""

    marks: tuple[Tokens, ...]
    texts: tuple[Tokens, ...]

    @property
    def tokens(self) -> Tokens:
        return sum(map(add, self.texts, self.marks[1:]), self.marks[0])

    @property
    def second(self) -> int:
        """The place where the second text starts."""
        return len(self.marks[0] + self.texts[0] + self.marks[1])


class Scorer(ABC):
    reference: Literal["always", "if given", "never"] = "if given"  # when the model reads one
    always_source = False  # otherwise the source is read only in place of a reference
    token_types = False  # whether the network is told where the first text ends

    def __init__(self, model: Pretrained) -> None:
        self.model = model
        self._warned = False

    def score(self, rows: Sequence[Row]) -> Floats:
        """Either all rows have a reference or none has. Equal rows are scored once."""
        places: dict[Row, int] = {}
        copies = [places.setdefault(self._as_read(row), len(places)) for row in rows]
        with self.model.scoring(), progress(self.model.name, len(places)) as bar:
            scores = []
            for chunk in _chunks(places, _CHUNK):
                scores.append(self._checked(self._score(chunk)))
                bar.advance(len(chunk))
        return np.concatenate([np.zeros(0), *scores])[copies]

    def score_pairs(self, groups: Sequence[Group], reference: bool = True) -> list[Floats]:
        """For each group, every hypothesis's score (a row) against each as the reference."""
        tables = []
        for chunk in _chunks(groups, _CHUNK // max(len(texts) for _, texts in groups) + 1):
            tables += self._score_pairs(chunk, reference)
        return tables

    def _score_pairs(self, groups: Sequence[Group], reference: bool) -> list[Floats]:
        rows = [
            (source, text, rival if reference else None)
            for source, texts in groups
            for text in texts
            for rival in texts
        ]
        sizes = np.array([len(texts) for _, texts in groups])
        parts = np.split(self.score(rows), np.cumsum(sizes**2)[:-1])
        return [part.reshape(size, size) for part, size in zip(parts, sizes, strict=True)]

    @abstractmethod
    def _score(self, rows: Sequence[Row]) -> Tensor: ...

    @abstractmethod
    def _forward(self, inputs: dict[str, Any]) -> Tensor:
        """A number or a vector for each row of a batch."""

    def _as_read(self, row: Row) -> Row:
        source, text, reference = row
        if reference is None and self.reference == "always":
            cause = "needs a reference. Use it as a metric or in `consensus`, or choose a model"
            raise RepassError(f"{cause} for quality estimation.", self.model.name)
        if reference is not None and not self.always_source:
            return None, text, reference
        if source is None:
            cause = "needs the source text. Give it with --source or `source`."
            raise RepassError(cause, self.model.name)
        return row

    def _checked(self, scores: Tensor) -> Floats:
        if not scores.isfinite().all():
            raise RepassError("gives scores that are not finite. Is it damaged?", self.model.name)
        return to_floats(scores)

    def _tokens(self, texts: Iterable[str | None]) -> dict[str | None, Tokens]:
        distinct = [text for text in dict.fromkeys(texts) if text is not None]
        encoded = encode(self.model, [text.strip() for text in distinct])
        return dict(zip(distinct, encoded, strict=True))

    def _run(self, inputs: Sequence[Input]) -> Tensor:
        """`_forward` for each input. A long one gets the mean of its windows, by their lengths."""
        own = [self._windows(each) for each in inputs]
        windows = [window for each in own for window in each]
        lengths = [len(window.tokens) for window in windows]

        def forward(batch: list[int]) -> Tensor:
            filler = self.model.network.config.pad_token_id or 0
            ids = self.model.tensor(pad([windows[at].tokens for at in batch], filler))
            ends = self.model.tensor([(lengths[at], windows[at].second) for at in batch])
            places = torch.arange(ids.shape[1], device=ids.device)
            given = {"input_ids": ids, "attention_mask": (places < ends[:, :1]).long()}
            types = {"token_type_ids": (places >= ends[:, 1:]).long()} if self.token_types else {}
            return self._forward(given | types).clone()  # a view would keep all the states

        done = list(self.model.each(forward, by_length(lengths, self.model.batch_tokens)))
        order = np.argsort([at for batch, _ in done for at in batch])
        outputs = torch.cat([output for _, output in done])[self.model.tensor(order)]
        owners = group_of(offsets_of([len(each) for each in own]))
        shares = outputs.new_tensor(lengths / np.bincount(owners, lengths)[owners])
        means = outputs.new_zeros(len(inputs), *outputs.shape[1:])
        weighted = outputs * shares.view(-1, *[1] * (outputs.dim() - 1))
        return means.index_add_(0, self.model.tensor(owners), weighted)

    def _windows(self, given: Input) -> list[Input]:
        """Every text is cut into the fewest equal parts that fit, and like parts go together."""
        room = self.model.window - sum(map(len, given.marks))
        if room < len(given.texts):
            raise RepassError(f"a window of {self.model.window} is too short.", self.model.name)
        parts = next(n for n in count(1) if sum(-(-len(t) // n) for t in given.texts) <= room)
        if parts > 1 and not self._warned:
            message = "%s reads %d tokens at once, so longer input is scored in parts."
            log.warning(message, self.model.name, self.model.window)
            self._warned = True
        cuts = [
            [t[len(t) * at // parts : len(t) * (at + 1) // parts] for t in given.texts]
            for at in range(parts)
        ]
        return [Input(given.marks, tuple(texts)) for texts in cuts]


class JointScorer(Scorer):
    """Reads the texts of a row together, so MBR takes a pass of the network for each pair."""

    @abstractmethod
    def _inputs(self, source: Tokens | None, text: Tokens, reference: Tokens | None) -> list[Input]:
        """The inputs whose scores are averaged: as many for one row of a call as for another."""

    def _score(self, rows: Sequence[Row]) -> Tensor:
        tokens = self._tokens(text for row in rows for text in row)
        inputs = [
            each
            for source, text, reference in rows
            for each in self._inputs(tokens.get(source), tokens[text], tokens.get(reference))
        ]
        return self._run(inputs).view(len(rows), -1).mean(1)


class VectorScorer(Scorer):
    """Encodes each text once, and scores rows from the vectors."""

    def __init__(self, model: Pretrained) -> None:
        super().__init__(model)
        self._marks = boundaries(model)
        self._vectors: dict[str, Tensor] = {}

    @abstractmethod
    def _compare(self, source: Tensor | None, text: Tensor, reference: Tensor | None) -> Tensor:
        """A score for each row of the vectors."""

    @abstractmethod
    def _compare_all(self, source: Tensor | None, texts: Tensor) -> Tensor:
        """`_compare` for one source, with each of the texts as the reference of each."""

    def _score(self, rows: Sequence[Row]) -> Tensor:
        vectors = self._embed(text for row in rows for text in row)
        sources, texts, references = zip(*rows, strict=True)
        return self._compare(
            None if sources[0] is None else vectors(sources),
            vectors(texts),
            None if references[0] is None else vectors(references),
        )

    def _score_pairs(self, groups: Sequence[Group], reference: bool) -> list[Floats]:
        if not reference:
            return super()._score_pairs(groups, reference)
        groups = [(self._as_read((source, "", ""))[0], texts) for source, texts in groups]
        with self.model.scoring():
            vectors = self._embed(text for source, texts in groups for text in (source, *texts))

            def table(batch: list[Group]) -> Tensor:
                ((source, texts),) = batch
                return self._compare_all(
                    None if source is None else vectors([source]), vectors(texts)
                )

            tables = self.model.each(table, ([group] for group in groups))
            return [self._checked(scores) for _, scores in tables]

    def _embed(self, texts: Iterable[str | None]) -> Callable[[Sequence[Any]], Tensor]:
        """Encodes those that are new. Gives a function from some of the texts to their vectors."""
        if len(self._vectors) > _VECTORS:
            self._vectors.clear()
        if new := self._tokens(text for text in texts if text not in self._vectors):
            vectors = self._run([Input(self._marks, (tokens,)) for tokens in new.values()])
            self._vectors.update(zip(map(str, new), vectors, strict=True))
        return lambda some: torch.stack([self._vectors[text] for text in some])


def pair_marks(model: Pretrained) -> tuple[Tokens, Tokens, Tokens]:
    """What the tokenizer puts before, between and after two texts."""
    [word] = encode(model, ["a"])
    whole = tuple(model.tokenizer("a", "a")["input_ids"])
    first, second = (at for at in range(len(whole)) if whole[at : at + len(word)] == word)
    return whole[:first], whole[first + len(word) : second], whole[second + len(word) :]


def _chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
