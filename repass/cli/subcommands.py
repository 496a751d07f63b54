"""Adding a command to the parser, with the flags that most commands share."""

from argparse import SUPPRESS, ArgumentParser
from typing import Any

from repass.cli.jobs import count

COMMON = "common options"
_WITH_WORKERS = ("demo", "run", "rescore", "combine", "correct", "score", "tune", "apply")
_WITH_DEVICE = (*_WITH_WORKERS, "eval", "serve", "train", "decode")
_WITHOUT_TEXT = ("demo", "export", "serve", "options")


def add_command(
    commands: Any, name: str, purpose: str, details: str = "", **settings: Any
) -> ArgumentParser:
    description = f"{purpose[0].upper()}{purpose[1:]}. {details}".strip()
    command: ArgumentParser = commands.add_parser(
        name, help=purpose, description=description, allow_abbrev=False, **settings
    )
    name = command.prog.split()[1]  # for `tables combine`, this is `tables`
    add = command.add_argument_group(COMMON).add_argument
    # These three have their defaults in the top parser, so they may precede an action too.
    add("-q", "--quiet", action="store_true", default=SUPPRESS, help="show only warnings")
    if name not in _WITHOUT_TEXT:
        language = "the output's language, such as fr or zh-TW (default: what its script shows)"
        add("--language", metavar="CODE", default=SUPPRESS, help=language)
        encoding = "the encoding of input files that are not UTF-8"
        add("--encoding", metavar="E", default=SUPPRESS, help=encoding)
    if name in _WITH_DEVICE:
        where = "where neural models run: cpu, cuda or cuda:N (default: $REPASS_DEVICE, or any GPU)"
        add("--device", metavar="D", help=where)
    if name in _WITH_WORKERS:
        jobs = "use N processes of one thread each; the output stays the same"
        add("-j", "--jobs", type=count, metavar="N", help=jobs)
        add("--scheduler", metavar="ADDRESS", help="a Dask cluster's address or scheduler file")
    return command
