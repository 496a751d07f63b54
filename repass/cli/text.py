"""`repass text`: one step as a filter, from standard input to standard output."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from repass.cli.flags import read_flags
from repass.cli.plugin_help import print_help
from repass.data.files import check_writable, with_encoding, write_lines
from repass.data.language import Language
from repass.data.streams import stream_lines
from repass.errors import RepassError, suggest
from repass.passes.text import text_step
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find, installed
from repass.plugins.options import parameters

_SAMPLE = 1000  # lines
_CUTS = {
    "split": "usage: repass text split --map FILE < IN > SENTENCES\n\n"
    "Writes a line for each sentence, and to FILE how to merge them again.",
    "merge": "usage: repass text merge --map FILE < SENTENCES > OUT\n\n"
    "Joins the sentences, or their translations, by the FILE that `split` wrote.",
}


def text_command(arguments: Namespace) -> None:
    name = arguments.step
    stdin = with_encoding("-", arguments.encoding)
    options = read_flags(arguments.rest, arguments.parser.usage)
    language = arguments.language and Language.of(arguments.language).code
    if arguments.help and name in _CUTS:
        print(_CUTS[name])
    elif arguments.help:
        print_help(arguments, "step", name)
    elif name is None:
        raise RepassError(f"name a step: {arguments.parser.usage}")
    elif name not in _CUTS:
        source = arguments.source and with_encoding(arguments.source, arguments.encoding)
        _filter(name, options, language, stdin, source)
    elif not arguments.map or arguments.map == "-" or options:
        raise RepassError(f"'{name}' takes --map FILE, and no option of its own.\n{_CUTS[name]}")
    elif name == "split":
        _split(stdin, arguments.map, language)
    else:
        _merge(stdin, arguments.map)


def _filter(
    name: str, options: dict[str, str], language: str | None, stdin: Path, source: Path | None
) -> None:
    from repass.text.style import guess_options

    if ":" not in name and name not in BUILT_IN["step"] and name not in installed("step"):
        raise RepassError(f"unknown step '{name}'. {suggest(name, [*installed('step'), *_CUTS])}")
    if source == stdin:
        raise RepassError("standard input can stand for only one file.")
    factory = find("step", name)
    if language and "language" in parameters(factory):
        options = options | {"language": language}
    step, used = text_step(name, **options), options
    sources = chain.from_iterable(stream_lines(source)) if source else None
    done = 0
    for lines, sample in _with_samples(stdin):
        if sample and (guessed := guess_options(factory, sample) | options) != used:
            step, used = text_step(name, **guessed), guessed
        theirs = None if sources is None else list(islice(sources, len(lines)))
        if theirs is not None and len(theirs) < len(lines):
            cause = f"{done + len(theirs)} lines, but the input has more. Give one for each."
            raise RepassError(cause, source)
        write_lines("-", step(lines, theirs))
        done += len(lines)
    if sources is not None and any(line.strip() for line in sources):
        raise RepassError(f"more lines than the input's {done}. Give one for each.", source)


def _with_samples(stdin: Path) -> Iterator[tuple[list[str], list[str]]]:
    """Each batch of lines, and the lines to judge the text's style by, if there are new ones.

    A file is sampled from end to end first. A pipe is judged by what has arrived so far.
    """
    sample: list[str] = []
    if sys.stdin and sys.stdin.seekable() and not sys.stdin.isatty():
        start, step = sys.stdin.buffer.tell(), 1
        for number, line in enumerate(chain.from_iterable(stream_lines(stdin))):
            if number % step == 0:
                sample.append(line)
            if len(sample) == 2 * _SAMPLE:
                sample, step = sample[::2], 2 * step
        sys.stdin.buffer.seek(start)
        for lines in stream_lines(stdin):
            yield lines, sample
            sample = []
        return
    for lines in stream_lines(stdin):
        growing = len(sample) < _SAMPLE
        sample += lines if growing else ()
        yield lines, sample if growing else []


def _split(stdin: Path, path: str, language: str | None) -> None:
    from repass.text.split_map import map_lines
    from repass.text.splitting import Split, split_sentences

    def cuts() -> Iterator[Split]:
        for lines in stream_lines(stdin):
            batch = [split_sentences(line, language) for line in lines]
            write_lines("-", (part for cut in batch for part in cut.parts))
            yield from batch

    check_writable(path)
    write_lines(path, map_lines(cuts()))


def _merge(stdin: Path, path: str) -> None:
    from repass.text.split_map import read_map
    from repass.text.splitting import merge_sentences

    parts = chain.from_iterable(stream_lines(stdin))

    def merged() -> Iterator[str]:
        for number, cut in enumerate(read_map(path), 2):
            if len(own := list(islice(parts, len(cut.parts)))) < len(cut.parts):
                cause = "the input ends here. It needs a line for each sentence that was split."
                raise RepassError(cause, path, number)
            yield merge_sentences(own, cut)
        if any(part.strip() for part in parts):
            raise RepassError("the input has more lines than were split. Is this its map?", path)

    write_lines("-", merged())
