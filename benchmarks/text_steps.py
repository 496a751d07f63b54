"""Lines a second for every text step, on one core, once loaded.

Each step reads short lines in batches, and only once, since some remember the words that they have
seen. The style of the text is guessed once, as in a run. Where a library does the same work by
itself, it is timed on the same lines. Of the other steps, only the slowest has a row.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.harness import REPASS, Peers, Row, Run, Target, agreed, compare, data, run, timed
from repass.data.files import read_lines
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find
from repass.plugins.options import make
from repass.text.splitting import merge_sentences, split_sentences
from repass.text.style import guess_options

LINES = 10_000
BATCH = 1_000
LINES_A_SECOND = 5_000
Step = Callable[..., Sequence[object]]
# For each step: the text that it reads, and the options of each of its rows.
ROWS: dict[str, tuple[str, list[dict[str, str]]]] = {
    "normalize": ("chat", [{}]),
    "punctuate": ("chat", [{"mode": "correct"}, {"mode": "raw"}]),
    "segment": ("chat", [{"method": "jieba"}, {"method": "characters"}]),
    "tokenize": ("english", [{"convention": "moses"}, {"convention": "penn"}]),
    "retokenize": ("tokens", [{"convention": "penn"}]),
    "lowercase": ("english", [{}]),
    "detokenize": ("tokens", [{}]),
    "final-mark": ("tokens", [{}]),
    "numbers": ("output", [{}]),
    "dictionary": ("output", [{}]),
    "recase": ("tokens", [{}]),
}
TRAINING = {
    "punctuate": ("punctuation", "zh-chat/all/train.txt"),
    "recase": ("recaser", "zhen-smt/train/train.raw.en.gz"),
}
TEXTS = {
    "chat": "zh-chat/all/train.txt",
    "english": "zhen-smt/train/train.raw.en.gz",
    "tokens": "zhen-smt/train/train.en.gz",
    "output": "zhen-smt/tune/tune.pb.nbest.xz",
    "source": "zhen-smt/train/train.zh.gz",
}


def text(name: str) -> list[str]:
    """Spread evenly over the file, with one batch more to warm up on."""
    lines = read_lines(data(TEXTS[name]))
    if name == "output":
        lines = [line.split("|||")[1].strip() for line in lines]
    return lines[:: len(lines) // (LINES + BATCH)][: LINES + BATCH]


def time_step(step: Step, *inputs: Sequence[object]) -> Run:
    step(*(lines[LINES:] for lines in inputs))
    batches = [[lines[at : at + BATCH] for lines in inputs] for at in range(0, LINES, BATCH)]
    return timed(lambda: [line for batch in batches for line in step(*batch)])


def peer(label: str) -> Step | None:
    import sacremoses

    if label == "tokenize moses":
        clean, tokenizer = sacremoses.MosesPunctNormalizer(), sacremoses.MosesTokenizer()
        split = partial(tokenizer.tokenize, escape=False, return_str=True)
        return lambda lines: [split(clean.normalize(line)) for line in lines]
    if label == "detokenize":
        detokenizer = sacremoses.MosesDetokenizer()
        return lambda lines: [detokenizer.detokenize(line.split()) for line in lines]
    return None


def agree(ours: Run, theirs: Run) -> str:
    pairs = zip(ours.out, theirs.out, strict=True)
    same = sum(own == other for own, other in pairs)
    return agreed(same >= 0.99 * LINES, f"{same:,} lines the same; at least 99%")


def row(label: str, step: Step, *inputs: Sequence[object]) -> Row:
    library = peer(label)
    return compare(
        f"text step `{label}`, {LINES:,} lines",
        lambda: time_step(step, *inputs),
        "sacremoses" if library else "",
        library and (lambda: time_step(library, *inputs)),
        agree=agree,
        target=Target(seconds=LINES / LINES_A_SECOND),
        repeats=1,
        warm=False,
    )


def step_rows(name: str, folder: Path) -> Iterator[Row]:
    reads, variants = ROWS[name]
    lines, model = text(reads), {}
    if name in TRAINING:
        kind, training = TRAINING[name]
        model = {"model": str(folder / name)}
        run(*REPASS, "train", kind, "--text", data(training), "-o", folder / name)
    for options in variants:
        step = make("step", name, guess_options(find("step", name), lines) | model | options)
        source = [text("source")] if getattr(step, "needs_source", False) else []
        yield row(" ".join([name, *options.values()]), step, lines, *source)


def split_and_merge(lines: Sequence[str]) -> list[str]:
    splits = map(split_sentences, lines)
    # The parts are changed, as if translated.
    return [merge_sentences([f"{part}'" for part in one.parts], one) for one in splits]


def rows(peers: Peers) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        every = [own for name in BUILT_IN["step"] for own in step_rows(name, Path(folder))]
    every.append(row("split and merge", split_and_merge, text("chat")))
    yield from (own for own in every if own.peer)
    slowest = max(every, key=lambda own: own.ours.cpu)
    yield replace(slowest, note=f"the slowest of {len(every)} steps and modes")
