"""What the demo's run did to the text: how many lines got better and worse, and the first few."""

from pathlib import Path

from repass.data.ranking import best_texts
from repass.data.reading import read_listing
from repass.metrics.wer import Wer
from repass.report.scores import count_texts

_SHOWN = {"fewer": 3, "more": 2}  # lines, by their word errors after the run


def describe_changes(folder: Path) -> str:
    """Empty if the user has edited the pipeline so that it no longer reranks test.jsonl."""
    if not (written := folder / "output" / "test.jsonl").exists():
        return ""
    given, output = read_listing(folder / "test.jsonl"), read_listing(written).nbest
    if given.references is None or output.ids != given.nbest.ids:
        return ""
    before, after, metric = best_texts(given.nbest), best_texts(output), Wer()
    old, new = (
        metric.sentence_score(count_texts(metric, texts, given.references, given.nbest))
        for texts in (before, after)
    )
    changed = [at for at in range(len(before)) if before[at] != after[at]]
    found = {
        "fewer": [at for at in changed if new[at] < old[at]],
        "more": [at for at in changed if new[at] > old[at]],
    }
    fewer, more = map(len, found.values())
    lines = [
        f"{len(changed)} of the {len(before)} test lines changed: {fewer} have fewer errors, "
        f"{more} have more, and {len(changed) - fewer - more} as many."
    ]
    for kind, places in found.items():
        lines += ["", f"The first with {kind} errors:"] if places else []
        for at in places[: _SHOWN[kind]]:
            texts = {"before": before[at], "after": after[at], "said": given.references[at][0]}
            lines += ["", *(f"  {label:8}{text}" for label, text in texts.items())]
    return "\n".join(lines)
