"""The length of each hypothesis, which offsets a language model's bias towards short text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from repass.data.nbest import NBest


@dataclass(frozen=True, kw_only=True)
class Length:
    unit: Literal["words", "characters"] = "words"

    def score(self, nbest: NBest) -> Mapping[str, list[int]]:
        if self.unit == "words":
            return {"length": [len(text.split()) for text in nbest.texts]}
        return {"length": [sum(map(len, text.split())) for text in nbest.texts]}
