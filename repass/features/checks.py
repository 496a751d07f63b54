"""The checks of a translation, and its use of terms, as columns."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from repass.checks import GRAVITY
from repass.checks.failures import find_failures
from repass.data.language import Language
from repass.data.nbest import NBest
from repass.terms import FOUND, INFLECTED, MISSING

if TYPE_CHECKING:  # slow to import
    from repass.terms.matching import TermCheck


class Checks:
    """Minus the number of checks that a hypothesis fails, and a column of 0 or -1 for each."""

    def score(self, nbest: NBest) -> Mapping[str, list[int]]:
        failures = find_failures(nbest, Language.of(nbest.form.language).base)
        each = {name: [-(name in own) for own in failures] for name in GRAVITY}
        return {"checks": [-len(own) for own in failures], **each}


class Terms:
    """How many terms a hypothesis has: its segment's own, and those of a list or glossary."""

    def __init__(self, file: Path | None = None, *, source_language: str | None = None) -> None:
        self._file, self._source = file, Language.of(source_language).base
        self._checks: dict[str | None, TermCheck] = {}  # by target language

    def score(self, nbest: NBest) -> Mapping[str, list[int]]:
        from repass.terms.files import read_terms
        from repass.terms.matching import TermCheck

        language = Language.of(nbest.form.language).base
        if language not in self._checks:
            shared = read_terms(self._file, self._source, language) if self._file else ()
            self._checks[language] = TermCheck(shared, self._source, language)
        usage = self._checks[language].usage(nbest)
        return {
            "terms": [len(own[FOUND]) for own in usage],
            "inflected": [len(own[INFLECTED]) for own in usage],
            "missing": [-len(own[MISSING]) for own in usage],
        }
