"""Seeded text with the statistics of a natural language, and N-best lists made from it.

    python -m benchmarks.generated text OUT --words 10000000
    python -m benchmarks.generated lists OUT.jsonl --segments 100000 --depth 100
    python -m benchmarks.generated lists OUT.nbest --segments 1000 --ref OUT.ref

Words follow a Zipf-Mandelbrot law with no last word, so the vocabulary keeps growing. Each
context of up to four words has its favourite successors, so n-grams recur about as often as
in news text. Every seed samples the same language: a model of one text predicts another.
A longer text or list begins with the shorter one of the same seed.
"""

import argparse
import functools
import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SYLLABLES = [c + v for c in "bdfghklmnprstvwz" for v in "aeiou"]
BLOCK = 4096  # Sentences that are drawn side by side.
LISTED = 50_000  # The commonest words are spelt once.
# How often a word follows from the last 0, 1, 2, 3 and 4 words.
REACH = np.cumsum([0.1, 0.55, 0.23, 0.08, 0.04])
FEATURES = ("am", "lm", "tm", "words")


def spell(rank: int) -> str:
    """Rarer words are longer."""
    word = ""
    while rank >= 0:
        rank, last = divmod(rank, len(SYLLABLES))
        word, rank = word + SYLLABLES[last], rank - 1
    return word


@functools.cache
def _listed() -> np.ndarray:
    return np.array([spell(rank) for rank in range(LISTED)], dtype=object)


def _spelt(ranks: np.ndarray) -> np.ndarray:
    words, rare = _listed()[np.minimum(ranks, LISTED - 1)], ranks >= LISTED
    words[rare] = [spell(rank) for rank in ranks[rare].tolist()]
    return words


def _zipf(uniform: np.ndarray) -> np.ndarray:
    """Ranks with a probability near 1/r for the first thousands, and 1/r² for the rest."""
    head, tail = 2.0, 9000.0
    ratio = (tail / head) ** (1 - uniform)
    return np.minimum((tail - head * ratio) / (ratio - 1 + 1e-12), 1e12).astype(np.int64)


def _mixed(values: np.ndarray) -> np.ndarray:
    for _ in range(2):
        values = (values ^ (values >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return values


def _block(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The ranks of the words of some sentences, end to end, and the sentences' lengths."""
    lengths = np.minimum(1 + rng.negative_binomial(4, 0.17, BLOCK), 100)
    ranks = np.full((BLOCK, 4 + lengths.max()), -1)
    for at in range(4, ranks.shape[1]):
        live = np.flatnonzero(lengths > at - 4)
        reach = np.searchsorted(REACH[:-1], rng.random(len(live)))
        # Which of its favourites the context takes: a longer one is surer.
        pick = (1 - rng.random(len(live))) ** (-1.5 / np.maximum(reach, 1))
        state = _mixed(np.minimum(pick, 1e15).astype(np.uint64) + np.uint64(1))
        for back in range(1, 5):
            longer = _mixed(state + ranks[live, at - back].astype(np.uint64))
            state = np.where(reach >= back, longer, state)
        favourite = (state >> np.uint64(11)) / 2.0**53
        ranks[live, at] = _zipf(np.where(reach == 0, rng.random(len(live)), favourite))
    return ranks[ranks >= 0], lengths


def sentences(seed: int = 0) -> Iterator[list[str]]:
    """Sentences of 20 words on average, without end."""
    rng = np.random.default_rng([seed, 0])
    while True:
        ranks, lengths = _block(rng)
        words = _spelt(ranks).tolist()
        for start, end in itertools.pairwise([0, *np.cumsum(lengths).tolist()]):
            yield words[start:end]


def text(words: int, seed: int = 0) -> Iterator[str]:
    """Lines, until they hold so many words."""
    for sentence in sentences(seed):
        if words <= 0:
            return
        words -= len(sentence)
        yield " ".join(sentence)


def write_text(path: Path, words: int, seed: int = 0) -> Path:
    with path.open("w") as out:
        out.writelines(line + "\n" for line in text(words, seed))
    return path


@dataclass(frozen=True)
class Segment:
    reference: str
    hypotheses: list[str]
    """Best first. A short sentence may have repeats, as in a decoder's list."""
    scores: np.ndarray
    """[hypothesis, FEATURES]. The first pass ranks by their sum, which tuning can beat."""


def _segment(words: list[str], depth: int, rng: np.random.Generator) -> Segment:
    """Each word has one likely error, and each hypothesis makes its own share of those."""
    right = np.array([word + " " for word in words], dtype=object)
    kind, other = rng.random(len(words)), _spelt(_zipf(rng.random(len(words)))) + " "
    wrong = np.where(kind < 0.7, other, np.where(kind < 0.85, "", right + other))
    added = np.where(kind < 0.7, 0.0, np.where(kind < 0.85, -1.0, 1.0))
    doubt = rng.uniform(0.05, min(0.9, 8 / len(words) + 0.1), len(words))
    errs = rng.random((depth, len(words))) < doubt
    costs = rng.normal([0.2, 0.6, 0.4], [2.0, 1.0, 1.0], (len(words), 3))
    noise = rng.normal(0, 0.1, (depth, 3))
    scores = np.column_stack([noise - errs @ costs - 2 * len(words), errs @ added + len(words)])
    order = np.argsort(-scores.sum(axis=1))
    texts = ["".join(row)[:-1] for row in np.where(errs[order], wrong, right).tolist()]
    return Segment(" ".join(words), texts, scores[order].round(3))


def segments(count: int, depth: int = 100, seed: int = 1) -> Iterator[Segment]:
    """Lists of `depth` hypotheses. Their default seed is not the text's, so as not to leak."""
    rng = np.random.default_rng([seed, 1])
    for words in itertools.islice(sentences(seed), count):
        yield _segment(words, depth, rng)


def _jsonl(number: int, segment: Segment) -> str:
    row = '{"text": "%s", "am": %.3f, "lm": %.3f, "tm": %.3f, "words": %d}'
    rows = zip(segment.hypotheses, *segment.scores.T.tolist(), strict=True)
    hyps = ", ".join(map(row.__mod__, rows))
    return f'{{"id": "{number}", "ref": "{segment.reference}", "hyps": [{hyps}]}}\n'


def _moses(number: int, segment: Segment) -> str:
    row = f"{number} ||| %s ||| am= %.3f lm= %.3f tm= %.3f words= %d ||| %.3f\n"
    totals = segment.scores.sum(axis=1).tolist()
    rows = zip(segment.hypotheses, *segment.scores.T.tolist(), totals, strict=True)
    return "".join(map(row.__mod__, rows))


def write_lists(
    path: Path, count: int, depth: int = 100, seed: int = 1, references: Path | None = None
) -> Path:
    """`count` segments: as jsonl, references included, if the name ends so; else as Moses does."""
    lines = _jsonl if path.suffix == ".jsonl" else _moses
    with ExitStack() as files:
        out = files.enter_context(path.open("w"))
        refs = files.enter_context(references.open("w")) if references else None
        for number, segment in enumerate(segments(count, depth, seed)):
            out.write(lines(number, segment))
            if refs:
                refs.write(segment.reference + "\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("kind", choices=["text", "lists"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--segments", type=int, default=1000)
    parser.add_argument("--depth", type=int, default=100)
    parser.add_argument("--ref", type=Path, help="where to write the references")
    parser.add_argument("--seed", type=int)
    args = parser.parse_args()
    seed = {} if args.seed is None else {"seed": args.seed}
    if args.kind == "text":
        write_text(args.out, args.words, **seed)
    else:
        write_lists(args.out, args.segments, args.depth, references=args.ref, **seed)


if __name__ == "__main__":
    main()
