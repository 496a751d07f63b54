"""Every command's arguments. This imports nothing heavy, so that help is instant."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from repass import __version__
from repass.cli.jobs import add_job_arguments, count
from repass.cli.references import CommandParser, add_references
from repass.cli.subcommands import add_command
from repass.cli.tables_parser import add_table_arguments
from repass.plugins.builtin import BUILT_IN


def _one_of(kind: str) -> str:
    return ", ".join(BUILT_IN[kind])


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="repass",
        description="Rescore and combine the output of translation or speech recognition systems.",
        epilog="Start with `repass demo`. `repass COMMAND --help` gives a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"repass {__version__}")
    parser.set_defaults(quiet=False, encoding=None, language=None)
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", required=True, parser_class=CommandParser
    )

    def command(name: str, purpose: str, **settings: Any) -> ArgumentParser:
        reads_text = name not in ("demo", "export", "serve")
        added = add_command(commands, name, purpose, reads_text, **settings)
        add_job_arguments(name, added)
        return added

    _demo(command("demo", "run the built-in example, and leave its pipeline file to edit"))
    _run(command("run", "run a pipeline file"))
    _rescore(command("rescore", "add features, tune on dev, rerank test, and show the gain"))
    _combine(command("combine", "make one better output from several systems' outputs"))
    _correct(command("correct", "mend names and other errors in one system's output"))
    _export(command("export", "make a finished run into a bundle, to move and apply"))
    _apply(command("apply", "run a bundle on new files or a stream"))
    _serve(command("serve", "answer HTTP requests with a bundle"))
    _decode(command("decode", "make a list with a translator or recogniser", add_help=False))
    _info(command("info", "say what is in a list"))
    _convert(command("convert", "write a list in another format"))
    _train(command("train", "train a model for a feature", add_help=False))
    _score(command("score", "add features to a list"))
    _tune(command("tune", "find the weights that score best on a dev list"))
    _rerank(command("rerank", "print each segment's best hypothesis"))
    _eval(command("eval", "score systems' output against references, and compare them"))
    _text(command("text", "filter lines through one pre- or post-processing step", add_help=False))
    add_table_arguments(command("tables", "extract phrase pairs, or combine Moses' phrase tables"))
    return parser


def _demo(command: ArgumentParser) -> None:
    command.add_argument(
        "folder", nargs="?", type=Path, default="repass-demo", metavar="DIR",
        help="default: %(default)s",
    )  # fmt: skip


def _run(command: ArgumentParser) -> None:
    command.add_argument("pipeline", type=Path, metavar="PIPELINE.toml")
    _work(command)
    _repeated(command, "--var", "KEY=VALUE", "set one of the file's variables", type=_pair)


def _rescore(command: ArgumentParser) -> None:
    command.add_argument("test", metavar="TEST", help="the list to rerank")
    command.add_argument("--dev", required=True, help="the list to tune on")
    add_references(command, "--dev-ref", "DEV's references, unless it holds them")
    add_references(command, "--ref", "TEST's references, only to score the result")
    _sources(command)
    _format(command)
    _keep(command)
    _features(command, required=False)
    _metric(command)
    _tuning(command)
    _work(command)


def _combine(command: ArgumentParser) -> None:
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
    command.add_argument(
        "--test", required=True, **files,
        help="a file for each system; or one list, whose hypotheses are combined",
    )  # fmt: skip
    command.add_argument("--dev", **files, help="the same systems' output, to tune on")
    add_references(command, "--dev-ref", "its references, unless it holds them")
    add_references(command, "--ref", "references, only to score the result")
    _sources(command)
    _format(command)
    methods = (
        f"{_one_of('combiner')}; options follow as in memt,beam=50; by default select for "
        "translations, and for speech network or the best on dev"
    )
    _repeated(command, "--method", "METHOD", methods)
    command.add_argument("--lm", metavar="MODEL", help="an n-gram model for network and memt")
    _terms(command)
    _llm(command)
    checks = "all (the default for translations), none, or names such as tags,loop or no-numbers"
    command.add_argument("--checks", metavar="NAMES", help=checks)
    command.add_argument(
        "--weights",
        help="instead of --dev: a file of weights from an earlier run's work folder, or a table "
        "of the systems' and features' weights, such as a=2,b=1,lm=0.5",
    )
    alone = "combine each segment by itself, as a bundle must when it gets one at a time"
    command.add_argument("--alone", action="store_true", default=None, help=alone)
    _keep(command)
    _features(command, required=False)
    _metric(command, required=False)
    _optimizing(command, "the method's choice")
    _work(command)


def _correct(command: ArgumentParser) -> None:
    command.add_argument("test", metavar="INPUT", help="text, a list, a transcript or subtitles")
    _terms(command)
    command.add_argument("--train", metavar="LISTS", help="earlier output, to learn its errors")
    command.add_argument("--train-ref", metavar="FILE", help="its references, unless it holds them")
    learner = "a sequence-to-sequence model to fine-tune on it, by hub name or folder"
    command.add_argument("--train-model", metavar="MODEL", help=learner)
    _llm(command)
    others = f"{_one_of('corrector')} or FILE.py:NAME; options follow as in correct-llm,model=M"
    _repeated(command, "--corrector", "CORRECTOR", others)
    command.add_argument("--dev", help="output on which to try and tune each corrector")
    add_references(command, "--dev-ref", "its references, unless it holds them")
    command.add_argument("--dev-terms", metavar="FILE", help="its segments' own terms")
    add_references(command, "--ref", "references, only to score the result")
    _sources(command)
    _format(command)
    _keep(command)
    _features(command, required=False)
    _metric(command, required=False)
    _optimizing(command, "mert")
    _work(command)


def _llm(command: ArgumentParser) -> None:
    model = "a language model, as its server names it; options follow as in NAME,timeout=60"
    command.add_argument("--llm", metavar="MODEL", help=model)
    url = "the base of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1"
    command.add_argument("--llm-url", metavar="URL", help=url)
    command.add_argument("--llm-prompt", metavar="FILE", help="a template to use instead of ours")


def _export(command: ArgumentParser) -> None:
    command.add_argument("work", type=Path, metavar="DIR", help="the run's work folder")
    command.add_argument("-o", "--output", required=True, type=Path, metavar="BUNDLE")
    _repeated(command, "--include", "PATTERN", "hidden files or keys to copy all the same")


def _keep(command: ArgumentParser) -> None:
    kept = "hypotheses for each segment in output/SET.jsonl (default: 1; 10 in a combination)"
    command.add_argument("--keep", type=int, metavar="N", help=kept)


def _apply(command: ArgumentParser) -> None:
    command.add_argument("bundle", type=Path, metavar="BUNDLE")
    files = "by default, standard input; for several systems, SYSTEM=FILE for each"
    command.add_argument("files", nargs="*", metavar="FILE", help=files)
    _format(command)
    _repeated(command, "--source", "[SYSTEM=]FILE", "the source text")
    own = "each segment's own terms: NAME.jsonl, or a folder of ID.txt"
    command.add_argument("--terms", metavar="FILE", help=own)
    _printed_output(command)
    live = "answer each segment at once, even if the bundle does better on whole sets"
    command.add_argument("--live", action="store_true", help=live)
    _allow_code(command)


def _allow_code(command: ArgumentParser) -> None:
    code = "let the bundle use the commands, plug-ins and servers that it names"
    command.add_argument("--allow-code", action="store_true", help=code)


def _serve(command: ArgumentParser) -> None:
    command.add_argument("bundle", type=Path, metavar="BUNDLE")
    host = "default: %(default)s; any address but a loopback needs a token in $REPASS_TOKEN"
    command.add_argument("--host", default="127.0.0.1", metavar="H", help=host)
    command.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    command.add_argument("--no-token", action="store_true", help="answer anyone who can connect")
    for flag, default, what in [
        ("--max-body", 8, "MiB in a request"),
        ("--max-depth", 1000, "hypotheses in a segment"),
        ("--max-queue", 256, "requests under way"),
    ]:
        shown = f"the most {what} (default: {default})"
        command.add_argument(flag, type=count, default=default, metavar="N", help=shown)
    _allow_code(command)


def _terms(command: ArgumentParser) -> None:
    terms = "a list of phrases, or a glossary (tabs, CSV or TBX); as NAME.jsonl, one a segment"
    command.add_argument("--terms", metavar="FILE", help=terms)


def _sources(command: ArgumentParser) -> None:
    command.add_argument("--dev-source", metavar="FILE", help="the dev set's source text")
    command.add_argument("--source", metavar="FILE", help="the test set's source text")


def _decode(command: ArgumentParser) -> None:
    """The other flags, and so the help, depend on the decoder: see decoding.py."""
    command.add_argument("decoder", nargs="?", metavar="DECODER")
    command.add_argument("input", nargs="*", type=Path, metavar="INPUT")
    command.add_argument("-h", "--help", action="store_true")
    command.add_argument("-o", "--output", metavar="OUT")
    command.add_argument("--from", dest="format", metavar="FORMAT")
    command.add_argument("--to", metavar="FORMAT")
    command.add_argument("--weights", type=Path, metavar="FILE")


def _info(command: ArgumentParser) -> None:
    _list(command, "FILE")
    _references(command)
    _metric(command, required=False)
    command.add_argument("--json", action="store_true", help="print JSON")


def _convert(command: ArgumentParser) -> None:
    _list(command, "FILE")
    _output(command)
    add_references(command, "--ref", "references to put into the output")
    command.add_argument("--source", metavar="FILE", help="source text to put into the output")
    command.add_argument("--top", type=int, metavar="N", help="keep each segment's first N")
    command.add_argument(
        "--drop-empty", action="store_true", help="drop empty hypotheses that have rivals"
    )
    command.add_argument(
        "--merge-duplicates", choices=["max", "logsum"], help="keep one row for each text"
    )


def _train(command: ArgumentParser) -> None:
    """The other flags, and so the help, depend on the kind: see training.py."""
    command.add_argument("kind", nargs="?", metavar="KIND")
    command.add_argument("-h", "--help", action="store_true")
    command.add_argument("--text", metavar="FILE")
    command.add_argument("-o", "--output", type=Path, metavar="MODEL")


def _text(command: ArgumentParser) -> None:
    """The other flags, and so the help, depend on the step: see text.py."""
    command.add_argument("step", nargs="?", metavar="STEP")
    command.add_argument("-h", "--help", action="store_true")
    command.add_argument("--source", metavar="FILE")
    command.add_argument("--map", metavar="FILE")


def _score(command: ArgumentParser) -> None:
    _list(command, "NBEST")
    _features(command, required=True)
    command.add_argument("--source", metavar="FILE", help="the source text")
    _output(command)


def _tune(command: ArgumentParser) -> None:
    _list(command, "NBEST")
    _references(command)
    _metric(command)
    _tuning(command)
    command.add_argument("-o", "--output", required=True, metavar="WEIGHTS")
    default = "default: moses for the suffixes .ini and .moses, otherwise json"
    command.add_argument("--to", choices=["json", "moses"], help=default)


def _rerank(command: ArgumentParser) -> None:
    _list(command, "NBEST")
    command.add_argument("--weights", help="ours or Moses'; without, the first pass's own choice")
    kept = "hypotheses for each segment, in a format that holds several (default: 1)"
    command.add_argument("--keep", type=int, default=1, metavar="N", help=kept)
    _printed_output(command)


def _eval(command: ArgumentParser) -> None:
    command.add_argument(
        "files", nargs="+", metavar="HYP",
        help="[NAME=]FILE for each system; may be compressed; - is standard input",
    )  # fmt: skip
    _format(command)
    _references(command)
    _metric(command, action="append")
    _terms(command)
    command.add_argument("--baseline", metavar="NAME", help="default: the first system")
    command.add_argument(
        "--by", metavar="UNIT",
        help="what to resample: a key of the lists, a file of labels such as utt2spk, or segment; "
        "by default, speakers or documents where the lists show them",
    )  # fmt: skip
    command.add_argument("--samples", type=int, metavar="N", help="default: 1000 or more")
    command.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
    shown = command.add_mutually_exclusive_group()
    shown.add_argument("--to", choices=["text", "markdown", "latex", "json"], help="default: text")
    shown.add_argument("--json", action="store_true", help="print JSON")


def _repeated(command: ArgumentParser, flag: str, metavar: str, what: str, **more: Any) -> None:
    command.add_argument(
        flag, action="append", default=[], metavar=metavar, help=f"{what} (repeatable)", **more
    )


def _list(command: ArgumentParser, metavar: str) -> None:
    command.add_argument("file", metavar=metavar, help="may be compressed; - is standard input")
    _format(command)


def _format(command: ArgumentParser) -> None:
    formats = (
        f"{_one_of('format')}, or auto (default); options follow as in csv,id=utt, and any format "
        "takes subwords=none|bpe|sentencepiece|wordpiece and escapes=true|false"
    )
    command.add_argument("--from", dest="format", metavar="FORMAT", help=formats)


def _output(command: ArgumentParser) -> None:
    command.add_argument("-o", "--output", required=True, metavar="OUT")
    command.add_argument("--to", metavar="FORMAT", help="by default, as OUT's suffix says")


def _printed_output(command: ArgumentParser) -> None:
    command.add_argument("-o", "--output", default="-", metavar="OUT", help="default: print it")
    command.add_argument("--to", metavar="FORMAT", help="by default, as OUT's suffix says, or text")


def _references(command: ArgumentParser) -> None:
    add_references(command, "--ref", "references, unless the list holds them")
    command.add_argument("--source", metavar="FILE", help="the source text, if the metric reads it")


def _work(command: ArgumentParser) -> None:
    command.add_argument(
        "--work", required=True, type=Path, metavar="DIR", help="results and cache"
    )


def _features(command: ArgumentParser, required: bool) -> None:
    command.add_argument(
        "-f", "--feature", action="append", default=[], required=required, metavar="FEATURE",
        help=f"[NAME=]KIND[:MODEL][,option=value]... (repeatable); KIND is {_one_of('feature')} "
        "or FILE.py:NAME",
    )  # fmt: skip


def _metric(command: ArgumentParser, required: bool = True, action: str = "store") -> None:
    metrics = f"{_one_of('metric')}; options follow as in bleu,lowercase=true"
    metrics += " (repeatable)" * (action == "append")
    command.add_argument("--metric", required=required, action=action, metavar="M", help=metrics)
    command.add_argument(
        "--tokenize", metavar="T", help="13a, zh, intl, none, ...; by default, the language's"
    )


def _tuning(command: ArgumentParser) -> None:
    _optimizing(command, "mert, or mira for sparse features", runs=1)
    command.add_argument("--init", metavar="WEIGHTS", help="default: the first pass's ranking")
    _repeated(command, "--fix", "NAME[=W]", "hold a weight at W, or where it starts", type=_fixed)


def _optimizing(command: ArgumentParser, default: str, runs: int | None = None) -> None:
    what = f"{_one_of('optimizer')}; options follow as in mert,restarts=5 (default: {default})"
    command.add_argument("--optimizer", help=what)
    command.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
    command.add_argument(
        "--runs", type=int, default=runs, metavar="N", help="average N seeds' weights"
    )
    command.add_argument("--folds", type=int, default=0, metavar="K", help="also cross-validate")


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def _fixed(text: str) -> tuple[str, float | None]:
    if "=" not in text:
        return text, None
    name, _, value = text.rpartition("=")
    try:
        if abs(float(value)) < float("inf"):
            return name, float(value)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{value!r} is not a finite number")
