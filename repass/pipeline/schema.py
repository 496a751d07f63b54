"""The keys of a pipeline file. docs/pipeline.md says what each means."""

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
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)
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
    systems: Names | dict[str, str] = []
    ref: Names = []
    source: str | dict[str, str] | None = None
    terms: str | None = None
    context: str | None = None
    audio: str | None = None
    format: str | None = None


class TuneTable(_Table):
    on: str = "dev"
    metric: Use | None = None
    tokenize: str | None = None
    optimizer: Use | None = None
    fix: Annotated[dict[str, float | None], BeforeValidator(_as_fixed)] = {}
    runs: int | None = Field(None, ge=1)
    folds: int = Field(0, ge=0)
    rounds: int | None = Field(None, ge=0)
    text_passes: bool | list[str] = True


class PassTable(_Table):
    """Any other key is an option of the kind of pass, and is checked against that."""

    model_config = ConfigDict(extra="allow")
    takes_options = True

    use: str
    only: Names = []
    features: Names = []
    weights: str | dict[str, float] | None = None
    tune: TuneTable | None = None


class PipelineFile(_Table):
    version: int = VERSION
    root: str = "."
    encoding: str | None = None
    language: str | None = None
    keep: int | None = Field(None, ge=0)
    ablation: bool | Literal["full"] = True
    seed: int = Field(1, ge=0)
    metric: Use | list[Use] | None = None
    vars: dict[str, Any] = {}
    sets: dict[str, SetTable] = Field(min_length=1)
    features: dict[str, Use] = {}
    passes: list[PassTable] = Field(min_length=1)
