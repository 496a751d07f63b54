"""`repass export` and `repass apply`."""

import shlex
from argparse import Namespace
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from repass.bundle.applying import apply, apply_to_lines
from repass.bundle.export import export
from repass.bundle.manifest import open_bundle, run_format
from repass.data import detection
from repass.data.files import with_encoding
from repass.data.language import Language
from repass.data.reading import output_format
from repass.data.shards import is_pipe, write_shards
from repass.data.systems import name_systems
from repass.errors import RepassError, log, some
from repass.passes.chain import Chain, Input
from repass.passes.inputs import InputFiles
from repass.passes.runtime import SOLE
from repass.plugins.builtin import BUILT_IN
from repass.plugins.spec import parse_spec
from repass.progress import progress
from repass.workers.requests import Requests


def export_command(arguments: Namespace) -> None:
    with progress("Copying the models"):
        made = export(arguments.work, arguments.output, arguments.include)
    log.info("The bundle holds:\n  %s", "\n  ".join(made.files))
    if made.left_out:
        message = "Left out, as hidden files or keys: %s. To copy one, add --include NAME."
        log.warning(message, some(made.left_out, 20))
    if made.variables:
        message = "No credential is stored. Set these environment variables where it runs: %s."
        log.warning(message, some(made.variables, 20))
    if made.outside:
        log.warning("The bundle needs, and does not hold: %s.", some(made.outside, 20))
    if made.servers:
        log.warning("The bundle sends text to %s. It holds no key.", ", and to ".join(made.servers))
    if made.by_batch:
        log.info(
            "These learn from the segments around: %s. So the bundle gives the run's answers on "
            "whole sets, and may differ on one segment. A combination does not, if it is run with "
            "--alone, or `alone = true`.",
            some(made.by_batch),
        )
    if made.columns:
        log.info("Each hypothesis must bring these scores: %s.", some(made.columns, 20))
    files = [f"{name}=FILE" if name else "FILE" for name in made.systems]
    log.info("Wrote %s (%.1f MB). Use it as in:", arguments.output, max(made.size / 1e6, 0.1))
    log.info(
        "  repass apply %s", " ".join([shlex.quote(str(arguments.output)), *files, *made.flags])
    )


def apply_command(arguments: Namespace) -> None:
    chain = open_bundle(arguments.bundle, arguments.allow_code)
    if arguments.language:
        _check_language(arguments.language, chain, arguments.bundle)
    files = _files(arguments.files or ["-"], chain.inputs)
    locate = partial(with_encoding, encoding=arguments.encoding or chain.encoding)
    first = (arguments.files or ["-"])[0]
    original = locate(next(iter(_named([first], [*files]).values()), first))
    format = output_format(arguments.output, arguments.to, "text", original)
    writer = detection.named(format).format
    if arguments.live and (hasattr(writer, "write_shards") or hasattr(writer, "original")):
        raise RepassError(f"{format} waits for the last segment. With --live, write text or jsonl.")
    workers = (arguments.jobs or 1) > 1 or arguments.scheduler
    piped = SOLE in files and is_pipe(files[SOLE]) and not (workers or chain.reads_neighbours)
    reads = {system: given.reads for system, given in chain.inputs.items()}
    if SOLE in files:  # one file for all the systems
        reads = {SOLE: next(iter(kinds)) if len(kinds := set(reads.values())) == 1 else "list"}
    given = InputFiles(
        {system: locate(file) for system, file in files.items()},
        _format(arguments, chain, files),
        sources={s: locate(f) for s, f in _sources(arguments.source, list(files)).items()},
        locate=locate,
        terms=arguments.terms and locate(arguments.terms),
        expected={
            system: f"auto,expect={own.read_as}"
            for system, own in chain.inputs.items()
            if own.read_as and own.read_as.partition(",")[0] in BUILT_IN["format"]
        },
        decoded={system: kind for system, kind in reads.items() if kind != "list"},
    )
    requests = Requests.beside(arguments.output)
    joined = given.sources or given.terms or "audio" in given.decoded.values()
    if arguments.live and SOLE in files and is_pipe(files[SOLE]) and not joined:
        listings = apply_to_lines(chain, given, format == "text", requests)
    else:
        listings = apply(chain, given, arguments.live or piped, format == "text", requests)
    write_shards(listings, arguments.output, format, original)


def _check_language(code: str, chain: Chain, bundle: Path) -> None:
    """A bundle keeps the language that it was tuned in."""
    given, own = Language.of(code), Language.of(chain.forms[SOLE].language)
    if own.base and own.base != given.base:
        cause = f"this bundle is for the language '{own}', not '{given}'."
        raise RepassError(
            f"{cause} Run its pipeline with --language {given}, and export that.", bundle
        )
    if not own.base:
        log.warning("The run was given no language, so the bundle does without --language too.")


def _format(arguments: Namespace, chain: Chain, files: Mapping[str, Path]) -> str | None:
    """Files like the run's are read as those were, since options may change their scores."""
    if given := arguments.format:  # naming a table of words must not reset the acoustic scale
        own, run = (parse_spec("format", each) for each in (given, chain.format or given))
        left = run.options.keys() - own.options.keys()
        if own.use != run.use or own.use not in detection.LATTICES or not left:
            return str(given)
        run_format(chain, None if arguments.allow_code else arguments.bundle)
        kept = ",".join(f"{key}={run.options[key]}" for key in sorted(left))
        log.info("Reading the input with %s, as the run did.", kept)
        return f"{given},{kept}"
    if files.keys() != chain.inputs.keys():
        return None
    format = run_format(chain, None if arguments.allow_code else arguments.bundle)
    if format:
        log.info("Reading the input as %s, as the run did. --from chooses another format.", format)
    return format


def _named(given: Sequence[str], systems: Sequence[str]) -> dict[str, Path]:
    """Those that are written SYSTEM=FILE."""
    pairs = [text.partition("=") for text in given if not Path(text).exists()]
    named = [(name, Path(file)) for name, equals, file in pairs if equals and name in systems]
    if len(dict(named)) < len(named):
        raise RepassError(f"a system is given twice in {' '.join(given)}.")
    return dict(named)


def _files(given: Sequence[str], inputs: Mapping[str, Input]) -> dict[str, Path]:
    systems, paths = list(inputs), list(map(Path, given))
    named = _named(given, systems)
    if len(given) == 1 and not named:
        return {SOLE: paths[0]}
    if SOLE in inputs:
        audio = "; quote a pattern, as in 'audio/*.wav'" * (inputs[SOLE].reads == "audio")
        raise RepassError(f"this bundle takes one file, not {len(given)}{audio}.")
    for found in (named, name_systems(paths), name_systems(paths, "/._-")):
        if found.keys() == inputs.keys() and len(given) == len(inputs):
            return {system: found[system] for system in systems}
    example = " ".join(f"{system}=FILE" for system in systems)
    cause = "name the system of every file, or of none" if named else "give each a file"
    raise RepassError(f"this bundle combines {len(systems)} systems; {cause}: {example}")


def _sources(given: Sequence[str], systems: Sequence[str]) -> dict[str, Path]:
    named = _named(given, systems)
    shared = [Path(text) for text in given if not _named([text], systems)]
    if len(shared) > 1:
        raise RepassError("give one --source for all the systems, or SYSTEM=FILE for each.")
    return {system: path for path in shared for system in systems} | named
