"""The runtime of a run: it trains models, and computes only what the cache lacks."""

import hashlib
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from repass.data.nbest import NBest, reordered
from repass.errors import PartlyDone, log
from repass.features.rates import Figures
from repass.messages import collected_warnings
from repass.metrics.base import Metric
from repass.passes.component import Component
from repass.passes.runtime import Result, Runtime
from repass.passes.tasks import Task
from repass.pipeline.cache.codec import decode, encode
from repass.pipeline.cache.dependencies import Dependencies, has_changed, usage_here
from repass.pipeline.cache.keys import code_version, component_key, digest, is_command
from repass.pipeline.cache.metric import CachedMetric
from repass.pipeline.cache.store import Store
from repass.plugins.options import MODEL
from repass.plugins.usage import Usage
from repass.progress import progress
from repass.workers.requests import SUFFIX, Requests

R = TypeVar("R")

_KEY = 16  # bytes


@dataclass(frozen=True)
class _Batch:
    """What is known of one call. Each stored result begins with the key of its batch."""

    dependencies: Sequence[str]  # for each component used, the key of its `Dependencies`
    warnings: Sequence[str]
    seconds: float
    figures: Mapping[str, float]
    rows: int = 0
    units: int = 1


class CachedRuntime(Runtime):
    """`costs` says what each piece of work took, and whether it came from the cache."""

    def __init__(self, work: Path) -> None:
        super().__init__(parallel=True, requests=Requests(work / "cache" / f"servers{SUFFIX}"))
        self.work, self.store = work, Store(work / "cache")
        # By label and list. The labels of `once` begin with \0, so that no feature can have one.
        self.costs: dict[tuple[str, str], dict[str, Any]] = {}
        self.training: dict[str, dict[str, Any]] = {}  # by the trainer's `repr`
        self._usage: dict[str, Usage] = defaultdict(Usage)  # by component
        self._keys: dict[str, str] = {}
        self._holding: dict[str, Dependencies | None] = {}
        self._told: set[str] = set()

    def close(self) -> None:
        super().close()
        self.store.close()

    def usage(self, component: Component) -> Usage:
        """What its code read: in this process, in workers, or when a reused result was made."""
        (usage := self._usage[component.identity]).add(usage_here(component))
        return usage

    def trained(self, component: Component) -> Component:
        models = {o: self.trained(c).plugin.options[MODEL] for o, c in component.borrowed.items()}
        if component.trainer:
            models[MODEL] = self._model(component)
        complete = component.with_options({**component.plugin.options, **models})
        return replace(complete, trainer=None, borrowed={})

    def metric(self, component: Component) -> Metric:
        """Only users' metrics and those with a model are slow enough to be worth caching."""
        metric = super().metric(component)
        theirs = self.usage(component)
        slow = theirs.files or theirs.unseen or MODEL in component.plugin.options
        return CachedMetric(metric, component, self) if slow else metric

    def once(
        self, label: str, key: object, make: Callable[[], R], using: Sequence[Component] = ()
    ) -> R:
        own = bytes.fromhex(digest(code_version(), label, key, list(map(self._key, using))))
        found, batches = self._recall([own], using)
        if not found:
            value, batch = _measured(make)
            self._keep({own: encode(value)}, batch, using)
            self.store.commit()
        else:
            value, ((batch, _),) = decode(found[own]), batches
        self.costs[f"\0{label}", self.where] = {
            "seconds": round(batch.seconds, 3),
            "cached": bool(found),
        }
        return value

    def _map(self, task: Task[R], nbest: NBest) -> Result[R]:
        if task.component.server:
            return self._map_by_request(task, nbest)
        if task.unit is None:
            return super()._map(task, nbest)
        if task.unit != "list":
            return self._map_by_unit(task, nbest)
        whole = super()._map

        def make() -> Result[R]:
            self._announce(task)
            return whole(task, nbest)

        key = (task.verb, task.settings(nbest), task.files(), nbest)
        result = self.once("list", key, make, [_as_listed(task), *task.others])
        self.costs[task.component.label, self.where] = self.costs.pop(("\0list", self.where))
        return result

    def _map_by_request(self, task: Task[R], nbest: NBest) -> Result[R]:
        """The server's answers are kept, and not the task's results."""
        self._announce(task)
        before, (result, batch) = +self.requests.used, _measured(partial(super()._map, task, nbest))
        cost: Any = Counter(self.costs.get(key := (task.component.label, self.where), {}))
        cost.update(self.requests.used - before, seconds=round(batch.seconds, 3))
        self.costs[key] = {**cost, "cached": not cost["requests"]}
        return result

    def _map_by_unit(self, task: Task[R], nbest: NBest) -> Result[R]:
        using = [_as_listed(task), *task.others]
        settings = task.verb, task.settings(nbest), task.files()
        scope = digest(code_version(), list(map(self._key, using)), settings)
        keys = [_hash(scope + text) for text in task.keys(nbest)]
        found, batches = self._recall(keys, using)
        pieces = _lacking(task, nbest, keys, set(found))
        for records, batch in self._computed(task, nbest, pieces):
            self._keep(records, batch, using)
            found |= records
            batches.append((batch, 1.0))
        self.store.commit()
        figures = Figures()
        for batch, share in batches:
            figures.add(batch.figures, batch.rows, share)
        seconds = round(sum(batch.seconds * share for batch, share in batches), 3)
        self.costs[task.component.label, self.where] = {"seconds": seconds, "cached": not pieces}
        value = task.from_records(json.loads(b"[%s]" % b",".join(found[key] for key in keys)))
        return Result(value, figures.totals(), len(nbest.texts))

    def _computed(
        self, task: Task[Any], nbest: NBest, pieces: Sequence[Mapping[bytes, int]]
    ) -> Iterator[tuple[dict[bytes, bytes], _Batch]]:
        """Each piece's results by key, as they arrive; and of one that fails, those it finished."""

        def by_key(piece: Iterable[bytes], value: Any, given: NBest) -> dict[bytes, bytes]:
            records = (json.dumps(each, default=str) for each in task.to_records(value, given))
            return dict(zip(piece, map(str.encode, records), strict=False))

        if pieces:
            self._announce(task)
        pick = nbest.take if task.unit == "row" else partial(reordered, nbest)
        lists = [pick(list(piece.values())) for piece in pieces]
        with closing(self._run(task, lists)) as results:
            for piece, given in zip(pieces, lists, strict=True):
                try:
                    result, batch = _measured(partial(next, results))
                except PartlyDone as error:
                    if finished := by_key(piece, error.done, given):
                        yield finished, _Batch([], [], 0.0, {})
                    raise
                batch = replace(batch, figures=result.figures, rows=result.rows, units=len(piece))
                yield by_key(piece, result.value, given), batch

    def _call(
        self, task: type[Task[Any]], component: Component, calls: Iterable[Callable[[Any], R]]
    ) -> Iterator[R]:
        watched = (partial(_with_usage, component, call) for call in calls)
        for answer, usage in super()._call(task, component, watched):
            self._usage[component.identity].add(usage)
            yield answer

    def _announce(self, task: Task[Any]) -> None:
        if task.announced:
            log.info("%s %s with %s", task.verb, self.where, task.component.label)

    def _key(self, component: Component) -> str:
        if (name := f"{component.identity} {component.depends}") not in self._keys:
            self._keys[name] = component_key(component, self.work)
        return self._keys[name]

    def _recall(
        self, keys: Sequence[bytes], using: Sequence[Component]
    ) -> tuple[dict[bytes, bytes], list[tuple[_Batch, float]]]:
        """The results that still hold, and their batches, each with the share of it that they are.

        The warnings that making them gave are given again.
        """
        stored = self.store.get(keys)
        counts = Counter(value[:_KEY] for value in stored.values())
        batches = {key: decode(data) for key, data in self.store.get(list(counts)).items()}
        batches = {key: each for key, each in batches.items() if self._holds(each, using)}
        for warning in dict.fromkeys(w for batch in batches.values() for w in batch.warnings):
            log.warning("%s", warning)
        found = {key: value[_KEY:] for key, value in stored.items() if value[:_KEY] in batches}
        return found, [(batch, counts[key] / batch.units) for key, batch in batches.items()]

    def _holds(self, batch: _Batch, using: Sequence[Component]) -> bool:
        for key, component in zip(batch.dependencies, using, strict=True):
            if key and key not in self._holding:
                stored = [decode(data) for data in self.store.get([bytes.fromhex(key)]).values()]
                self._holding[key] = next((each for each in stored if each.hold()), None)
                if holding := self._holding[key]:
                    self._usage[component.identity].add(holding.as_usage())
            if key and not self._holding[key]:
                return False
        return True

    def _keep(
        self, values: Mapping[bytes, bytes], batch: _Batch, using: Sequence[Component]
    ) -> None:
        """A result whose dependencies are not all known is stored for this run only."""
        entries, keys = {}, []
        lasting = all([self._is_known(component) for component in using])  # noqa: C419
        for usage in map(self.usage, using):
            keys.append("")
            if usage.files and lasting:
                data = encode(Dependencies.of(usage))
                entries[key := hashlib.blake2b(data, digest_size=_KEY).digest()] = data
                keys[-1] = key.hex()
        data = encode(replace(batch, dependencies=keys))
        entries[own := hashlib.blake2b(data + next(iter(values)), digest_size=_KEY).digest()] = data
        self.store.put(entries | {key: own + value for key, value in values.items()}, lasting)

    def _is_known(self, component: Component) -> bool:
        usage = self.usage(component)
        unseen = "runs a program" if is_command(component) else usage.unseen
        if unseen and component.depends is None and component.label not in self._told:
            self._told.add(component.label)
            log.info(
                "'%s' %s, so repass cannot see all that it reads, and computes it again in each "
                "run. To reuse its results, list the files that it reads in the option `depends`.",
                *(component.label, unseen),
            )
        return not has_changed(usage) and (not unseen or component.depends is not None)

    def _model(self, component: Component) -> Path:
        """The file's content is part of the key, so one that is damaged or gone is made again."""
        assert component.trainer is not None
        trainer = Component(None, component.use, component.trainer, component.root)
        key = digest(code_version(), self._key(trainer))
        model = self.work / "cache" / f"{component.use}-{key[:16]}.model"
        if repr(component.trainer) in self.training:
            return model
        found, batches = self._recall(
            [_hash(f"{key} {model.is_file() and digest(model)}")], [trainer]
        )
        if found:
            ((batch, _),) = batches
        else:
            text = trainer.plugin.options.get("text", "its files")
            log.info("Training %s on %s", component.label, text)
            with progress(f"Training {component.label}"):
                _, batch = _measured(partial(trainer.plugin.make, output=model))
            self._keep({_hash(f"{key} {digest(model)}"): b""}, batch, [trainer])
            self.store.commit()
        cost = {"seconds": round(batch.seconds, 3), "cached": bool(found)}
        self.training[repr(component.trainer)] = cost | {"model": f"cache/{model.name}"}
        return model


def _measured(make: Callable[[], R]) -> tuple[R, _Batch]:
    started = time.perf_counter()
    with collected_warnings() as warnings:
        value = make()
    return value, _Batch([], warnings, time.perf_counter() - started, {})


def _as_listed(task: Task[Any]) -> Component:
    """A component that names its own files has said what it depends on."""
    component = task.component
    listed = task.files() is not None and not is_command(component)
    return replace(component, depends=component.depends or []) if listed else component


def _lacking(
    task: Task[Any], nbest: NBest, keys: Sequence[bytes], known: set[bytes]
) -> list[dict[bytes, int]]:
    """For each call that is needed, the keys of its units and their places in the list.

    The whole list is cut, and not only what is lacking, so that a resumed run makes the same calls.
    """
    pieces = []
    for span in task.cut(nbest):
        piece, rows = {}, range(nbest.offsets[span.start], nbest.offsets[span.stop])
        for at in rows if task.unit == "row" else span:
            if keys[at] not in known:
                known.add(keys[at])
                piece[keys[at]] = at
        pieces += [piece] if piece else []
    return pieces


def _with_usage(component: Component, call: Callable[[Any], R], built: Any) -> tuple[R, Usage]:
    return call(built), usage_here(component)


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=_KEY).digest()
