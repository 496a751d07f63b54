"""The keys of a pipeline file. The manual's table of keys is made from the fields' docstrings.

Keys that only some kinds of pass take are described by `Pass.keys`, and those of every plug-in by
`COMPONENT_KEYS` in passes/component.py.
"""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from repass.errors import suggest

VERSION = 1


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _as_fixed(value: object) -> object:
    names = _as_list(value)
    return dict.fromkeys(map(str, names)) if isinstance(names, list) else value


Names = Annotated[list[str], BeforeValidator(_as_list)]
Use = str | dict[str, Any]  # "KIND:MODEL,option=value", or a table with `use` and the options


class UnknownKey(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        super().__init__(f"unknown key '{key}'. {suggest(key, known)}")
        self.key = key


class _Table(BaseModel):
    model_config = ConfigDict(
        strict=True, frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
    takes_options: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: object) -> object:
        if isinstance(table, dict) and not cls.takes_options:
            for key in table:
                if key not in cls.model_fields:
                    raise UnknownKey(key, list(cls.model_fields))
        return table


class SetTable(_Table):
    nbest: str | None = None
    """One system's list or lattices."""
    systems: Names | dict[str, str] = []
    """Several systems: files, patterns (`!` excludes), or a table by name."""
    ref: Names = []
    """Reference files or patterns; by default the list's own."""
    source: str | dict[str, str] | None = None
    """The source text, or a table by system. Alone, a decoder's input."""
    terms: str | None = None
    """Each segment's own terms."""
    context: str | None = None
    """A list whose keys, such as `prompt`, and references replace the set's."""
    audio: str | None = None
    """A recogniser's input."""
    format: str | None = None
    """The format, as for `--from`."""


class TuneTable(_Table):
    on: str = "dev"
    """The set to tune on."""
    metric: Use | None = None
    """By default the file's first metric."""
    tokenize: str | None = None
    """The metric's tokeniser."""
    optimizer: Use | None = None
    """The optimiser, as for `--optimizer`."""
    fix: Annotated[dict[str, float | None], BeforeValidator(_as_fixed)] = {}
    """Weights to hold: names, or a table of values."""
    runs: int | None = Field(None, ge=1)
    """Average the weights of this many seeds."""
    folds: int = Field(0, ge=0)
    """Also cross-validate, with this many folds."""
    rounds: int | None = Field(None, ge=0)
    """The most rounds of decoding (10) or lattice search (4)."""
    text_passes: bool | list[str] = True
    """Which later text steps the metric sees."""


class PassTable(_Table):
    """Any other key is an option of the kind of pass, and is checked against that."""

    model_config = ConfigDict(extra="allow")
    takes_options = True

    use: str
    """A pass, combiner, corrector, step or decoder, whose options are further keys."""
    only: Names = []
    """The systems that the pass is for; by default all."""
    features: Names = []
    """Names from `[features]`, or strings as for `-f`."""
    weights: str | dict[str, float] | None = None
    """A file or a table. With `tune`, the starting weights."""
    tune: TuneTable | None = None
    """How to tune the weights."""


class PipelineFile(_Table):
    version: int = VERSION
    """The version of this format."""
    root: str = "."
    """What paths are relative to, from the file's folder."""
    encoding: str | None = None
    """The encoding of files that are not UTF-8."""
    language: str | None = None
    """The output's language; by default judged by its script."""
    keep: int | None = Field(None, ge=0)
    """Hypotheses a segment in `output/SET.jsonl`; by default 1, or 10 after a combination."""
    ablation: bool | Literal["full"] = True
    """Report what each feature and system adds; `"full"` takes no sample."""
    seed: int = Field(1, ge=0)
    """The seed for training and tuning."""
    metric: Use | list[Use] | None = None
    """The metrics to report; by default the last one tuned for."""
    vars: dict[str, Any] = {}
    """Values for `{NAME}` in any string."""
    sets: dict[str, SetTable] = Field(min_length=1)
    """The inputs, by name."""
    features: dict[str, Use] = {}
    """Features by name: strings as for `-f`, or tables with `use` and options."""
    passes: list[PassTable] = Field(min_length=1)
    """The passes, in order."""
