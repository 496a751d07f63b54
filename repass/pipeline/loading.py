"""Reading a pipeline file: its TOML, its variables and where its paths lead."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from repass.data.files import read_text, with_encoding
from repass.data.limits import NESTING, too_deep
from repass.errors import RepassError, suggest
from repass.passes.component import SET, Component
from repass.pipeline.schema import VERSION, PipelineFile, UnknownKey
from repass.plugins.environment import is_secret

VARIABLE = re.compile(r"\{\{([A-Za-z_]\w*)\}\}|\{([A-Za-z_]\w*)\}")


class Pipeline:
    """A checked pipeline, with its variables filled in.

    It comes from a file, or as tables whose strings are taken as they are. `settings` replace its
    top-level keys. `objects` are a Python program's metrics and features, by the names they go by.
    """

    def __init__(
        self,
        source: Path | Mapping[str, Any],
        overrides: Mapping[str, str] | None = None,
        settings: Mapping[str, Any] | None = None,
        objects: Mapping[str, Component] | None = None,
    ) -> None:
        self.path = source if isinstance(source, Path) else None
        self.objects = objects or {}
        self._text = read_text(source) if isinstance(source, Path) else ""
        self._overrides = overrides or {}
        self._from_command_line: set[str] = set()
        tables = self._parse() if isinstance(source, Path) else dict(source)
        self._variables = self._read_variables(tables.pop("vars", {}))
        tables = self._fill(tables) if self.path or self._variables else tables
        given = {key: value for key, value in (settings or {}).items() if value is not None}
        try:
            self.file = PipelineFile.model_validate(tables | given)
        except ValidationError as error:
            raise self._invalid(error) from None
        root = (self.path.parent if self.path else Path()) / self.file.root
        self.root = Path() if root.resolve() == Path.cwd() else root

    @property
    def secrets(self) -> dict[str, str]:
        """The variables that are named as credentials are. Their values are never stored."""
        return {name: str(v) for name, v in self._variables.items() if is_secret(name) and v}

    def locate(self, name: str) -> Path:
        """A path is relative to the file's root; one that `--var` began, to the current folder."""
        path = Path(name).expanduser()
        path = path if name == "-" or name in self._from_command_line else self.root / path
        return with_encoding(path, self.file.encoding)

    @contextmanager
    def at(self, *keys: str | int) -> Iterator[None]:
        """Give an error the file and line of the table that caused it."""
        try:
            yield
        except RepassError as error:
            if self.path is None:
                raise
            named = re.search(r"(?:option|key|:) '([\w-]+)'", str(error))
            line = self._line_of([*keys, named[1]] if named else keys)
            raise RepassError(str(error), self.path, line) from None

    def _parse(self) -> dict[str, Any]:
        try:
            tables = tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            line = int(found[1]) if (found := re.search(r"line (\d+)", str(error))) else None
            raise RepassError(f"not valid TOML: {error}.", self.path, line) from None
        except RecursionError:
            tables = None
        except ValueError as error:  # a number of thousands of digits
            raise RepassError(f"not valid TOML: {error}.", self.path) from None
        if tables is None or too_deep(tables):
            raise RepassError(f"values nest more than {NESTING} deep. Flatten them.", self.path)
        if (version := tables.get("version", VERSION)) != VERSION:
            cause = f"pipeline format {version}, but this repass reads {VERSION}. Upgrade repass."
            raise RepassError(cause, self.path)
        return tables

    def _read_variables(self, declared: object) -> dict[str, Any]:
        if not isinstance(declared, dict):
            raise RepassError("'vars' must be a table.", self.path, self._line_of(["vars"]))
        variables = dict(declared)
        for name, value in self._overrides.items():
            if name not in declared and f"{{{name}}}" not in self._text:
                cause = f"--var {name}: the file has no such variable. {suggest(name, declared)}"
                raise RepassError(cause, self.path)
            kind = type(declared.get(name))
            try:
                variables[name] = kind(value) if kind in (int, float) else value
            except ValueError:
                cause = f"--var {name}={value}: this must be a number like {declared[name]}."
                raise RepassError(cause, self.path) from None
        return variables

    def _fill(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._fill(item) for item in value]
        if not isinstance(value, str):
            return value
        whole = VARIABLE.fullmatch(value)
        filled = self._value_of(whole) if whole else VARIABLE.sub(self._text_of, value)
        for found in VARIABLE.finditer(value):
            # The path is the whole string, what follows `!`, or a part of `KIND:MODEL,key=value`.
            if found[2] in self._overrides and value[: found.start()][-1:] in ("", "!", ":", "="):
                rest = VARIABLE.sub(self._text_of, value[found.start() :])
                self._from_command_line.update((rest, rest.split(",")[0]))
        return filled

    def _text_of(self, found: re.Match[str]) -> str:
        return str(self._value_of(found))

    def _value_of(self, found: re.Match[str]) -> Any:
        if found[1] or found[0] == SET:
            return f"{{{found[1] or found[2]}}}"
        if found[2] not in self._variables:
            raise RepassError(
                f"{found[0]} has no value. Set it under [vars] or with --var {found[2]}=VALUE, "
                f"or write {{{found[0]}}} for the braces themselves.",
                self.path,
                self._text.count("\n", 0, max(0, self._text.find(found[0]))) + 1,
            )
        return self._variables[found[2]]

    def _invalid(self, error: ValidationError) -> RepassError:
        first = error.errors()[0]
        # The tail of a location may name a member of a union, such as `str`, rather than a key.
        keys = [
            key for key in first["loc"] if not re.match(r"str$|dict\[|list\[|function-", str(key))
        ]
        place = ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)
        if isinstance(unknown := first.get("ctx", {}).get("error"), UnknownKey):
            cause, keys = f"{place}: {unknown}" if place else str(unknown), [*keys, unknown.key]
        elif first["type"] == "missing":
            cause = f"'{place}' is missing. docs/options.md lists the keys."
        elif first["type"] in ("model_type", "dict_type"):
            cause = f"'{place}' must be a table, such as {{ key = value }}."
        else:
            cause = f"'{place}' cannot be {first['input']!r}: {first['msg'].lower()}."
        return RepassError(cause, self.path, self._line_of(keys))

    def _line_of(self, keys: Sequence[str | int]) -> int | None:
        """The line that the keys lead to. tomllib keeps no positions, so this searches the text."""
        code = re.sub(r"(?m)^[ \t]*#.*", "", self._text)
        position, pattern = None, re.compile("")
        for key in keys:
            if isinstance(key, str):
                pattern = re.compile(rf"""(?<![\w/-]){re.escape(key)}["']?\s*[=\].]""")
            for _ in range(1 if isinstance(key, str) else key):
                if found := pattern.search(code, 0 if position is None else position + 1):
                    position = found.start()
        return None if position is None else code.count("\n", 0, position) + 1


def as_toml(tables: Mapping[str, Any]) -> str:
    """A file that means what these tables do: braces in their strings are not variables."""
    import tomli_w

    def escaped(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: escaped(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(escaped, value))
        if not isinstance(value, str):
            return value
        return re.sub(r"\{[A-Za-z_]\w*\}", lambda m: m[0] if m[0] == SET else f"{{{m[0]}}}", value)

    return tomli_w.dumps({"version": VERSION, **escaped(tables)})
