"""Accuracy on whole Earnings-21 calls of what surrounds the vote: speakers, hallucinations, gaps.

python -m benchmarks.speakers_and_gaps [tune|test]

Only Amazon tells speakers apart there, and none of the engines is Whisper. So further diarisations
are the reference's with noise, and hallucinations and missing stretches are put in.
"""

import argparse
import logging
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.harness import data
from repass import NBest, combine_systems, evaluate, read
from repass.combine.recordings import speakers
from repass.data.arrays import Ints
from repass.data.ranking import best_texts
from repass.data.transcripts import Transcript, aligned, forward_filled, transcripts
from repass.data.word_details import DURATIONS, PIECES, STARTS, end_to_end

SYSTEMS = ("speechmatics", "google", "rev-kaldi", "amazon", "microsoft", "rev-espnet")
INVENTED = ("Thanks for watching!", "I will see you in the next one.", "You know what? " * 10)

Row = tuple[str, Mapping[str, Any]]
Turns = Sequence[Mapping[str, Any]]


def noisy(turns: Turns, rng: random.Random) -> Turns:
    """Two speakers are merged, a tenth of the turns are mislabelled, and each moves a little."""
    names = sorted({turn["speaker"] for turn in turns})
    merged, changed = dict([rng.sample(names, 2)]), []
    for turn in turns:
        name, by = rng.choice(names) if rng.random() < 0.1 else turn["speaker"], rng.gauss(0, 0.5)
        span = {edge: turn[edge] + by for edge in ("start", "end")}
        changed.append(span | {"speaker": merged.get(name, name)})
    return changed


def right(labels: Ints, true: Ints) -> int:
    """Under the best one-to-one match of labels."""
    overlaps = np.zeros((labels.max() + 1, true.max() + 1))
    np.add.at(overlaps, (labels, true), 1)
    return int(overlaps[linear_sum_assignment(-overlaps)].sum())


def speaker_accuracy(lists: Mapping[str, NBest], reference: NBest, rttm: NBest) -> None:
    """On the words that the reference and all the systems have. Speechmatics' text stands in."""
    rng, totals, words = random.Random(1), dict[str, Any](), 0
    for at in range(len(reference)):
        every = [*lists.values(), reference]
        details = [own.details[at] if own.details else {} for own in every]
        said = transcripts([own.texts[at] for own in every], details, "en")
        text, turns = said[0], (rttm.details or ())[at][PIECES]
        places, runs = zip(*(aligned(text.keys, own.keys) for own in said), strict=True)
        agreed = np.all(runs, axis=0)
        true = said[-1].words.speakers[said[-1].rows][places[-1]][agreed]
        amazon, exact = speakers.of_system(text, said[3]), speakers.of_turns(text, turns)
        made = [speakers.of_turns(text, noisy(turns, rng)) for _ in range(3)]
        words += len(true)
        for name, sources in {
            "Amazon": [amazon],
            "Amazon, reference RTTM": [amazon, exact],
            "Amazon, 1 noisy": [amazon, made[0]],
            "Amazon, 2 noisy": [amazon, *made[:2]],
            "3 noisy": made,
            "2 noisy, reference RTTM": [*made[:2], exact],
        }.items():
            voted = speakers.vote(sources, text.phrase_starts())[0]
            counts = [right(forward_filled(own.labels)[agreed], true) for own in (*sources, voted)]
            totals[name] = totals.get(name, 0) + np.array(counts)
    for name, (*inputs, voted) in totals.items():
        print(f"{name}: best {100 * max(inputs) / words:.2f}, voted {100 * voted / words:.2f}")
    print(f"(% of {words} words with the right speaker)")


def changed(nbest: NBest, change: Callable[[Transcript], Row]) -> NBest:
    texts, details = zip(*map(change, transcripts(nbest.texts, nbest.details, "en")), strict=True)
    return replace(nbest, texts=texts, details=details)


def without(seconds: float) -> Callable[[Transcript], Row]:
    return lambda own: own.only((own.middles < 300) | (own.middles > 300 + seconds))


def hallucinating(own: Transcript) -> Row:
    """After the call's end, with the scores that Whisper gives over silence to all but the loop."""
    rows, pieces = [own.only(np.ones(len(own), bool))], []
    for number, text in enumerate(INVENTED):
        start, count = 9000.0 + 30 * number, len(text.split())
        times = {STARTS: [start + at / 2 for at in range(count)], DURATIONS: [0.4] * count}
        rows.append((text.strip(), times))
        pieces.append({"start": start, "end": start + 20, "no_speech_prob": 0.7 * (count < 30)})
    texts, details = zip(*rows, strict=True)
    return " ".join(texts), end_to_end(texts, details) | {PIECES: pieces}


def error_rates(lists: Mapping[str, NBest], references: Sequence[str]) -> None:
    """The first three systems, of which the first two are damaged alike."""
    first, second, third = SYSTEMS[:3]
    cases: dict[str, Mapping[str, NBest]] = {"six systems, as they are": lists}
    for name, change in {
        "three, as they are": without(0),
        "two share hallucinations": hallucinating,
        "two lack the same 30 seconds": without(30),
        "two lack the same 10 minutes": without(600),
    }.items():
        cases[name] = {s: changed(lists[s], change) for s in (first, second)} | {
            third: lists[third]
        }
    for name, systems in cases.items():
        with patch("repass.combine.recordings.before.prepare", lambda pooled: pooled):
            outputs = {"vote alone": combine_systems(systems)}
        outputs["repass"] = combine_systems(systems)
        table = evaluate(outputs, references, "wer,normalize=whisper")
        print(f"{name}: WER", ", ".join(f"{row.system} {row.score:.2f}" for row in table))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", nargs="?", choices=("tune", "test"), default="tune")
    folder = data("asr-earnings21-calls") / parser.parse_args().split
    logging.disable(logging.WARNING)
    lists = {system: read(folder / system)[0] for system in SYSTEMS}
    reference = read(folder / "ref")[0]
    speaker_accuracy(lists, reference, read(folder / "ref-rttm")[0])
    error_rates(lists, best_texts(reference))


if __name__ == "__main__":
    main()
