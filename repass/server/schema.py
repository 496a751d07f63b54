"""The bodies, for the OpenAPI description alone. requests.py does the checking."""

from typing import Any

_HYPOTHESIS = {
    "type": "object",
    "description": "Other numbers are columns, as natural logs; other values are details.",
    "required": ["text"],
    "properties": {
        "text": {"type": "string"},
        "score": {"type": ["number", "null"], "description": "the first pass's total"},
        "system": {"type": "string", "description": "for a bundle that combines systems"},
    },
}
_SEGMENT = {
    "type": "object",
    "description": "A line of repass's JSON format. Other keys are its context, such as `terms`.",
    "required": ["hyps"],
    "properties": {
        "id": {"type": ["string", "integer"], "description": "by default, its place from 0"},
        "source": {"type": "string"},
        "hyps": {"type": "array", "items": _HYPOTHESIS, "description": "best first"},
    },
}
_ANSWER = {
    "type": "object",
    "description": "The chosen hypothesis, with its columns and details.",
    "required": ["id", "text"],
    "properties": {"id": {"type": "string"}, "text": {"type": "string"}},
}
_EXAMPLE = {"id": "u1", "hyps": [{"text": "a cap", "score": -1}, {"text": "a cat", "score": -1.2}]}
_REFUSALS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The request came from a web page, or for another host's name.",
    408: "The body did not arrive in time.",
    413: "The body, a list or the request is past a limit.",
    422: "The segments are not what the bundle needs.",
    429: "The queue is full.",
}


def _json(key: str, value: dict[str, Any], **more: Any) -> dict[str, Any]:
    schema = {"type": "object", "required": [key], "properties": {key: value}}
    return {"content": {"application/json": {"schema": schema, **more}}}


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    cause = _json("detail", {"type": "string"})
    return {status: {"description": _REFUSALS[status], **cause} for status in statuses}


_BODY = _json("segments", {"type": "array", "items": _SEGMENT}, example={"segments": [_EXAMPLE]})
REQUEST = {"requestBody": {"required": True, **_BODY}}
RESPONSES = refusals(*_REFUSALS) | {200: _json("segments", {"type": "array", "items": _ANSWER})}
