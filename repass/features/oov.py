"""The out-of-vocabulary rate: the plainest sign that a model does not fit the hypotheses."""

import re
from functools import partial

from repass.errors import log
from repass.features.rates import Rate

HIGH_RATE = 0.15  # a small model of the right kind of text stays under this
_TINY = 5000  # a model of fewer words is allowed twice the rate
_TRAINED_BY_A_RUN = re.compile(r"^(?:\d+-)?([\w-]+)-[0-9a-f]{16}\.model")  # in a cache or bundle


def oov_rate(model_name: str, unknown_words: int, total_words: int, known: int = _TINY) -> Rate:
    """For a feature's `figures`. Nothing is logged until the counts of a whole set are added up."""
    return Rate(unknown_words, total_words, partial(report_oov, model_name, known=known))


def report_oov(model_name: str, unknown_words: int, total_words: int, known: int = _TINY) -> float:
    """Log the share of words that a model does not know, as a warning if high, and return it.

    `known` is the size of the model's vocabulary.
    """
    rate = unknown_words / total_words if total_words else 0.0
    name = _TRAINED_BY_A_RUN.sub(r"The \1 model", model_name)
    found = f"{name}: {rate:.1%} of the words ({unknown_words:,} of {total_words:,}) are OOV."
    if rate > HIGH_RATE * (1 + (known < _TINY)):
        log.warning(
            f"{found} Check that the model and the hypotheses agree in language, case, tokenisation"
            " and subwords, or train the model on text that looks like the hypotheses."
        )
    else:
        log.info(found)
    return rate
