"""Every command's arguments. This imports nothing heavy, so that help is instant."""

from argparse import ArgumentParser, ArgumentTypeError
from functools import partial
from pathlib import Path
from typing import Any

from repass import __version__
from repass.cli.jobs import count
from repass.cli.references import CommandParser, add_references
from repass.cli.subcommands import add_command
from repass.cli.tables_parser import add_table_arguments
from repass.plugins.builtin import BUILT_IN

_OUTPUT = "the file to write"


def _one_of(kind: str) -> str:
    return ", ".join(BUILT_IN[kind])


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="repass",
        description="Combine, correct and rescore the output of recognisers and translators.",
        epilog="Start with `repass demo`. `repass COMMAND --help` gives a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"repass {__version__}")
    parser.set_defaults(quiet=False, encoding=None, language=None, takes_plugin_flags=False)
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", required=True, parser_class=CommandParser
    )

    command = partial(add_command, commands)
    _demo(command("demo", "run the built-in example, and leave its pipeline file to edit"))
    _run(command("run", "run a pipeline file"))
    scores = "--ref and --source are the test set's, and its references only score the result."
    _rescore(command("rescore", "add features, tune on dev, and rerank test", scores))
    _combine(command("combine", "make one better output from several systems' outputs"))
    _correct(command("correct", "correct names and other errors in one system's output"))
    _export(command("export", "make a finished run into a bundle, to move and apply"))
    _apply(command("apply", "run a bundle on new files or a stream"))
    _serve(command("serve", "answer HTTP requests with a bundle"))
    _decode(command("decode", "make a list with a translator or recogniser", add_help=False))
    _info(command("info", "say what is in a list", "With references, also give its oracle."))
    _convert(command("convert", "write a list in another format, with any references and source"))
    _train(command("train", "train a model for a feature, step or corrector", add_help=False))
    _score(command("score", "add features to a list"))
    stores = "The weights also store the list's language, subword marks and escapes, for rerank."
    _tune(command("tune", "find the weights that score best on a dev list", stores))
    _rerank(command("rerank", "print each segment's best hypothesis"))
    _eval(command("eval", "score systems' output against references, and compare them"))
    _text(command("text", "filter standard input through one text step", add_help=False))
    add_table_arguments(command("tables", "extract phrase pairs, or combine Moses' phrase tables"))
    _options(command("options", "list the plug-ins of a kind, or explain one's options"))
    return parser


def _demo(command: ArgumentParser) -> None:
    command.add_argument(
        "folder", nargs="?", type=Path, default="repass-demo", metavar="DIR",
        help="where to copy it, keeping any file that is there (default: %(default)s)",
    )  # fmt: skip


def _run(command: ArgumentParser) -> None:
    command.add_argument("pipeline", type=Path, metavar="PIPELINE.toml", help="the file to run")
    _work(command)
    _repeated(command, "--var", "KEY=VALUE", "set one of the file's variables", type=_pair)


def _rescore(command: ArgumentParser) -> None:
    command.add_argument("test", metavar="TEST", help="the list to rerank")
    command.add_argument("--dev", required=True, metavar="DEV", help="the list to tune on")
    _whole_run(command, needs_metric=True)
    _tuning(command)


def _combine(command: ArgumentParser) -> None:
    add = command.add_argument
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
    systems = "a file, or a folder of recordings, for each system; or one N-best list"
    add("--test", required=True, **files, help=systems)
    add("--dev", **files, help="the same systems' output, to tune on")
    methods = (
        f"{_one_of('combiner')}; see `repass options combiner` (default: select for "
        "translations; for speech, network or the best on dev)"
    )
    _repeated(command, "--method", "METHOD", methods)
    add("--lm", metavar="MODEL", help="an n-gram model for network and memt")
    checks = "all (the default for translations), none, or names such as tags,loop or no-numbers"
    add("--checks", metavar="NAMES", help=checks)
    weights = "instead of --dev: an earlier run's weights, or a table such as a=2,b=1,lm=0.5"
    add("--weights", metavar="WEIGHTS", help=weights)
    alone = "combine each segment by itself, as a bundle must when it gets one at a time"
    add("--alone", action="store_true", default=None, help=alone)
    _terms(command)
    _llm(command)
    _whole_run(command)
    _optimizing(command)


def _correct(command: ArgumentParser) -> None:
    add = command.add_argument
    add("test", metavar="INPUT", help="text, a list, a transcript or subtitles")
    _terms(command)
    add("--train", metavar="LISTS", help="earlier output, to learn its errors from")
    add("--train-ref", metavar="FILE", help="the references of --train, unless it holds them")
    learner = "a sequence-to-sequence model to fine-tune on --train, by hub name or folder"
    add("--train-model", metavar="MODEL", help=learner)
    _llm(command)
    _repeated(command, "--corrector", "CORRECTOR", "another one; see `repass options corrector`")
    add("--dev", metavar="DEV", help="output on which to try and tune each corrector")
    add("--dev-terms", metavar="FILE", help="the terms of each segment of --dev")
    _whole_run(command)
    _optimizing(command)


def _whole_run(command: ArgumentParser, needs_metric: bool = False) -> None:
    _work(command)
    add_references(command, "--dev-ref", "the dev set's references, unless it holds them")
    command.add_argument("--dev-source", metavar="FILE", help="the dev set's source text")
    _references(command)
    _format(command)
    kept = "hypotheses for each segment in output/SET.jsonl (default: 1; 10 in a combination)"
    command.add_argument("--keep", type=int, metavar="N", help=kept)
    _features(command, required=False)
    _metric(command, required=needs_metric)


def _llm(command: ArgumentParser) -> None:
    model = "a language model, as its server names it; options follow as in NAME,timeout=60"
    command.add_argument("--llm", metavar="MODEL", help=model)
    url = "the base of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1"
    command.add_argument("--llm-url", metavar="URL", help=url)
    command.add_argument("--llm-prompt", metavar="FILE", help="a template for the model's prompt")


def _export(command: ArgumentParser) -> None:
    command.add_argument("work", type=Path, metavar="DIR", help="the run's work folder")
    command.add_argument(
        "-o", "--output", required=True, type=Path, metavar="BUNDLE", help="the folder to write"
    )
    _repeated(command, "--include", "PATTERN", "hidden files or keys to copy too")


def _apply(command: ArgumentParser) -> None:
    _bundle(command)
    files = "the input; for several systems, SYSTEM=FILE for each (default: standard input)"
    command.add_argument("files", nargs="*", metavar="FILE", help=files)
    _format(command)
    _repeated(command, "--source", "[SYSTEM=]FILE", "the source text, for all systems or for one")
    own = "each segment's own terms: NAME.jsonl, or a folder of ID.txt"
    command.add_argument("--terms", metavar="FILE", help=own)
    _printed_output(command)
    live = "answer each segment at once, even if the bundle does better on whole sets"
    command.add_argument("--live", action="store_true", help=live)


def _bundle(command: ArgumentParser) -> None:
    command.add_argument("bundle", type=Path, metavar="BUNDLE", help="the folder that export wrote")
    code = "let the bundle use the commands, plug-ins and servers that it names"
    command.add_argument("--allow-code", action="store_true", help=code)


def _serve(command: ArgumentParser) -> None:
    _bundle(command)
    add = command.add_argument
    host = "any address but a loopback needs a token in $REPASS_TOKEN (default: %(default)s)"
    add("--host", default="127.0.0.1", metavar="H", help=host)
    port = "the port, or 0 for any free one (default: %(default)s)"
    add("--port", type=int, default=8000, metavar="N", help=port)
    add("--no-token", action="store_true", help="answer anyone who can connect")
    for flag, default, what in [
        ("--max-body", 8, "MiB in a request"),
        ("--max-depth", 1000, "hypotheses in a segment"),
        ("--max-queue", 256, "requests under way"),
    ]:
        shown = f"the most {what} (default: {default})"
        add(flag, type=count, default=default, metavar="N", help=shown)


def _terms(command: ArgumentParser) -> None:
    terms = (
        "a list of phrases, or a glossary (tabs, CSV or TBX); NAME.jsonl has one for each segment, "
        "and a folder has ID.txt for each recording"
    )
    command.add_argument("--terms", metavar="FILE|DIR", help=terms)


def _source(command: ArgumentParser) -> None:
    command.add_argument("--source", metavar="FILE", help="the input's source text")


def _plugin(command: ArgumentParser, dest: str, kind: str, usage: str) -> None:
    """The command's other flags, and so its help, depend on the plug-in that this names."""
    command.usage = f"{command.prog} {dest.upper()} {usage} [--OPTION VALUE]..."
    what = f"see `repass options {kind}`; --help after it lists its options"
    command.add_argument(dest, nargs="?", metavar=dest.upper(), help=what)
    command.add_argument("-h", "--help", action="store_true", help="show this help and exit")
    command.set_defaults(parser=command, takes_plugin_flags=True)


def _decode(command: ArgumentParser) -> None:
    _plugin(command, "decoder", "decoder", "INPUT... -o OUT")
    inputs = "text, with a segment on each line; or recordings, a folder, a pattern or a wav.scp"
    command.add_argument("input", nargs="*", type=Path, metavar="INPUT", help=inputs)
    _output(command, required=False)
    _format(command)
    weights = "weights to use in place of the decoder's own, for moses and command"
    command.add_argument("--weights", type=Path, metavar="FILE", help=weights)


def _info(command: ArgumentParser) -> None:
    _list(command, "FILE")
    _references(command)
    _metric(command, required=False)
    command.add_argument("--json", action="store_true", help="print JSON")


def _convert(command: ArgumentParser) -> None:
    _list(command, "FILE")
    _output(command)
    add = command.add_argument
    _references(command)
    add("--top", type=int, metavar="N", help="keep each segment's first N hypotheses")
    add("--drop-empty", action="store_true", help="drop empty hypotheses where there are others")
    merged = "keep one row for each text, with its copies' best score or their sum"
    add("--merge-duplicates", choices=["max", "logsum"], help=merged)


def _train(command: ArgumentParser) -> None:
    _plugin(command, "kind", "trainer", "--text FILE -o MODEL")
    command.add_argument("--text", metavar="FILE", help="the training data")
    model = "the model to write, which stores --language; an n-gram model may be NAME.arpa"
    command.add_argument("-o", "--output", type=Path, metavar="MODEL", help=model)


def _text(command: ArgumentParser) -> None:
    _plugin(command, "step", "step", "< IN > OUT")
    _source(command)
    cuts = "for the steps split and merge: where lines were cut into sentences"
    command.add_argument("--map", metavar="FILE", help=cuts)


def _score(command: ArgumentParser) -> None:
    _list(command, "NBEST")
    _features(command, required=True)
    _source(command)
    _output(command)


def _tune(command: ArgumentParser) -> None:
    _list(command, "NBEST")
    _references(command)
    _metric(command)
    _tuning(command)
    command.add_argument("-o", "--output", required=True, metavar="WEIGHTS", help=_OUTPUT)
    format = "the weights' format (default: moses for .ini and .moses, otherwise json)"
    command.add_argument("--to", choices=["json", "moses"], help=format)


def _rerank(command: ArgumentParser) -> None:
    _list(command, "NBEST")
    weights = "a file from tune or from Moses (default: the first pass's own choice)"
    command.add_argument("--weights", metavar="WEIGHTS", help=weights)
    kept = "hypotheses for each segment, in a format that holds several (default: 1)"
    command.add_argument("--keep", type=int, default=1, metavar="N", help=kept)
    _printed_output(command)


def _eval(command: ArgumentParser) -> None:
    add = command.add_argument
    add("files", nargs="+", metavar="HYP", help="each system's output, as FILE or NAME=FILE")
    _format(command)
    _references(command)
    _metric(command, action="append")
    _terms(command)
    add("--baseline", metavar="NAME", help="the system to compare with (default: the first)")
    unit = (
        "what to resample: a key of the lists, a file of labels such as utt2spk, or segment "
        "(default: speakers or documents, where the lists show them)"
    )
    add("--by", metavar="UNIT", help=unit)
    add("--samples", type=int, metavar="N", help="bootstrap resamples (default: 1000 or more)")
    _seed(command)
    shown = command.add_mutually_exclusive_group()
    formats = ["text", "markdown", "latex", "json"]
    shown.add_argument("--to", choices=formats, help="the table's format (default: text)")
    shown.add_argument("--json", action="store_true", help="print JSON")


def _options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("plugin_kind", choices=list(BUILT_IN), metavar="KIND", help=", ".join(BUILT_IN))
    add("plugin", nargs="?", metavar="NAME", help="a plug-in's name, or FILE.py:NAME for your own")


def _repeated(command: ArgumentParser, flag: str, metavar: str, what: str, **more: Any) -> None:
    command.add_argument(
        flag, action="append", default=[], metavar=metavar, help=f"{what} (repeatable)", **more
    )


def _list(command: ArgumentParser, metavar: str) -> None:
    command.add_argument("file", metavar=metavar, help="a list or lattices; - is standard input")
    _format(command)


def _format(command: ArgumentParser) -> None:
    formats = "the input's format, as in csv,id=utt; see `repass options format` (default: auto)"
    command.add_argument("--from", dest="format", metavar="FORMAT", help=formats)


def _output(command: ArgumentParser, required: bool = True) -> None:
    command.add_argument("-o", "--output", required=required, metavar="OUT", help=_OUTPUT)
    _output_format(command)


def _printed_output(command: ArgumentParser) -> None:
    what = f"{_OUTPUT} (default: print the text)"
    command.add_argument("-o", "--output", default="-", metavar="OUT", help=what)
    _output_format(command)


def _output_format(command: ArgumentParser) -> None:
    what = "the output's format (default: what its suffix says)"
    command.add_argument("--to", metavar="FORMAT", help=what)


def _references(command: ArgumentParser) -> None:
    add_references(command, "--ref", "the input's references, unless it holds them")
    _source(command)


def _work(command: ArgumentParser) -> None:
    what = "the folder for the output, the report and the cache"
    command.add_argument("--work", required=True, type=Path, metavar="DIR", help=what)


def _features(command: ArgumentParser, required: bool) -> None:
    command.add_argument(
        "-f", "--feature", action="append", default=[], required=required, metavar="FEATURE",
        help="`[NAME=]KIND[:MODEL][,option=value]...`; see `repass options feature` (repeatable)",
    )  # fmt: skip


def _metric(command: ArgumentParser, required: bool = True, action: str = "store") -> None:
    metrics = "such as wer, chrf or bleu,lowercase=true; see `repass options metric`"
    metrics += " (repeatable)" * (action == "append")
    command.add_argument("--metric", required=required, action=action, metavar="M", help=metrics)
    tokenizer = "the metric's tokeniser, such as 13a, zh, intl or none (default: the language's)"
    command.add_argument("--tokenize", metavar="T", help=tokenizer)


def _tuning(command: ArgumentParser) -> None:
    _optimizing(command, runs=1)
    start = "the weights to start from (default: the first pass's ranking)"
    command.add_argument("--init", metavar="WEIGHTS", help=start)
    _repeated(command, "--fix", "NAME[=W]", "hold a weight at W, or where it starts", type=_fixed)


def _optimizing(command: ArgumentParser, runs: int | None = None) -> None:
    add = command.add_argument
    what = f"{_one_of('optimizer')}; see `repass options optimizer`"
    add("--optimizer", metavar="O", help=what)
    _seed(command)
    add("--runs", type=int, default=runs, metavar="N", help="average the weights of N seeds")
    add("--folds", type=int, default=0, metavar="K", help="also cross-validate on K parts of dev")


def _seed(command: ArgumentParser) -> None:
    what = "the seed of every random choice (default: 1)"
    command.add_argument("--seed", type=int, default=1, metavar="N", help=what)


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
