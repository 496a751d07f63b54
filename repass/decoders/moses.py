"""Moses, phrase-based or hierarchical, from the user's own binary and moses.ini."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, Literal

from repass.data.files import open_bytes, read_lines
from repass.data.form import escape, unescape
from repass.data.labels import column_names, parse_number
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import best_texts
from repass.data.sparse import Sparse
from repass.decoders.moses_ini import MosesIni
from repass.decoders.moses_models import SearchModel, Written
from repass.decoders.program import running
from repass.errors import RepassError, suggest
from repass.plugins.options import require
from repass.plugins.programs import as_arguments, find_program

_LIST = "moses,escapes=true"
_MARKUP = str.maketrans({mark: escape(mark) for mark in "|<>[]"})
_OURS = re.compile(r"--?(f|config|i|input-file|n-best-list|weight(-overwrite|-file)?|wf)")
_BYTES_JUDGED = 4_000_000


class Moses:
    """Runs your Moses system, and lists its translations with features and word alignments.

    Args:
        config: The moses.ini.
        binary: The decoder. By default, `moses` on the PATH.
        table: A text table to replace the first phrase or rule table.
        nnjm: A joint model to add to the search.
        nplm: A feed-forward language model to add to the search.
        osm: An operation sequence model to add to the search.
        nbest: The most hypotheses for a segment.
        arguments: More arguments for Moses.
        threads: Moses' threads. By default, as in the moses.ini.
        escape: Which characters of the input are escaped.
        timeout: Seconds for one run. By default there is no limit.
    """

    weighted = True
    stay_outside = ("config", "binary")  # of a bundle, since a moses.ini names files of its own
    makers: ClassVar = {"table": "repass.models.tables.combine:combine_tables"}

    def __init__(
        self,
        config: Path,
        *,
        binary: Path | None = None,
        table: Path | None = None,
        nnjm: Path | None = None,
        nplm: Path | None = None,
        osm: Path | None = None,
        nbest: int = 100,
        arguments: str | list[str] = "",
        threads: int | None = None,
        escape: Literal["auto", "all", "markup", "none"] = "auto",
        timeout: float | None = None,
    ) -> None:
        require(nbest >= 1, "nbest must be at least 1.")
        require(threads is None or threads >= 1, "threads must be at least 1.")
        require(timeout is None or timeout > 0, "timeout must be above 0 seconds.")
        self._arguments = as_arguments(arguments)
        if taken := next(filter(_OURS.fullmatch, self._arguments), None):
            raise RepassError(f"repass sets Moses' {taken} itself. Leave it out of `arguments`.")
        name = str(binary.absolute() if binary and binary.exists() else binary or "moses")
        self._binary = find_program(name, Path(), "Give the path of Moses' decoder as `binary`.")
        self._ini, self._edited = MosesIni(config, table), table is not None
        self._nbest, self._escape, self._timeout = nbest, escape, timeout
        self._threads = ["-threads", str(threads)] if threads else []
        given = {"nnjm": nnjm, "nplm": nplm, "osm": osm}
        self._models = [SearchModel(kind, path) for kind, path in given.items() if path]
        for model in self._models:
            model.check()
            if self._ini.has_feature(model.label):
                cause = f"already has a feature {model.label}. Rename it, or omit `{model.kind}`."
                raise RepassError(cause, config)
        if osm and self._ini.is_hierarchical:
            cause = "Moses' operation sequence model works only in a phrase-based search."
            raise RepassError(f"{cause} Give `osm` to a `rescore` pass.", config)

    def files(self) -> list[Path]:
        named = [self._ini.folder / word for word in self._arguments if len(word) < 256]
        return [self._binary, *self._ini.files(), *filter(Path.is_file, named)]

    def decode(self, inputs: Mapping[str, str], weights: Mapping[str, float]) -> NBest:
        if self._models and not weights:
            labels = ", ".join(model.label for model in self._models)
            raise RepassError(f"Moses has no weights for {labels}. Give it `tune` or `weights`.")
        with running("Moses", [self._escaped(text) for text in inputs.values()]) as run:
            config = self._ini.path.absolute()
            written = self._write_models(run.folder / "moses")
            if weights or self._edited:
                config = run.folder / "moses.ini"
                lines = [each.line for each in written]
                self._ini.write(config, *self._grouped(self.start(weights)), features=lines)
            arguments: list[str | Path] = [self._binary, "-f", config, "-input-file", run.input]
            arguments += ["-n-best-list", run.output, str(self._nbest), "distinct"]
            arguments += ["-print-alignment-info-in-n-best", "true", "-labeled-n-best-list", "true"]
            arguments += [*self._threads, *self._arguments]
            keys = [str(at) for at in range(len(inputs))]
            tidied = partial(self._tidied, inputs=inputs, weights=weights)
            with run.keeping(lambda: tidied(run.first_segments(run.read(_LIST), keys))):
                run.execute(arguments, self._ini.folder, self._timeout)
            nbest = tidied(run.in_order(run.read(_LIST), keys, list(inputs)))
        for model, own in zip(self._models, written, strict=True):
            model.report_oov(own, list(inputs.values()), best_texts(nbest))
        return nbest

    def _write_models(self, stem: Path) -> list[Written]:
        return [model.write(stem, self._escaped) for model in self._models]

    def _tidied(
        self, nbest: NBest, inputs: Mapping[str, str], weights: Mapping[str, float]
    ) -> NBest:
        if self._escape == "none" and any(re.search(r"<\w.*>", text) for text in inputs.values()):
            nbest = replace(nbest, links=None)  # they do not count the tags, as the source does
        return self._sparse_apart(nbest) if weights else nbest

    def start(self, weights: Mapping[str, float]) -> dict[str, float]:
        own = {
            name: self._values[label][at]
            for name, (label, at) in self._slots.items()
            if self._shown.get(label)
        }
        own |= {label: values[0] for label, values in self._written.items() if self._sparse(label)}
        for name in weights:
            idle_total = name == SCORE and not weights[name]
            if not (name in self._slots or self._sparse(name) or idle_total):
                cause = f"has no feature '{name}' to weigh. {suggest(name, self._slots)}"
                raise RepassError(cause, self._ini.path)
        return own | {name: value for name, value in weights.items() if name != SCORE}

    def export(self, weights: Mapping[str, float], stem: Path) -> None:
        """A moses.ini that works from any folder, unless Moses could not read its models' path."""
        models = self._ini.folder
        if re.search(r"[\s#,]", str(models)):
            link = Path(f"{stem}.models")
            link.unlink(missing_ok=True)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(models)
            models = Path(link.name)
        lines = [each.line for each in self._write_models(Path(f"{stem}.moses"))]
        self._ini.write(Path(f"{stem}.moses.ini"), *self._grouped(weights), models, lines)

    def _escaped(self, text: str) -> str:
        text = b" ".join(text.encode().split()).decode()
        if self._escaping == "none":
            return text
        plain = unescape(text)
        return escape(plain) if self._escaping == "all" else plain.translate(_MARKUP)

    @cached_property
    def _escaping(self) -> str:
        """Moses' tokeniser escapes quotes unless told not to. A sorted table starts with them."""
        if self._escape != "auto":
            return self._escape
        starts = []
        for table in self._ini.tables():
            with open_bytes(table) as stream:
                starts.append(stream.read(_BYTES_JUDGED))
        escaped = any(re.search(rb"&(?:apos|quot|amp);", start) for start in starts)
        plain = any(re.search(rb"['\"]|& ", start) for start in starts)
        return "markup" if plain and not escaped else "all"

    @cached_property
    def _written(self) -> dict[str, list[float]]:
        return self._ini.weights()

    @cached_property
    def _shown(self) -> dict[str, list[float | None]]:
        """Each feature's weights as Moses reports them, defaults too. None cannot be tuned."""
        shown: dict[str, list[float | None]] = {}
        with running("Moses") as run:
            arguments: list[str | Path] = [self._binary, "-f", self._ini.path.absolute()]
            arguments += ["-show-weights", *self._arguments]
            run.execute(arguments, self._ini.folder, self._timeout, pipe_out=True)
            for label, *words in filter(None, map(str.split, read_lines(run.output))):
                if words == ["UNTUNEABLE"]:
                    shown[label] = []
                elif label.endswith("="):
                    shown[label[:-1]] = [_number(word) for word in words]
            if not shown:
                raise run.failure("listed no features for -show-weights.")
        return shown | {model.label: [0.0] * model.width for model in self._models}

    @cached_property
    def _values(self) -> dict[str, list[float]]:
        """The dense weights. Moses reports six decimals, so the file's are used if they agree."""
        values = {}
        for label, shown in self._shown.items():
            written = self._written.get(label) or [1.0] * len(shown)
            values[label] = [
                exact if value is None or abs(value - exact) < 1e-6 else value
                for exact, value in zip(written, shown or [None] * len(written), strict=False)
            ]
        return {label: each for label, each in values.items() if each}

    @cached_property
    def _slots(self) -> dict[str, tuple[str, int]]:
        """Each column's label and place in it. A list leaves out what cannot be tuned."""
        slots = {}
        for label, values in self._values.items():
            shown = self._shown[label] or values
            free = [at for at, value in enumerate(shown) if value is not None]
            for name, at in zip(column_names(label, len(free)), free, strict=True):
                slots[name] = (label, at)
        return slots

    def _sparse(self, name: str) -> bool:
        """A sparse feature is named after the function that makes it, as in WT_cat~chat."""
        return name not in self._slots and any(
            name.startswith(f"{label}_") and not (shown and name[len(label) + 1 :].isdecimal())
            for label, shown in self._shown.items()
            if name not in self._shown
        )

    def _grouped(
        self, weights: Mapping[str, float]
    ) -> tuple[dict[str, list[float]], dict[str, float]]:
        dense = {label: list(values) for label, values in self._values.items()}
        for name, (label, at) in self._slots.items():
            dense[label][at] = weights.get(name, dense[label][at])
        return dense, {name: w for name, w in weights.items() if w and name not in self._slots}

    def _sparse_apart(self, nbest: NBest) -> NBest:
        """A sparse feature that is on every line reads as a column, but might not next time."""
        common = {n: c for n, c in nbest.features.items() if self._sparse(n)}
        if not common:
            return nbest
        rows = (
            (nbest.sparse[row] if nbest.sparse else {}) | {n: c[row] for n, c in common.items()}
            for row in range(len(nbest.texts))
        )
        dense = {name: column for name, column in nbest.features.items() if name not in common}
        return replace(nbest, features=dense, sparse=Sparse.from_rows(rows))


def _number(word: str) -> float | None:
    try:
        return parse_number(word)
    except ValueError:
        return None
