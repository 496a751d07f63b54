"""The checks of a translation, and its use of terms, as columns."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from repass import terms
from repass.checks import GRAVITY
from repass.checks.failures import find_failures
from repass.data.language import Language
from repass.data.nbest import NBest
from repass.features.term_steps import TermSteps
from repass.terms import FOUND, INFLECTED, MISSING

if TYPE_CHECKING:  # slow to import
    from repass.terms.matching import TermCheck


class Checks:
    """Minus the number of checks that a hypothesis fails, and a column of 0 or -1 for each."""

    def score(self, nbest: NBest) -> Mapping[str, list[int]]:
        failures = find_failures(nbest, Language.of(nbest.form.language).base)
        each = {name: [-(name in own) for own in failures] for name in GRAVITY}
        return {"checks": [-len(own) for own in failures], **each}


class Terms(TermSteps):
    """How many listed terms a hypothesis has, with the columns `inflected` and `missing`.

    Args:
        file: A term list or glossary, beside each segment's own terms.
        source_language: The language of the glossary's source phrases.
    """

    def __init__(self, file: Path | None = None, *, source_language: str | None = None) -> None:
        super().__init__()
        self._file, self._source = file, Language.of(source_language).base
        self._checks: dict[str | None, TermCheck] = {}  # by target language
        self._read = cache(self._read_file)

    def _read_file(self, language: str | None) -> terms.Terms:
        from repass.terms.files import read_terms

        return read_terms(self._file, self._source, language) if self._file else ()

    def _terms_for_all(self, nbest: NBest) -> terms.Terms:
        """A glossary's terms depend on the source, and count only once a path is scored."""
        shared = self._read(Language.of(nbest.form.language).base)
        return () if isinstance(shared, Mapping) else shared

    def score(self, nbest: NBest) -> Mapping[str, list[int]]:
        from repass.terms.matching import TermCheck

        language = Language.of(nbest.form.language).base
        if language not in self._checks:
            self._checks[language] = TermCheck(self._read(language), self._source, language)
        usage = self._checks[language].usage(nbest)
        return {
            "terms": [len(own[FOUND]) for own in usage],
            "inflected": [len(own[INFLECTED]) for own in usage],
            "missing": [-len(own[MISSING]) for own in usage],
        }
