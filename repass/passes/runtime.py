"""Where passes have their components built and run. A run's subclass adds the cache."""

import copy
import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Self, TypeVar

from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.rates import Figures
from repass.messages import each_once
from repass.metrics.base import Metric
from repass.passes.component import Component
from repass.passes.tasks import Task, Traits, traits_of
from repass.progress import progress
from repass.workers.requests import REQUESTS, Requests
from repass.workers.spread import Resident, spread

R = TypeVar("R")
Build = Callable[[Component], Any]

SOLE = ""  # the name of the system where there is only one, as after a combination


@dataclass(frozen=True)
class Result(Generic[R]):
    value: R
    figures: Mapping[str, float]
    rows: int


class Runtime:
    """Builds each component once, and may be called from any thread.

    With `parallel`, remote tasks go to the command's workers, if it has any. A component that
    calls a server stays in this process and gets each list whole, and `requests` does the rest.
    """

    def __init__(self, parallel: bool = False, requests: Requests | None = None) -> None:
        self.requests = requests or Requests()
        self.set, self.system = "", SOLE  # whose list is being worked on
        # By subject, set and system.
        self.notes: dict[tuple[str, str, str], list[Any]] | None = None
        self._parallel = parallel
        self._residents: dict[str, Resident[Any, Any]] = {}
        self._traits: dict[str, Traits] = {}
        self._figures: dict[tuple[str, str], Figures] = defaultdict(Figures)

    def at(self, set: str | None = None, system: str | None = None) -> Self:
        """The same runtime, for another set or system."""
        view = copy.copy(self)
        view.set = self.set if set is None else set
        view.system = self.system if system is None else system
        return view

    def apart(self) -> Self:
        """A runtime with the same loaded components, and separate figures and notes."""
        view = copy.copy(self)
        view._figures, view.notes = defaultdict(Figures), {}
        return view

    @property
    def where(self) -> str:
        return self.set if self.system == SOLE else f"{self.set}/{self.system}"

    def note(self, subject: str, value: Any) -> None:
        """Keep something that a pass worked out on the way, for the report."""
        if self.notes is not None:
            self.notes.setdefault((subject, self.set, self.system), []).append(value)

    def trained(self, component: Component) -> Component:
        """The component with its models, which only a run can train."""
        if component.trainer or component.borrowed:
            raise RepassError(f"only a pipeline trains models. Train '{component.use}' first.")
        return component

    def metric(self, component: Component) -> Metric:
        metric: Metric = component.make()
        return metric

    def once(
        self, label: str, key: object, make: Callable[[], R], using: Sequence[Component] = ()
    ) -> R:
        """The result of `make`, which depends only on `key` and on the components it is `using`."""
        return make()

    def ask(self, task: type[Task[Any]], component: Component, question: Callable[[Any], R]) -> R:
        """Call a function on the component as that kind of task builds it."""
        (answer,) = self._call(task, component, [question])
        return answer

    def traits(self, task: type[Task[Any]], component: Component) -> Traits:
        """Unless they are cached, this builds the component, and so finds a bad model or option."""
        if (key := component.identity) not in self._traits:
            asking = partial(self.ask, task, component, traits_of)
            self._traits[key] = self.once("traits", task.verb, asking, [component])
        return self._traits[key]

    def map(self, task: Task[R], nbest: NBest) -> R:
        """The task's result for all of the list."""
        result = self._map(task, nbest)
        self._figures[task.component.label, self.where].add(result.figures, result.rows)
        return result.value

    def report_figures(self) -> dict[tuple[str, str], dict[str, float]]:
        """Log the figures so far, and give them by component and list."""
        reported = {key: figures.report() for key, figures in self._figures.items()}
        self._figures.clear()
        return reported

    def release(self, components: Iterable[Component]) -> None:
        """Free their models' memory. They are loaded again if need be."""
        for component in components:
            if resident := self._residents.pop(component.identity, None):
                resident.release()

    def close(self) -> None:
        while self._residents:
            self._residents.popitem()[1].release()

    def _map(self, task: Task[R], nbest: NBest) -> Result[R]:
        spans = [range(len(nbest))] if task.component.server else task.cut(nbest)
        pieces = [nbest.part(span.start, span.stop) for span in spans]
        results, figures = list(self._run(task, pieces)), Figures()
        if len(results) == 1:
            return results[0]
        for result in results:
            figures.add(result.figures, result.rows)
        joined = task.join([result.value for result in results])
        return Result(joined, figures.totals(), len(nbest.texts))

    def _run(self, task: Task[R], pieces: Sequence[NBest]) -> Generator[Result[R], None, None]:
        calls = (partial(_run_piece, task, piece) for piece in pieces)
        if len(pieces) == 1 and not self._parallel:
            yield from self._call(type(task), task.component, calls)
            return
        title = " ".join(filter(None, [task.verb, self.where, "with", task.component.label]))
        results, said = self._call(type(task), task.component, calls), set[object]()
        with progress(title, len(pieces) if pieces[1:] else None) as bar:
            for _ in pieces:
                with each_once(said):
                    result = next(results)
                yield result
                bar.advance()

    def _call(
        self, task: type[Task[Any]], component: Component, calls: Iterable[Callable[[Any], R]]
    ) -> Iterator[R]:
        stays_here = component.instance is not None or component.server
        remote = self._parallel and task.remote and not stays_here
        if (resident := self._residents.get(key := component.identity)) is None:
            if component.server:
                options = {**component.plugin.options, REQUESTS: self.requests}
                component = component.with_options(options)
            resident = Resident(partial(_start, task.build, component, task.remote))
            resident = self._residents.setdefault(key, resident)
            if remote:
                resident.warm()
        return spread(resident, calls) if remote else (resident()(call) for call in calls)


def _start(build: Build, component: Component, is_feature: bool) -> Callable[[Any], Any]:
    """Only built-in features are known to be safe in several threads at once."""
    built = build(component)
    lock: AbstractContextManager[object] = threading.RLock()
    if is_feature and component.built_in:
        lock = nullcontext()

    def work(call: Callable[[Any], R]) -> R:
        with lock:
            return call(built)

    return work


def _run_piece(task: Task[R], nbest: NBest, built: Any) -> Result[R]:
    value = task.run(built, nbest)
    return Result(value, dict(getattr(built, "figures", {})), len(nbest.texts))
