"""A text step as a pass."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from repass.data.nbest import NBest
from repass.data.ranking import first_choices
from repass.errors import log
from repass.passes.text import Rewriter, needs_source, with_rewritten, with_rewritten_source
from repass.pipeline.cache import Entry
from repass.pipeline.keys import digest, files_named
from repass.pipeline.sets import require_sources
from repass.pipeline.stages.base import Lists, Stage
from repass.plugins.options import Plugin, rooted
from repass.progress import progress


class RewritingStage(Stage):
    def check(self, lists: Lists) -> Lists:
        (part,) = self.plan.parts
        if self.plan.on_source or needs_source(part.plugin.factory):
            for system in self.systems(lists):
                require_sources(part.label, lists[system])
        self.job.check_training(part, self.record)
        if not (part.trainer or part.borrowed):  # then it can be built, and refuse its options, now
            self.job.cache.remember(digest("check", self._key), self._try_out)
        return lists | {
            system: {name: replace(nbest) for name, nbest in lists[system].items()}
            for system in self.systems(lists)
        }

    def run(self, lists: Lists) -> Lists:
        return lists | {
            system: {name: self._rewritten(nbest, name) for name, nbest in lists[system].items()}
            for system in self.systems(lists)
        }

    def rewriting(self, system: str) -> tuple[str, Callable[[NBest], NBest]] | None:
        if self.plan.on_source or not self.is_for(system):
            return None
        return self._key, lambda nbest: with_rewritten(nbest, self._rewriter.hypotheses(nbest))

    def _try_out(self) -> Entry:
        return Entry(self._rewriter([], []))

    def _rewritten(self, nbest: NBest, name: str) -> NBest:
        if (
            all(stage.plan.kind in ("step", "cut") for stage in self.later)
            and nbest.sizes.max() > 1
        ):
            nbest = first_choices(nbest)  # nothing will choose among the rest

        def make() -> Entry:
            log.info("Rewriting %s with %s", name, self.plan.use)
            with progress(f"Rewriting {name} with {self.plan.use}"):
                if self.plan.on_source:
                    return Entry(self._rewriter(nbest.source or ()))
                return Entry(self._rewriter.hypotheses(nbest))

        given = (nbest.texts, nbest.form, nbest.offsets, nbest.source, self.plan.on_source)
        texts = self.job.cache.remember(digest("texts", self._key, given), make).value
        return (with_rewritten_source if self.plan.on_source else with_rewritten)(nbest, texts)

    @cached_property
    def _plugin(self) -> Plugin:
        return self.job.complete(self.plan.parts[0], self.record)

    @cached_property
    def _key(self) -> str:
        return digest(self._plugin, files_named(self._plugin, self.job.pipeline.root))

    @cached_property
    def _rewriter(self) -> Rewriter:
        return Rewriter(self._plugin, **rooted(self._plugin, self.job.pipeline.root))
