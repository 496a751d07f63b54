"""A text step as a pass: on a list's hypotheses, or on its source."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

from repass.data.language import detect_language
from repass.data.lattice.graph import Lattice
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.errors import RepassError, log
from repass.passes.base import Data, Fit, Fitted, Pass, Rewrite, Sets, Systems, require_source
from repass.passes.chain import advance
from repass.passes.component import Component, Resolver
from repass.passes.runtime import Runtime
from repass.passes.tasks import Task
from repass.passes.text import Rewriter, needs_source, with_rewritten
from repass.plugins.find import find
from repass.plugins.options import parameters
from repass.text.style import guess_options

ON_SOURCE, STYLES = "on_source", "styles"  # the keys of its settings


@dataclass(frozen=True)
class RewritingLines(Task[list[str]]):
    verb = "Rewriting"

    @staticmethod
    def build(component: Component) -> Rewriter:
        return Rewriter(component.plugin, **component.supplied)

    def run(self, built: Rewriter, nbest: NBest) -> list[str]:
        return built(nbest.texts, self._sources(nbest))

    def join(self, parts: Sequence[list[str]]) -> list[str]:
        return [line for part in parts for line in part]

    def keys(self, nbest: NBest) -> Iterable[str]:
        return map(repr, zip(nbest.texts, self._sources(nbest) or nbest.texts, strict=True))

    def to_records(self, result: list[str], nbest: NBest) -> Sequence[Any]:
        return result

    def from_records(self, records: Sequence[Any]) -> list[str]:
        return list(records)

    def _sources(self, nbest: NBest) -> list[str] | None:
        if not (nbest.source and needs_source(self.component.plugin.factory)):
            return None
        return [nbest.source[at] for at in nbest.segment_of.tolist()]


@dataclass(frozen=True, kw_only=True)
class FittedStep(Fitted):
    kind, task, chooses = "step", RewritingLines, False

    def transform_one(self, nbest: NBest, runtime: Runtime) -> NBest:
        return self._transformed(self._styled(runtime.system), nbest, runtime)

    def load(self, runtime: Runtime) -> None:
        for system in self.settings.get(STYLES) or [runtime.system]:
            runtime.traits(self.task, self._styled(system))

    def _styled(self, system: str) -> Component:
        """The step with the options that were guessed in the run, so that no batch changes them."""
        assert self.component is not None
        plugin, stored = self.component.plugin, self.settings.get(STYLES, {}).get(system, {})
        style = {k: v for k, v in stored.items() if k in getattr(plugin.factory, "guessed", ())}
        return self.component.with_options({**style, **plugin.options})

    def rewriting(self, runtime: Runtime) -> Rewrite | None:
        assert self.component is not None
        if self.settings[ON_SOURCE] or not self.is_for(runtime.system):
            return None
        return partial(self._transformed, self.component, runtime=runtime)

    def _transformed(self, step: Component, nbest: NBest, runtime: Runtime) -> NBest:
        if not self.settings[ON_SOURCE]:
            words = nbest.in_words()
            rewritten = with_rewritten(words, _rewritten(step, words, runtime))
            return replace(rewritten, lattices=_respelled(step, words, runtime))
        if nbest.source is None:
            raise RepassError(f"'{self.use}' needs the source text. Give it as `source`.")
        source = _rewritten(step, NBest.from_lists([[text] for text in nbest.source]), runtime)
        if tuple(source) == nbest.source:
            return nbest
        return replace(nbest, source=source, links=None)  # they indexed the old words


def _rewritten(step: Component, nbest: NBest, runtime: Runtime) -> list[str]:
    """A user's step may be slow, so its lines are cached. Built-in steps are not cached."""
    if step.built_in:
        return runtime.map(RewritingLines(step), nbest)
    piece = None if isinstance(step.plugin.factory, type) else 1
    return runtime.map(RewritingLines(step, "row", piece), nbest)


def _respelled(step: Component, nbest: NBest, runtime: Runtime) -> list[Lattice | None] | None:
    """The list's word lattices, if the step says that it rewrites each word by itself."""
    lattices = [each if isinstance(each, Lattice) else None for each in nbest.lattices or ()]
    if not (any(lattices) and getattr(step.plugin.factory, "by_word", False)):
        return None
    from repass.search.respelling import respelled

    words = list(dict.fromkeys(word for each in lattices if each for word in each.words[1:]))
    new = _rewritten(step, NBest.from_lists([words]), runtime) if words else []
    spellings = dict(zip(words, new, strict=True))
    return [each and respelled(each, spellings) for each in lattices]


@dataclass(frozen=True, kw_only=True)
class Step(Pass):
    fitted = FittedStep
    keys: ClassVar = {"side": 'What the step rewrites: `"text"`, the default, or `"source"`.'}

    on_source: bool = False

    def with_options(self, options: dict[str, Any], resolver: Resolver) -> Self:
        if (side := options.pop("side", "text")) not in ("text", "source"):
            raise RepassError(f'key \'side\' must be "text" or "source", not {side!r}.')
        if "language" not in parameters(find(self.kind, self.use, resolver.locate)):
            options.pop("language", None)  # every step accepts it
        component = self._component(options, resolver)
        return replace(self, components=[component], on_source=side == "source")

    def check(self, data: Data, runtime: Runtime) -> Sets:
        (step,) = self.components
        if self.on_source or needs_source(step.plugin.factory):
            for name, systems in data.sets.items():
                for system in self.systems(data):
                    require_source(step.label, name, systems[system])
        if not (step.trainer or step.borrowed):  # then it can be built, and refuse its options, now
            runtime.traits(RewritingLines, self._in_language(step, data))
        return self._stand_ins(data, replace)

    def fit(self, data: Data, runtime: Runtime) -> Fit:
        step = self._in_language(runtime.trained(self.components[0]), data)
        styles = {name: self._styles(step, systems) for name, systems in data.sets.items()}
        settings = {ON_SOURCE: self.on_source, STYLES: styles[data.sample]}
        fitted = FittedStep(use=self.use, only=self.only, component=step, settings=settings)
        if not (self.on_source or data.preview) and any(p.kind == "pass" for p in data.later):
            lists = [data.sets[data.sample][system] for system in self.systems(data)]
            kinds = {type(each) for nbest in lists for each in nbest.lattices or () if each}
            if kinds - ({Lattice} if getattr(step.plugin.factory, "by_word", False) else set()):
                message = "'%s' cannot rewrite these lattices, so only their listed paths go on."
                log.warning(f"{message} Put it after `rescore`.", self.use)
        chosen_later, outputs = any(each.fitted.chooses for each in data.later), {}
        for name in data.sets if not data.preview else ():
            if styles[name] != styles[data.sample]:  # each set is rewritten in its own style
                own = replace(fitted, settings=settings | {STYLES: styles[name]})
                outputs[name] = advance(own, data.sets[name], runtime.at(name), chosen_later)
        return Fit(fitted, outputs=outputs)

    def _styles(self, step: Component, systems: Systems) -> dict[str, dict[str, Any]]:
        """For each system, the options that its whole text decides."""
        if not hasattr(step.plugin.factory, "guessed"):
            return {}
        return {
            name: guess_options(
                step.plugin.factory, n.source or () if self.on_source else best_texts(n)
            )
            for name, n in systems.items()
            if self.is_for(name)
        }

    def _in_language(self, step: Component, data: Data) -> Component:
        """The language is decided here for the whole set, unless the step was given its own."""
        options = step.plugin.options
        takes_it = step.built_in and "language" in parameters(step.plugin.factory)
        if "language" in options or not takes_it:
            return step
        systems = data.sets[data.sample]
        nbest = systems[next(filter(self.is_for, systems), next(iter(systems)))]
        language = detect_language(nbest.source or ()) if self.on_source else nbest.language
        return step.with_options({**options, "language": language.code})
