"""The two papers' ablations, on our data.

python -m benchmarks.ablations translation --work DIR
python -m benchmarks.ablations speech --work DIR

A copy of the work folder of the recipe `zhen-rescore` or `dstc2` already has most of the models.
"""

import argparse
import json
from pathlib import Path

from benchmarks.harness import REPASS, data, run
from repass.data.files import read_lines
from repass.data.reading import read_listing
from repass.metrics.base import Metric
from repass.metrics.bleu import Bleu
from repass.metrics.groups import groups_of
from repass.metrics.significance import paired_bootstrap
from repass.metrics.wer import Wer
from repass.report.scores import count_texts

ENGLISH = "train=train/train.en.gz"
NNJM = f"nnjm,{ENGLISH},source=train/train.zh.gz,align=train/train.zh-en.align.gz"
TRANSLATION = {
    "left NNJM, right-preferred": [f"{NNJM},context=left,affiliation=right"],
    "bidirectional NNJM, right-preferred": [f"{NNJM},affiliation=right"],
    "bidirectional NNJM, interpolated": [NNJM],
    "all four models": [
        NNJM,
        f"t2s={NNJM},direction=target-to-source",
        f"rnnlm,{ENGLISH}",
        f"backward=rnnlm,{ENGLISH},direction=backward",
    ],
}
NGRAM, LSTM, WHOLE = (
    f"{kind},train=lm-train.txt.gz" for kind in ("ngram", "rnnlm", "whole-sentence")
)
LSTMS = ["length", NGRAM, LSTM, f"backward={LSTM},direction=backward"]
SPEECH = {
    "3-gram and length": ["length", NGRAM],
    "plus both LSTMs": LSTMS,
    "plus whole-sentence, from text": [*LSTMS, WHOLE],
}
FROM_LISTS = {
    "both LSTMs again": LSTMS,
    "plus whole-sentence, from lists": [*LSTMS, "whole-sentence,train=train.live.jsonl.gz"],
}


def ablate(
    rows: dict[str, list[str]], inputs: list[str], folder: Path, metric: Metric, work: Path
) -> None:
    """`inputs` are the arguments of `repass rescore` that name the test list and the rest."""
    files = [folder / inputs[inputs.index("--ref") + 1]] if "--ref" in inputs else []
    listing = read_listing(folder / inputs[0], references=files)
    assert listing.references is not None
    above = None
    for name, features in rows.items():
        tuning = ["--optimizer", "mira", "--runs", "3", "--folds", "3", "--work", work]
        run(
            *REPASS,
            "rescore",
            *inputs,
            *(f"--feature={f}" for f in features),
            *tuning,
            folder=folder,
        )
        results = json.loads((work / "results.json").read_text())
        test, tuned = results["sets"]["test"], results["passes"][0]["tuning"]
        line = (
            f"{name}: dev, cross-validated {tuned['cross_validated']:.2f}; test {test['final']:.2f}"
        )
        line += f"; gain {test['gain']:+.2f} ({test['low']:+.2f} to {test['high']:+.2f})"
        counts = count_texts(metric, read_lines(work / "output/test.txt"), listing.references)
        if above is not None:
            step = paired_bootstrap(metric, above, counts, groups_of(listing.nbest))
            line += f"; over the row above {step.gain:+.2f} ({step.low:+.2f} to {step.high:+.2f})"
        above = counts
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=["translation", "speech"])
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    if arguments.which == "speech":
        inputs = ["test.live.jsonl.gz", "--dev", "tune.live.jsonl.gz", "--metric", "wer"]
        for rows in (SPEECH, FROM_LISTS):
            ablate(rows, inputs, data("asr-dstc2"), Wer(), work)
    else:
        inputs = ["test/test.pb.nbest.xz", "--ref", "test/test.en.gz", "--source=test/test.zh.gz"]
        inputs += ["--dev=tune/tune.pb.nbest.xz", "--dev-ref=tune/tune.en.gz"]
        inputs += ["--dev-source=tune/tune.zh.gz", "--metric=bleu", "--tokenize=none"]
        ablate(TRANSLATION, inputs, data("zhen-smt"), Bleu("none"), work)


if __name__ == "__main__":
    main()
