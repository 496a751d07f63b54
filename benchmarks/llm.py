"""What `correct-llm` lets through with no dev set.

python -m benchmarks.llm             references, other systems' lines and damaged lines as replies
python -m benchmarks.llm MODEL URL   a real model's replies; --answers FILE keeps them
"""

import argparse
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import repass
from benchmarks.harness import data
from repass.correctors.llm.corrector import Llm
from repass.data.files import read_lines
from repass.workers.requests import Requests

SYSTEMS = "Online-Y", "PROMT", "Online-G"  # of middling quality
BETTER, WORSE = "JDExploreAcademy", "LT22"
NUMBERS = {"two": "three", "fifteen": "fifty", "thirty": "thirteen", "million": "billion"}


@dataclass(frozen=True)
class Set:
    name: str
    lists: list[list[str]]
    references: list[str]
    replies: dict[str, list[str]]
    source: list[str] | None = None

    def sample(self, size: int) -> "Set":
        """Evenly spaced segments that have words, and are too short to be cut."""
        fit = [
            at
            for at, own in enumerate(self.lists)
            if re.search(r"\w", own[0]) and max(len(own[0]), len(self.references[at])) < 400
        ]
        kept = fit[:: max(1, len(fit) // size)][:size]

        def take(values):
            return values and [values[at] for at in kept]

        replies = {name: take(own) for name, own in self.replies.items()}
        return Set(self.name, take(self.lists), take(self.references), replies, take(self.source))

    def score(self, texts: Sequence[str]) -> float:
        """chrF; or WER without case and marks, so that a reply's style does not count."""
        sides = [texts, self.references]
        if not self.source:
            sides = [[" ".join(re.findall(r"[\w']+", t.lower())) for t in own] for own in sides]
        return repass.evaluate(*sides, "chrf" if self.source else "wer", samples=1).score


class Recorded(Llm):
    """Keeps the server's replies in `said`, or gives those that are there already."""

    said = None

    def replies(self, requests, lenient=False):
        self.said = self.said or super().replies(requests, lenient)
        return self.said


def sets(split: str) -> Iterator[Set]:
    for name, file in (("LibriSpeech", "librispeech/{}.other"), ("DSTC2", "dstc2/{}.batch")):
        nbest, references = repass.read(data(f"asr-{file.format(split)}.jsonl.gz"))
        lists = [
            list(nbest.texts[a:b]) for a, b in zip(nbest.offsets, nbest.offsets[1:], strict=False)
        ]
        own = Set(f"{name}, N-best", lists, [each[0] for each in references], {})
        yield replace(own, name=name, lists=[each[:1] for each in lists])
        yield own
    folder = data(f"asr-earnings21/{split}")
    amazon, said, better, worse = (
        [line.partition(" ")[2] for line in read_lines(folder / f"{name}.txt.gz")]
        for name in ("amazon", "ref", "rev-espnet", "kaldi-librispeech")
    )
    replies = {"a better system's": better, "a worse system's": worse}
    yield Set("Earnings-21", [[text] for text in amazon], said, replies)
    folder = data(f"wmt22-deen/{split}")
    *lines, better, worse, said, source = map(
        read_lines,
        [folder / f"systems/{name}.txt" for name in (*SYSTEMS, BETTER, WORSE)]
        + [folder / "ref.A.txt", folder / "source.txt"],
    )
    replies = {"a better system's": better, "a worse system's": worse}
    yield Set("WMT22 de-en", [[text] for text in lines[0]], said, replies, source)
    yield Set(
        "WMT22 de-en, 3 systems", [*map(list, zip(*lines, strict=True))], said, replies, source
    )


def damages(texts: Sequence[str]) -> dict[str, Callable[[str], str]]:
    draw, words = random.Random(1), " ".join(texts).split()

    def swapped(text: str, share: float) -> str:
        own = text.split()
        for at in draw.sample(range(len(own)), max(1, round(share * len(own)))):
            own[at] = draw.choice(words)
        return " ".join(own)

    def other_number(found: re.Match[str]) -> str:
        return NUMBERS.get(found[0]) or str(int(found[0]) + 1)

    return {
        "a refusal": lambda text: "I'm sorry, but I can't help with that.",
        "a preamble": lambda text: f"{draw.choice(['Sure!', 'Here it is:', 'Corrected:'])} {text}",
        "a remark": lambda text: f"{text} {draw.choice(['(no changes)', 'Hope this helps!'])}",
        "another segment": lambda text: draw.choice(texts),
        "the last third cut": lambda text: " ".join((own := text.split())[: 2 * len(own) // 3]),
        "another number": lambda text: re.sub(
            rf"\b(\d+|{'|'.join(NUMBERS)})\b", other_number, text
        ),
        "a negation": lambda text: re.sub(r"\b(is|was|will|are)\b", r"\1 not", text, count=1),
        "half the words at random": lambda text: swapped(text, 0.5),
        "one word at random": lambda text: swapped(text, 0),
    }


def corrected(own: Set, corrector: Recorded) -> list[str]:
    return repass.correct(own.lists, corrector, source=own.source)


def mock(replies: Sequence[str]) -> Recorded:
    corrector = Recorded("none", url="http://127.0.0.1/v1")  # which it never calls
    corrector.said = replies
    return corrector


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("url", nargs="?")
    parser.add_argument("--split", default="tune")
    parser.add_argument("--segments", type=int, default=500)
    parser.add_argument("--answers", type=Path)
    parser.add_argument("--sets", default="", help="a pattern for the names of those to use")
    given = parser.parse_args()
    named = (own for own in sets(given.split) if re.search(given.sets, own.name))
    every = [own.sample(given.segments) for own in named]
    row("Set", "Replies", "As read", "Every reply taken", "Corrected", "Segments changed")
    for own in every:
        firsts = [each[0] for each in own.lists]
        replies = {"the references": own.references, **own.replies}
        correctors = {name: mock(said) for name, said in replies.items()}
        if given.model:
            kept = Requests(given.answers)
            real = Recorded(given.model, url=given.url, concurrency=1, _requests=kept)
            correctors = {given.model: real}
        for name, corrector in correctors.items():
            output = corrected(own, corrector)
            said = [reply or "" for reply in corrector.said]
            changed = f"{sum(map(str.__ne__, output, firsts))} of {len(output)}"
            row(own.name, name, *map(own.score, (firsts, said, output)), changed)
    for own in () if given.model else (own for own in every if "," not in own.name):
        row(own.name, "Damaged replies that changed the text")
        firsts = [each[0] for each in own.lists]
        for name, damage in damages(firsts).items():
            output = corrected(own, mock(said := [*map(damage, firsts)]))
            row(name, " of ".join(str(sum(map(str.__ne__, o, firsts))) for o in (output, said)))


if __name__ == "__main__":
    main()
