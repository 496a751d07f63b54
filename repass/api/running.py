"""`repass.run`: a whole run, with its cache and its report."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from repass.api.evaluating import as_metrics
from repass.api.inputs import described, warning_once
from repass.api.scoring import as_feature
from repass.data.files import PathLike
from repass.errors import RepassError
from repass.passes.component import Component
from repass.pipeline.loading import Pipeline
from repass.pipeline.run import run_pipeline


@warning_once()
def run(
    pipeline: PathLike | Mapping[str, Any],
    work: PathLike,
    *,
    variables: Mapping[str, object] | None = None,
) -> dict[str, Any]:
    """Do what `repass run` does, and give the content of results.json.

    `pipeline` is a file, or a dict of its tables. In a dict, a metric or a feature may also be
    anything that `evaluate` or `score` takes, such as a function.
    """
    overrides = {name: str(value) for name, value in (variables or {}).items()}
    if isinstance(pipeline, str | os.PathLike):
        return run_pipeline(Pipeline(Path(pipeline), overrides), Path(work))
    if not isinstance(pipeline, Mapping):
        raise RepassError(f"a pipeline is a file's path or a dict, not {described(pipeline)}.")
    objects: dict[str, Component] = {}
    return run_pipeline(
        Pipeline(_as_tables(pipeline, objects), overrides, None, objects), Path(work)
    )


def _as_tables(value: Any, objects: dict[str, Component], key: str = "") -> Any:
    """Paths become strings. Metrics and features that are objects move to `objects`, by name."""
    if isinstance(value, Mapping):
        if key == "features":
            theirs = [name for name, each in value.items() if not isinstance(each, str | Mapping)]
            objects |= {name: as_feature(name, value[name]) for name in theirs}
            value = {name: each for name, each in value.items() if name not in theirs}
        return {name: _as_tables(each, objects, name) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_tables(each, objects, key) for each in value]
    if key in ("features", "metric") and not isinstance(value, str):
        metric = key == "metric" and as_metrics(value)[0]
        made = Component.of(metric, metric.name) if metric else as_feature(None, value)
        objects[name := f"<{len(objects)}>"] = made
        return name
    return os.fspath(value) if isinstance(value, os.PathLike) else value
