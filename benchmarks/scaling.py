"""What ten times the input costs each command, and ten million hypotheses in all.

Each size is run once, whatever `--repeats` says. The files need about 6 GB of TMPDIR.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks import generated
from benchmarks.harness import GIB, REPASS, Cost, Peers, Row, Run, Target, agreed, run

DEPTH = 100
HYPOTHESES = 1_000_000  # in the larger of each pair of lists
MANY = 10_000_000
WORDS = 4_000_000  # in the larger text
COMBINED = 4000  # segments
WEIGHTS = '{"weights": {"am": 0.2, "lm": 1, "tm": 1, "words": 0, "ngram": 1, "ngram_oov": 0}}'

Command = Callable[[Path], Run]


def repass(line: str, stdin: str | None = None) -> Command:
    """A command line, to be run in a folder."""
    shell = ("sh", "-c", f'exec "$@" < {stdin}', "sh") if stdin else ()
    return lambda folder: run(*shell, *REPASS, *line.split(), folder=folder)


SCORE = repass("score list.jsonl -f ngram:../lm.bin -o scored.jsonl")
RERANK = repass("rerank scored.jsonl --weights ../weights.json")
_LISTS, _TEXT = f"{HYPOTHESES:,} hypotheses", f"{WORDS:,} words"
# Each with its size, and the file that a streaming command writes ("" for standard output).
COMMANDS: list[tuple[str, str, Command, str | None]] = [
    ("`score` with an n-gram model", _LISTS, SCORE, "scored.jsonl"),
    ("`rerank`", _LISTS, RERANK, ""),
    (
        "`convert`, a Moses list from standard input with `--ref`",
        _LISTS,
        repass("convert - --ref list.ref -o converted.jsonl", stdin="list.nbest"),
        "converted.jsonl",
    ),
    (
        "`rescore`, a pipeline with its report",
        _LISTS,
        repass("rescore list.jsonl --dev ../dev.jsonl -f ngram:../lm.bin --metric wer --work run"),
        "run/output/test.txt",
    ),
    ("`apply`", _LISTS, repass("apply ../bundle list.jsonl"), ""),
    ("`text normalize`", _TEXT, repass("text normalize", stdin="text"), ""),
    (
        "`tune` by MERT",
        _LISTS,
        repass("tune list.nbest --ref list.ref --metric bleu -o w"),
        None,
    ),
    ("`info` with its oracle", _LISTS, repass("info list.nbest --ref list.ref"), None),
    ("`eval` by BLEU", _TEXT, repass("eval text --ref other --metric bleu"), None),
    ("`train ngram`", _TEXT, repass("train ngram --text text -o own.bin"), None),
    (
        "`combine`",
        f"5 systems of {COMBINED:,} segments",
        repass("combine --test s0 s1 s2 s3 s4 --work work"),
        None,
    ),
]


def make_inputs(folder: Path, share: float) -> Path:
    folder.mkdir()
    segments = int(share * HYPOTHESES) // DEPTH
    generated.write_lists(folder / "list.jsonl", segments, DEPTH)
    generated.write_lists(folder / "list.nbest", segments, DEPTH, references=folder / "list.ref")
    lines = generated.write_text(folder / "text", int(share * WORDS)).read_text().splitlines()
    (folder / "other").write_text("".join(f"{line.partition(' ')[2]} .\n" for line in lines))
    lists = [own.hypotheses for own in generated.segments(int(share * COMBINED), 5)]
    for at in range(5):
        (folder / f"s{at}").write_text("".join(f"{own[at]}\n" for own in lists))
    return folder


def begins_alike(longer: Path, shorter: Path) -> bool:
    with longer.open("rb") as one, shorter.open("rb") as other:
        lines = other.readlines()
        return bool(lines) and lines == list(islice(one, len(lines)))


def rows(peers: Peers) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        small, large = make_inputs(top / "small", 0.1), make_inputs(top / "large", 1)
        tiny = make_inputs(top / "tiny", 0.04)  # enough to load every kernel
        (top / "weights.json").write_text(WEIGHTS)
        repass("train ngram --text large/text --order 4 -o lm.bin")(top)
        generated.write_lists(top / "dev.jsonl", 300, DEPTH, seed=2)
        repass("rescore dev.jsonl --dev dev.jsonl -f ngram:lm.bin --metric wer --work run")(top)
        repass("export run -o bundle")(top)
        outputs = {}
        for work, size, command, written in COMMANDS:
            command(tiny)
            tenth, whole = command(small), command(large)
            outputs[command], agreement = whole, ""
            if written is not None:
                same = whole.out.startswith(tenth.out) and len(whole.out) > len(tenth.out) > 0
                same = begins_alike(large / written, small / written) if written else same
                agreement = agreed(same, "same beginning")
            target = Target(slower=12, larger=None if written is None else 1.5)
            costs = Cost.of([whole]), "a tenth", Cost.of([tenth])
            yield Row(f"{work}, {size}", *costs, target, agreement)
        shutil.rmtree(large)
        yield _many(top / "many", outputs[RERANK].out)


def _many(folder: Path, first_choices: str) -> Row:
    folder.mkdir()
    generated.write_lists(folder / "list.jsonl", MANY // DEPTH, DEPTH)
    both = SCORE(folder) + RERANK(folder)
    whole = both.out.count("\n") == MANY // DEPTH and both.out.startswith(first_choices)
    return Row(
        f"`score` with an n-gram model and `rerank`, {MANY:,} hypotheses",
        Cost.of([both]),
        target=Target(memory=GIB),
        agreement=agreed(whole, "a line for each segment; the first tenth as when run alone"),
    )
