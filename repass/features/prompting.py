"""What the uses of a chat model share: a template, and the terms and segments that go into it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from rapidfuzz import fuzz, process

from repass.features.base import Needs
from repass.features.pretrained import earlier_segments
from repass.models.llm.client import Client
from repass.models.llm.prompts import Template, Values, token_limit
from repass.plugins.options import require
from repass.terms import Terms
from repass.terms.phrases import listed, written
from repass.workers.requests import Json

_MOST_TERMS = 20  # in a prompt


@dataclass(eq=False, kw_only=True)
class Prompting(Client):
    places: ClassVar[Sequence[str]] = ("text", "earlier", "terms", "language")

    prompt: Path | None = None
    terms: Path | None = None
    previous: int = 2
    max_tokens: int | None = None
    temperature: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.previous >= 0 and self.temperature >= 0 and (self.max_tokens or 1) > 0,
            "previous and temperature must be at least 0, and max_tokens above 0.",
        )
        self._template = Template.read(self.prompt, self.places) if self.prompt else None
        looks_back = not self._template or "earlier" in self._template.names
        self.needs = Needs(whole_list=looks_back and self.previous > 0)

    def earlier(self, texts: Sequence[str], groups: Sequence[object]) -> Iterator[list[str]]:
        for segments in earlier_segments(groups, self.previous):
            yield [texts[at] for at in segments if texts[at].strip()]

    def request(self, usual: str, values: Values, **settings: Any) -> Json:
        """`usual` is the template to use if the user gave none."""
        return {
            "messages": (self._template or Template(usual)).messages(values),
            "max_tokens": self.max_tokens or token_limit(values["text"][0]),
            "temperature": self.temperature,
            **settings,
        }


class TermPicker:
    """Picks the terms that a segment may need."""

    def __init__(self, terms: Terms) -> None:
        from repass.terms.matching import PhraseFinder  # the stemmers are slow to import

        self._glossary = terms if isinstance(terms, Mapping) else {}
        self._sources = PhraseFinder(self._glossary, None)
        self._phrases = listed(terms)

    def __call__(self, text: str, source: str | None) -> dict[str, str]:
        """Each term, and how the prompt shows it."""
        phrases = [] if source and self._glossary else self._phrases
        if len(phrases) > _MOST_TERMS:
            near = process.extract(
                text,
                phrases,
                scorer=fuzz.partial_ratio,
                processor=str.lower,
                limit=_MOST_TERMS,
                score_cutoff=70,
            )
            phrases = [each[0] for each in near]
        found = {written(phrase): phrase for phrase in phrases}
        for match in self._sources.find(source or ""):
            own = self._glossary[match.phrase]
            for term in [own] if isinstance(own, str) else own:
                found[term] = f"{match.phrase} = {term}"
        return found
