"""A request's body, checked against the server's limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import Any

from pydantic_core import from_json

from repass.decoders.base import AUDIO
from repass.errors import RepassError
from repass.terms import TERMS
from repass.terms.files import checked_terms

HYPOTHESES = 100_000  # in one request

_SHAPE = 'Send {"segments": [{"id": "u1", "hyps": [{"text": "a cat", "score": -1.5}]}]}.'


class Refusal(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


@dataclass(frozen=True)
class Limits:
    body: int  # bytes
    depth: int  # hypotheses of one segment
    queue: int  # requests that are being read, waiting or being answered


@dataclass(frozen=True)
class Request:
    segments: Sequence[Mapping[str, Any]]

    @cached_property
    def hypotheses(self) -> int:
        return sum(len(segment["hyps"]) or 1 for segment in self.segments)

    @cached_property
    def ids(self) -> frozenset[str]:
        """Those that the client gave."""
        return frozenset(str(segment["id"]) for segment in self.segments if "id" in segment)

    @cached_property
    def keys(self) -> tuple[frozenset[str], frozenset[str]]:
        """Those of its segments, and of its hypotheses."""
        rows = (row for segment in self.segments for row in segment["hyps"])
        return frozenset().union(*self.segments), frozenset().union(*rows)


def parse_request(body: bytes, limits: Limits) -> Request:
    try:
        given = from_json(body.removeprefix(b"\xef\xbb\xbf"), cache_strings="keys")
    except ValueError as error:
        raise Refusal(400, f"the body is not JSON in UTF-8 ({error}). {_SHAPE}") from None
    if not isinstance(given, dict) or not isinstance(segments := given.get("segments"), list):
        raise Refusal(422, f'the body has no list "segments". {_SHAPE}')
    for at, segment in enumerate(segments):
        _check(segment, f"segments[{at}]", limits)
    if (request := Request(segments)).hypotheses > HYPOTHESES:
        raise Refusal(413, f"a request may have {HYPOTHESES:,} hypotheses. Send it in parts.")
    return request


def _check(segment: object, where: str, limits: Limits) -> None:
    rows = segment.get("hyps") if isinstance(segment, dict) else None
    if not isinstance(segment, dict) or not isinstance(rows, list):
        raise Refusal(422, f'{where} is not an object with a list "hyps". {_SHAPE}')
    if len(rows) > limits.depth:
        cause = f"{where} has {len(rows):,} hypotheses, and this server takes {limits.depth:,}."
        raise Refusal(413, f"{cause} Send only the best.")
    if not all(isinstance(row, dict) and isinstance(row.get("text"), str) for row in rows):
        raise Refusal(422, f'{where} has a hypothesis that is not an object with "text". {_SHAPE}')
    if not all(isinstance(row.get("system", ""), str) for row in rows):
        raise Refusal(422, f'{where}: a hypothesis\'s "system" must be a string.')
    if not all(type(row.get("score")) in (int, float, NoneType) for row in rows):
        raise Refusal(422, f'{where}: "score" must be a number, without quotes.')
    if not isinstance(segment.get("source", ""), str):
        raise Refusal(422, f'{where}: "source" must be a string.')
    if type(segment.get("id", "")) not in (str, int):
        raise Refusal(422, f'{where}: "id" must be a string or a whole number.')
    segment.pop(AUDIO, None)  # a path, which would be taken for one on this machine
    try:
        checked_terms(segment.get(TERMS), where)
    except RepassError as error:
        raise Refusal(422, str(error)) from None
