"""The chain that a run's stages came to."""

from collections.abc import Sequence
from pathlib import Path

from repass.data.nbest import SCORE
from repass.passes.chain import Chain, Input
from repass.passes.inputs import InputFiles
from repass.pipeline.job import Job
from repass.pipeline.stages.base import Lists, Stage, of_set
from repass.plugins.spec import parse_spec, resolve_spec


def settle(job: Job, stages: Sequence[Stage], states: Sequence[Lists]) -> Chain:
    """New input is expected to look like the last set that was not tuned on, or else like dev."""
    name = ([name for name in job.sets if name not in job.tuned_on] or list(job.sets))[-1]
    passes = [stage.tuned(name, of_set(states[at], name)) for at, stage in enumerate(stages)]
    return Chain(
        inputs={system: _input(system, name, job, stages) for system in states[0]},
        passes=passes,
        forms={system: nbest.form for system, nbest in of_set(states[-1], name).items()},
        root=job.pipeline.root,
        format=_for_any_file(job.sets[name].given),
        encoding=job.pipeline.file.encoding,
    )


def _input(system: str, name: str, job: Job, stages: Sequence[Stage]) -> Input:
    if reads := job.sets[name].given.decoded.get(system):
        return Input(reads)
    own = [stage for stage in stages if stage.is_for(system) or stage.is_for("")]
    weighed = {n for s in own for weights in s.weights.values() for n, w in weights.items() if w}
    shared = [
        column
        for column in job.sets[name].lists[system].features
        if all(column in each.lists[system].features for each in job.sets.values())
    ]
    brought = [
        column
        for stage in own
        for part in stage.plan.features
        if part.by_set
        for column in stage.columns.get(part.label, ())
    ]
    columns = [n for n in (*shared, *brought) if n == SCORE or n in weighed]
    return Input("list", columns, job.sets[name].formats[system] == "text")


def _for_any_file(given: InputFiles) -> str | None:
    """The format, less any options that name that set's other files."""
    if given.format is None:
        return None
    spec = parse_spec("format", given.format)
    checked = resolve_spec("format", spec, given.locate).options
    named = {key.replace("-", "_"): value for key, value in spec.options.items()}
    kept = [key for key in named if key in checked and not isinstance(checked[key], Path)]
    return ",".join([spec.use, *(f"{key}={named[key]}" for key in kept)])
