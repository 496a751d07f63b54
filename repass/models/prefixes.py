"""Estimates for unfinished words, by which a search that spells words can compare them early."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Floats, Ints, offsets_of
from repass.models.trie import PrefixTrie, build_trie


def letters_of(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """The texts' code points without their case, and offsets."""
    folded = [text.casefold() for text in texts]
    letters = np.frombuffer("".join(folded).encode("utf-32-le", "surrogatepass"), "<u4")
    return letters.astype(np.int64), offsets_of(list(map(len, folded)))


@dataclass(frozen=True, eq=False)
class Prefixes:
    """A trie of letters. Each column has a value for each node, then one for any other prefix.

    The key of the feature's main column is "".
    """

    trie: PrefixTrie
    columns: Mapping[str, Floats]

    @classmethod
    def of_model(cls, words: Sequence[str], log_probs: Floats, unknown: float) -> "Prefixes":
        """A prefix has the log probability of its likeliest word, which may be an unknown one."""
        trie = build_trie(*letters_of(words))
        best = np.maximum(_best_below(trie, log_probs), unknown)
        oov = np.append(np.zeros(len(trie)), 1.0)
        return cls(trie, {"": np.concatenate([[0.0], best[1:], [unknown]]), "oov": oov})

    @classmethod
    def of_rewards(cls, rewards: Mapping[str, float]) -> "Prefixes":
        """Each letter earns an equal part of its word's reward."""
        trie = build_trie(*letters_of(list(rewards)))
        rates = np.array([*rewards.values()]) / trie.depth[trie.last]
        return cls(trie, {"": np.append(_best_below(trie, rates).clip(0) * trie.depth, 0.0)})


def _best_below(trie: PrefixTrie, values: Floats) -> Floats:
    best = np.full(len(trie), -np.inf)
    np.maximum.at(best, trie.last, values)
    for level in reversed(trie.levels()[1:]):
        np.maximum.at(best, trie.parent[level], best[level].copy())
    return best
