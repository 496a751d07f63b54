"""Running any text step on lines, and putting its lines back into a list."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, overload

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.word_columns import carry_details
from repass.errors import RepassError
from repass.features.apply import needs_of_function
from repass.metrics.base import Metric, Rewriting
from repass.plugins.find import Factory, find, guard
from repass.plugins.options import Plugin, check_options, parameters, text_argument


def needs_source(step: Factory) -> bool:
    return getattr(step, "needs_source", False) or needs_of_function(step).source


def _line_by_line(
    call: Callable[..., str], lines: Sequence[str], source: Sequence[str] | None = None
) -> list[str]:
    if source is None:
        return list(map(call, lines))
    return [call(line, source=own) for line, own in zip(lines, source, strict=True)]


class Rewriter:
    """Runs any step, a plain function of one line included, once for each distinct line."""

    def __init__(self, plugin: Plugin, **supplied: Any) -> None:
        self._factory = plugin.factory
        self.needs_source = needs_source(plugin.factory)
        self._step: Callable[..., Any]
        if inspect.isclass(plugin.factory):
            self._step = plugin.make(**supplied)
        else:
            call = partial(plugin.factory, **plugin.arguments, **supplied)
            self._step = partial(_line_by_line, call)

    @overload
    def __call__(self, lines: str, source: str | None = None) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(self, lines: Sequence[str], source: Sequence[str] | None = None) -> list[str]: ...

    def __call__(self, lines: Sequence[str], source: Sequence[str] | None = None) -> Sequence[str]:
        if isinstance(lines, str):
            return self([lines], [source] if isinstance(source, str) else source)[0]
        name = self._factory.__name__
        if source is not None and (isinstance(source, str) or len(source) != len(lines)):
            raise RepassError(
                f"{name} needs one line of source for each of the {len(lines)} lines."
            )
        if self.needs_source and source is None:
            raise RepassError(f"{name} needs the source text. Give it with --source or `source`.")
        given = list(
            zip(lines, source, strict=True) if source and self.needs_source else zip(lines)
        )
        distinct = list(dict.fromkeys(given))
        if not distinct:
            return []
        with guard(self._factory, f"running {name}"):
            rewritten = list(self._step(*map(list, zip(*distinct, strict=True))))
        if len(rewritten) != len(distinct) or not all(isinstance(t, str) for t in rewritten):
            raise RepassError(f"{name} must give one string for each line.")
        done = dict(zip(distinct, rewritten, strict=True))
        return [done[each] for each in given]


def text_step(name: str, /, **options: Any) -> Rewriter:
    """A step of `repass text` as a function, of one line or of a list of lines.

    Models load here, once. A step that needs the source takes it as a second argument.
    """
    factory = find("step", name)
    if "language" not in parameters(factory):
        options.pop("language", None)  # every step accepts it
    checked = check_options(factory, options, f"step '{name}'", supplied=text_argument(factory))
    return Rewriter(Plugin(factory, checked))


def with_rewritten(nbest: NBest, texts: Sequence[str]) -> NBest:
    """Words keep their times and speakers, as far as they can be aligned with the new ones."""
    return replace(nbest.with_texts(texts), details=carry_details(nbest, texts))


class Finished(Rewriting):
    """A metric of the text as the user will see it, after the text passes that follow."""

    def __init__(self, metric: Metric, passes: Sequence[Callable[[NBest], NBest]]) -> None:
        super().__init__(metric)
        self._passes = passes

    def counts(self, nbest: NBest, references: References) -> Floats:
        for rewrite in self._passes:
            nbest = rewrite(nbest)
        return self._metric.counts(nbest, references)

    def for_set(self, references: References) -> Metric:
        return Finished(self._metric.for_set(references), self._passes)
