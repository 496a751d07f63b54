"""`repass train`, whose flags are the parameters of the trainer that it names."""

from argparse import Namespace

from repass.cli.flags import options_for
from repass.cli.inputs import locator
from repass.cli.outputs import check_suffix
from repass.cli.plugin_help import print_help
from repass.errors import RepassError
from repass.plugins.find import find
from repass.plugins.options import resolve
from repass.progress import progress


def train_command(arguments: Namespace) -> None:
    if arguments.help:
        print_help(arguments, "trainer", arguments.kind)
        return
    if not (arguments.kind and arguments.text and arguments.output):
        raise RepassError(f"give a kind, --text and -o: {arguments.parser.usage}")
    kind = arguments.kind
    options = {"text": arguments.text, **options_for(find("trainer", kind), arguments)}
    check_suffix(arguments.output, f"{kind} models", [".arpa"] if kind == "ngram" else [])
    trainer = resolve("trainer", kind, options, locator(arguments), supplied=["output"])
    with progress(f"Training {kind}"):
        trainer.make(output=arguments.output)
