"""`repass train`, whose flags are the parameters of the trainer that it names."""

from argparse import Namespace

from repass.cli.flags import describe_flags, options_for
from repass.cli.inputs import locator
from repass.cli.outputs import check_suffix
from repass.errors import RepassError
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find
from repass.plugins.options import resolve
from repass.progress import progress

_USAGE = "repass train KIND --text FILE [--OPTION VALUE]... -o MODEL"


def train_command(arguments: Namespace) -> None:
    if arguments.help:
        print(_help(arguments.kind))
        return
    if not (arguments.kind and arguments.text and arguments.output):
        raise RepassError(f"give a kind, --text and -o: {_USAGE}")
    kind = arguments.kind
    options = {"text": arguments.text, **options_for(find("trainer", kind), arguments, _USAGE)}
    check_suffix(arguments.output, f"{kind} models", [".arpa"] if kind == "ngram" else [])
    trainer = resolve("trainer", kind, options, locator(arguments), supplied=["output"])
    with progress(f"Training {kind}"):
        trainer.make(output=arguments.output)


def _help(kind: str | None) -> str:
    if kind is None:
        kinds = ", ".join(BUILT_IN["trainer"])
        return f"usage: {_USAGE}\n\nKIND is {kinds}.\n`repass train KIND --help` lists its options."
    return describe_flags(find("trainer", kind), _USAGE.replace("KIND", kind), ["text", "output"])
