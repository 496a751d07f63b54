"""`{env:NAME}` in an option: a value that comes from the environment and is never stored."""

import os
import re
from collections.abc import Mapping
from typing import Any

from repass.errors import RepassError

_REFERENCE = re.compile(r"\{env:([A-Za-z_]\w*)\}")
_SECRET = r"(?:token|secret|passw(?:or)?d|credentials?|(?:api|access|auth|private)[-_]?key)"
# Such as `--token VALUE` and `API_KEY=VALUE` in a command. What follows `Bearer` or `token:` may be
# prose, and so counts only if it is long and has a digit.
_BEFORE = (
    rf"--?[\w-]*{_SECRET}[ =]|\w*{_SECRET}=|(?:[\w-]*{_SECRET}: ?|bearer )(?=\S{{8}})(?=\S*\d)"
)
_WRITTEN_OUT = re.compile(rf"""(?<![\w-])({_BEFORE})(['"]?)([^\s'",&{{<\[-][^\s'",&]*)""", re.I)
_TOKENS_OF_TEXT = re.compile(r"(?:bos|eos|unk|pad|sep|cls|mask|blank|start|end|per)[-_]token", re.I)


def is_secret(name: str) -> bool:
    """Whether a variable, option or flag is named as credentials are."""
    secret = re.search(rf"(?:{_SECRET}|(?<![a-z])key)$", name, re.I)
    return bool(secret) and not _TOKENS_OF_TEXT.search(name)


def variables_in(value: Any) -> list[str]:
    """The environment variables that an option, or a table of them, refers to."""
    return list(dict.fromkeys(_REFERENCE.findall(repr(value))))


def expanded(value: Any) -> Any:
    """The option with each reference replaced by the variable's value."""
    return _map_strings(value, lambda text: _REFERENCE.sub(_value_of, text))


def _value_of(reference: re.Match[str]) -> str:
    if (value := os.environ.get(reference[1])) is None:
        raise RepassError(f"the environment variable {reference[1]} is not set. Set it.")
    return value


def without_secrets(value: Any, known: Mapping[str, str]) -> Any:
    """Options as they may be stored: each credential in them becomes a reference to a variable.

    `known` holds credentials by name. Others are recognised by the option or flag before them.
    """
    if isinstance(value, dict):
        return {key: _after(key, item, known) for key, item in value.items()}
    if isinstance(value, list | tuple):
        flags = [word if str(word).startswith("-") else "" for word in ["", *value]]
        return [_after(flag, item, known) for flag, item in zip(flags, value, strict=False)]
    if not isinstance(value, str):
        return value
    for name, secret in known.items():
        value = re.sub(rf"(?<![\w:]){re.escape(secret)}(?!\w)", _reference(name), value)

    def hidden(found: re.Match[str]) -> str:
        if _TOKENS_OF_TEXT.search(found[1]):
            return found[0]
        return found[1] + found[2] + _reference(found[1].lower().replace("bearer", "token"))

    return _WRITTEN_OUT.sub(hidden, value)


def _after(name: str, value: Any, known: Mapping[str, str]) -> Any:
    """A bare `key` is as likely to be a key of the list's segments."""
    value = without_secrets(value, known)
    named = is_secret(name) and re.search(f"{_SECRET}$", name, re.I)
    if named and isinstance(value, str) and value and not variables_in(value):
        return _reference(name)
    return value


def _reference(name: str) -> str:
    return "{env:" + re.sub(r"\W+", "_", name).strip("_").upper() + "}"


def _map_strings(value: Any, change: Any) -> Any:
    if type(value) is dict:
        return {key: _map_strings(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_map_strings(item, change) for item in value)
    return change(value) if isinstance(value, str) else value
