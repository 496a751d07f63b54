"""The entry point: parse, run the command, and turn any failure into a message."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from repass.cli.jobs import device_for, workers_for
from repass.cli.parser import build_parser
from repass.errors import RepassError, log, printable
from repass.progress import show_progress

# Only the module of the given command is imported. It has a function NAME_command for each.
_COMMANDS = {
    "pipelines": ("demo", "run", "rescore", "combine", "correct"),
    "bundles": ("export", "apply"),
    "serving": ("serve",),
    "decoding": ("decode",),
    "lists": ("info", "convert", "rerank"),
    "training": ("train",),
    "scoring": ("score",),
    "tuning": ("tune",),
    "evaluating": ("eval",),
    "text": ("text",),
    "tables": ("tables",),
    "plugin_help": ("options",),
}


class _Messages(logging.Handler):
    """Writes to whatever is standard error now, as a progress bar replaces it. Warns once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        text = prefix + printable(record.getMessage())
        if text not in self._said:
            print(text, file=sys.stderr)
        if prefix:
            self._said.add(text)


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    if rest and not arguments.takes_plugin_flags:
        advice = f"See `repass {arguments.command} --help`."
        parser.error(f"unrecognized arguments: {' '.join(rest)}. {advice}")
    arguments.rest = rest
    # Imports and readers make millions of objects and few cycles; the default looks far too often.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)  # or the exit takes a tenth of a second to collect numba's objects
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files are removed
    messages, level = _Messages(), log.level
    log.addHandler(messages)
    log.setLevel(logging.WARNING if arguments.quiet else logging.INFO)
    show_progress(not arguments.quiet)
    (module,) = (name for name, commands in _COMMANDS.items() if arguments.command in commands)
    try:
        from repass.cli.outputs import protecting_inputs  # help does without it

        with protecting_inputs(arguments), device_for(arguments), workers_for(arguments):
            run = getattr(import_module(f"repass.cli.{module}"), f"{arguments.command}_command")
            run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`; without this, Python complains again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (RepassError, OSError) as error:
        log.error("%s", error)
        return 2
    except MemoryError:
        log.error("out of memory. Try shorter lists, or a smaller model.")
        return 1
    except KeyboardInterrupt:
        kept = " Finished work is kept; the same command goes on from there."
        log.error("interrupted.%s", kept if module == "pipelines" else "")
        return 130
    finally:
        log.removeHandler(messages)
        log.setLevel(level)
        show_progress(False)
    return 0
