"""Rescore, rerank and combine N-best lists. The names here are the public ones."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from repass.api.combining import combine_systems
    from repass.api.correcting import correct
    from repass.api.evaluating import evaluate
    from repass.api.judging import human_scores
    from repass.api.models import train
    from repass.api.ranking import rerank, tune
    from repass.api.running import run
    from repass.api.scoring import read, score
    from repass.bundle.loaded import Bundle, load
    from repass.correctors.base import Proposal
    from repass.data.form import Form
    from repass.data.listing import Listing
    from repass.data.nbest import NBest
    from repass.data.sparse import Sparse
    from repass.errors import RepassError
    from repass.features.base import Needs
    from repass.metrics.base import Metric
    from repass.passes.text import text_step
    from repass.text.splitting import merge_sentences, split_sentences

__version__ = "0.2.0"
__all__ = [
    "Bundle",
    "Form",
    "Listing",
    "Metric",
    "NBest",
    "Needs",
    "Proposal",
    "RepassError",
    "Sparse",
    "combine_systems",
    "correct",
    "evaluate",
    "human_scores",
    "load",
    "merge_sentences",
    "read",
    "rerank",
    "run",
    "score",
    "split_sentences",
    "text_step",
    "train",
    "tune",
]

# Imported on first use, so that `repass --help` does not wait for numpy.
_HOMES = {
    "Bundle": "bundle.loaded",
    "Form": "data.form",
    "Listing": "data.listing",
    "Metric": "metrics.base",
    "NBest": "data.nbest",
    "Needs": "features.base",
    "Proposal": "correctors.base",
    "RepassError": "errors",
    "Sparse": "data.sparse",
    "combine_systems": "api.combining",
    "correct": "api.correcting",
    "evaluate": "api.evaluating",
    "human_scores": "api.judging",
    "load": "bundle.loaded",
    "merge_sentences": "text.splitting",
    "read": "api.scoring",
    "rerank": "api.ranking",
    "run": "api.running",
    "score": "api.scoring",
    "split_sentences": "text.splitting",
    "text_step": "passes.text",
    "train": "api.models",
    "tune": "api.ranking",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'repass' has no attribute '{name}'")
    return getattr(import_module(f"repass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    """For completion in a notebook."""
    return sorted([*__all__, "__version__"])
