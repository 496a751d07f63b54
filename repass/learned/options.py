"""The options that each learned metric shares with its feature, and the model that they open."""

import re
import threading
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar, Literal
from weakref import WeakValueDictionary

from repass.errors import RepassError, missing_extra
from repass.models.hardware import Precision
from repass.models.pretrained.hub import at_revision, resolve

if TYPE_CHECKING:
    from repass.learned.scorer import Scorer

_opening = threading.Lock()
_open: "WeakValueDictionary[object, Scorer]" = WeakValueDictionary()


@dataclass(eq=False)
class Options(ABC):
    """What every learned metric and its feature take.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit; by default the latest.
        window: The most tokens read at once; by default the model's.
        batch_tokens: Tokens in a batch; by default 1024, or 8192 on a GPU.
        precision: `bfloat16` is faster, but changes scores slightly.
    """

    kind: ClassVar[str]
    is_error: ClassVar[bool] = False

    model: str
    _: KW_ONLY
    revision: str | None = None
    window: int | None = None
    batch_tokens: int | None = None
    precision: Precision = "float32"  # on any hardware, so that scores equal published ones

    def __post_init__(self) -> None:
        if not find_spec("transformers"):
            raise missing_extra("transformers", f"'{self.kind}'")
        self.model = at_revision(self.model, self.revision)
        self._folder = resolve(self.model).resolve()

    @cached_property
    def scorer_model(self) -> "Scorer":
        """Opened on first use. A metric, a feature and a utility of one model share it."""
        own = [getattr(self, each.name) for each in fields(self) if each.name != "reference"]
        key = self.kind, self._folder, *own
        with _opening:
            if (scorer := _open.get(key)) is None:
                scorer = _open[key] = self.open()
                scorer.model.speed_up(self.precision)
        return scorer

    @abstractmethod
    def open(self) -> "Scorer": ...

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "scorer_model"}


class CometOptions(Options):
    kind = "comet"

    def open(self) -> "Scorer":
        from repass.learned.comet import open_comet

        return open_comet(self.model, self.window, self.batch_tokens)


@dataclass(eq=False, kw_only=True)
class MetricXOptions(Options):
    """The options of MetricX.

    Args:
        version: Which MetricX it is; by default from its name.
    """

    kind, is_error = "metricx", True

    version: Literal["23", "23-qe", "24"] | None = None

    def open(self) -> "Scorer":
        from repass.learned.metricx import MetricXScorer

        named = re.findall(r"metricx[-_]?(24|23-qe|23)", self.model.lower())
        if not (self.version or named):
            cause = "its name does not say which MetricX it is, and each has its own input."
            raise RepassError(f"{cause} Set version to 24, 23 or 23-qe.", self.model)
        return MetricXScorer(self.model, self.version or named[-1], self.window, self.batch_tokens)


@dataclass(eq=False, kw_only=True)
class PairOptions(Options):
    """The options of a classifier of two texts.

    Args:
        label: The class of good hypotheses; by default `entailment`.
    """

    kind = "pair"

    label: str | None = None

    def open(self) -> "Scorer":
        from repass.learned.pair import PairScorer

        return PairScorer(self.model, self.label, self.window, self.batch_tokens)


class EmbeddingOptions(Options):
    kind = "embedding"

    def open(self) -> "Scorer":
        from repass.learned.embedding import EmbeddingScorer

        return EmbeddingScorer(self.model, self.window, self.batch_tokens)
