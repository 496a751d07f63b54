"""The metrics' tokenisers: sacrebleu's own, and `mixed`, which splits only unspaced scripts."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from repass.data.language import Language, split_unspaced
from repass.errors import RepassError, log, suggest

Splitter = Callable[[str], Sequence[str]]

TOKENIZERS = ("13a", "none", "intl", "zh", "char", "mixed", "ja-mecab", "ko-mecab")
_DOWNLOADING = ("spm", "flores101", "flores200", "spBLEU-1K")


def default_tokenizer(language: Language, mecab: bool = True) -> str:
    """sacrebleu's choice for the language, with `char` in place of a MeCab that is not there.

    Consensus passes `mecab=False`, so that its scores do not depend on what is installed.
    """
    name = language.bleu_tokenizer
    return name if not name.endswith("-mecab") or (mecab and _is_installed(name)) else "char"


def check_tokenizer(name: str | None) -> None:
    if name in _DOWNLOADING:
        raise RepassError(
            f"the tokeniser '{name}' downloads a model, which repass never does. "
            "Use 'char' or 'intl', or score the final output with sacrebleu."
        )
    if name is not None and name not in TOKENIZERS:
        raise RepassError(f"there is no tokeniser '{name}'. {suggest(name, TOKENIZERS)}")
    if name and name.endswith("-mecab"):
        _load(name)


def tokenizer_signature(name: str) -> str:
    return str(_load(name).signature()) if name.endswith("-mecab") else name


def splitter(name: str) -> Splitter:
    """The function from a text to its tokens."""

    def split(text: str) -> list[str]:
        if name == "none" or (name == "13a" and text.isalnum()):
            return text.split()
        return str(_load(name)(text.rstrip())).split()

    return split_unspaced if name == "mixed" else split


@cache
def _is_installed(name: str) -> bool:
    try:
        _load(name)
    except RepassError:
        message = "Scoring by characters. For sacrebleu's %s: pip install 'sacrebleu[%s]'"
        log.info(message, name, name[:2])
        return False
    return True


@cache
def _load(name: str) -> Any:
    from sacrebleu.metrics.bleu import BLEU  # slow to import, and `none` does without it

    try:
        return BLEU(tokenize=name).tokenizer
    except (ImportError, RuntimeError) as error:
        if not name.endswith("-mecab"):
            raise
        raise RepassError(
            f"the tokeniser '{name}' needs MeCab: pip install 'sacrebleu[{name[:2]}]'"
        ) from error
