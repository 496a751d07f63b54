"""The whole-sentence model's options: defaults by the size of the text, and the paper's."""

from dataclasses import dataclass, replace
from typing import Literal

from repass.models.neural.settings import Settings

Architecture = Literal["lstm", "bilstm"]
NoiseKind = Literal["edits", "substitutions", "ngram", "lstm", "lists"]
Reference = Literal["ngram", "none"]
Preset = Literal["switchboard", "interaction", "sequences"]


@dataclass(frozen=True, kw_only=True)
class SentenceSettings(Settings):
    """`batch` counts the words of the noise too, and `layers` is always 1."""

    samples: int  # noise sentences for each true one: the paper's ν
    architecture: Architecture = "lstm"
    noise: NoiseKind = "edits"
    edits: int = 3
    order: int = 2
    reference: Reference = "ngram"
    length_term: bool = True


BY_SIZE = (
    SentenceSettings(
        embedding=48, hidden=64, dropout=0.1, batch=1024, rate=0.005, epochs=5, samples=4
    ),
    SentenceSettings(
        embedding=64, hidden=96, dropout=0.1, batch=3072, rate=0.005, epochs=5, samples=3
    ),
    SentenceSettings(
        embedding=256, hidden=256, dropout=0.0, batch=8192, rate=0.002, epochs=4, samples=4
    ),
)

# ν = 20 is from the paper's sequence tasks. It uses plain SGD, where we use AdamW.
_PAPER = SentenceSettings(
    embedding=512,
    hidden=512,
    dropout=0.0,
    batch=6144,  # the paper's 512 sentences, at its ten words and two boundaries
    rate=0.002,
    epochs=None,
    samples=20,
    reference="none",
    length_term=False,
)
PRESETS: dict[Preset, SentenceSettings] = {
    "switchboard": _PAPER,
    "interaction": replace(_PAPER, embedding=265, hidden=265, noise="ngram", edits=1),
    "sequences": replace(
        _PAPER,
        embedding=200,
        hidden=700,
        architecture="bilstm",
        noise="substitutions",
        edits=1,
        order=4,
    ),
}
