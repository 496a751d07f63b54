"""A planned feature at work: its model trained once, and each list's columns computed once."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from repass.data.nbest import NBest
from repass.errors import RepassError, log
from repass.features.apply import Column, name_columns
from repass.features.sharded import Scored, Sharded
from repass.passes.course import named
from repass.pipeline.cache import Entry
from repass.pipeline.columns import as_entry, checkpoints, scored_in
from repass.pipeline.job import Job
from repass.pipeline.keys import code_of, digest, files_named
from repass.pipeline.loading import SET
from repass.pipeline.parts import Part
from repass.pipeline.sets import require_sources
from repass.plugins.options import Plugin, rooted
from repass.progress import progress


class Scorer:
    """The feature is built only if the cache lacks something, and then once for all sets."""

    def __init__(self, plan: Part, job: Job) -> None:
        self.plan = plan
        self.record: dict[str, Any] = {"use": plan.use, "sets": {}}
        # What the feature needs, known after `check`. No model that we train needs either.
        self.whole_list = False
        self.context: list[str] = []
        self._job = job
        self._model: dict[str, Path] = {}
        self._built: dict[str, Sharded] = {}

    def check(self, lists: Mapping[str, NBest], keys: Mapping[str, str] | None) -> None:
        """Find what faults can be found before any training or scoring.

        `keys` are the lists' digests, if these are the very lists that will be scored.
        """
        plan = self.plan
        if plan.trainer:
            self._job.check_training(plan, self.record)
            if "source" in plan.trainer.options:
                require_sources(plan.label, lists)
            return
        if plan.use == "column" and len(lists) > 1 and SET not in str(plan.plugin.options):
            cause = f"'{plan.label}' would read one file for every set."
            raise RepassError(f"{cause} Put {SET} in its name, as in scores.{SET}.txt.")
        for name, nbest in lists.items():

            def attempt(name: str = name, nbest: NBest = nbest) -> Entry:
                feature = self._feature(name)
                if keys and feature.needs.source:
                    require_sources(plan.label, lists)
                feature.check(nbest if keys else None)
                return Entry([feature.needs.sees_others, list(feature.needs.context)])

            key = digest("checked", self._key(name), keys and keys[name])
            self.whole_list, self.context = self._job.cache.remember(key, attempt).value

    def train(self) -> None:
        self._model = self._job.models(self.plan, self.record)

    def columns(self, name: str, nbest: NBest, key: str, system: str) -> dict[str, Column]:
        label, what = self.plan.label, named(name, system)
        cache, key = self._job.cache, digest("columns", self._key(name), key)

        def make() -> Entry:
            log.info("Scoring %s with %s", what, label)
            feature = self._feature(name)
            with progress(f"Scoring {what} with {label}"), checkpoints(cache, key) as checkpoint:
                columns = feature.columns(nbest, checkpoint)
            return as_entry([Scored(columns, feature.figures)])

        entry = cache.remember(key, make)
        ((columns, figures),) = scored_in(entry)
        self.record["sets"][what] = entry.cost | dict(figures)
        return name_columns(columns, self.plan.name)

    def release(self) -> None:
        """Free the model's memory."""
        while self._built:
            self._built.popitem()[1].release()

    def _plugin(self, name: str) -> Plugin:
        options = {key: _for_set(value, name) for key, value in self.plan.plugin.options.items()}
        return Plugin(self.plan.plugin.factory, options | self._model)

    def _key(self, name: str) -> str:
        plugin = self._plugin(name)
        return digest(plugin, files_named(plugin, self._job.pipeline.root), code_of(Sharded))

    def _feature(self, name: str) -> Sharded:
        plugin = self._plugin(name)
        options = repr(plugin.options)
        if options not in self._built:
            root = rooted(plugin, self._job.pipeline.root)
            self._built[options] = Sharded(plugin, self.plan.label, **root)
        return self._built[options]


def _for_set(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_for_set(item, name) for item in value]
    return type(value)(str(value).replace(SET, name)) if isinstance(value, str | Path) else value
