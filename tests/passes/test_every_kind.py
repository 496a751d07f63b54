"""What holds for every kind of pass: a run, its bundle, its shards and one request all agree."""

import json
import shutil
from pathlib import Path

import pytest

import repass as api
from repass.bundle.manifest import open_bundle
from repass.passes.kinds import KINDS
from tests.systems import garbled, sentences

MINE = """
from repass import NBest, Proposal

class Swapping:
    def candidates(self, nbest):
        rows = [row for row in range(len(nbest.texts)) for _ in range(2)]
        texts = [t for text in nbest.texts for t in (text, text.replace("uh", "red"))]
        return nbest.take(rows).with_texts(texts).with_features({"new": [0, 1] * len(nbest.texts)})

class Mending:
    def propose(self, nbest):
        firsts = (nbest.texts[row] for row in nbest.offsets[:-1])
        return [[Proposal(text.replace("z", "s"), 1)] for text in firsts]

class Echo:
    def decode(self, inputs, weights):
        lists = [[line[::-1], line + " x"] for line in inputs.values()]
        return NBest.from_lists(lists, [[0, -1]] * len(lists))

def shout(line):
    return line.upper()
"""
LISTS = 'dev = { nbest = "dev.jsonl" }\ntest = { nbest = "test.jsonl" }'
SYSTEMS = 'dev = { systems = "dev.?.txt", ref = "dev.ref" }\ntest = { systems = "test.?.txt" }'
SOURCES = 'dev = { source = "dev.a.txt", ref = "dev.ref" }\ntest = { source = "test.a.txt" }'
LINES = SOURCES.replace("source", "nbest")
LM = 'features = ["ngram,train=text.txt"]\n'
ALONE = "alone = true\nweights = { a = 4, b = 3, c = 2 }"
CASES = {  # each is its kind, its sets and its passes
    "rescore": ("pass", LISTS, [f'"rescore"\n{LM}tune = {{}}']),
    "prune": ("pass", LISTS, ['"rescore"\ntop = 1', '"recase"\ntrain = "cased.txt"']),
    "propose": ("pass", LISTS, [f'"mine.py:Swapping"\n{LM}tune = {{}}']),
    "correct": ("corrector", LINES, ['"mine.py:Mending"']),
    "decode": ("decoder", SOURCES, ['"mine.py:Echo"', '"rescore"\ntune = {}']),
    "select": ("combiner", SYSTEMS, ['"select"\nalone = true\nfeatures = ["length"]\ntune = {}']),
    "network": ("combiner", SYSTEMS, [f'"network"\n{ALONE}']),
    "memt": ("combiner", SYSTEMS, [f'"memt"\n{ALONE}']),
    "step": ("step", LISTS, ['"mine.py:shout"']),
    "cut": ("cut", LISTS, ['"split"', '"mine.py:shout"', '"merge"']),
}


def test_every_kind_has_a_case():
    assert {kind for kind, _, _ in CASES.values()} == {each.fitted.kind for each in KINDS}


@pytest.mark.parametrize("case", CASES)
def test_a_pass_gives_one_answer(case, repass, toy, write, monkeypatch):
    kind, sets, passes = CASES[case]
    write("mine.py", MINE)
    write("cased.txt", Path("text.txt").read_text().replace("cats", "Cats"))
    for name, truth in {"dev": sentences(60, 1), "test": sentences(30, 2)}.items():
        write(f"{name}.ref", "\n".join(truth) + "\n")
        for system in "abc":
            write(f"{name}.{system}.txt", "\n".join(garbled(truth, 0.2, name + system)) + "\n")
    tables = "".join(f"[[passes]]\nuse = {each}\n" for each in passes)
    write("p.toml", f'metric = "wer"\n[sets]\n{sets}\n{tables}')
    files, segments = inputs(sets)

    repass("run", "p.toml", "--work", "whole")
    output = Path("whole/output/test.txt").read_text().splitlines()
    assert output != Path(files[0]).read_text().splitlines() and all(output)
    before = outputs("whole")
    repass("run", "p.toml", "--work", "whole")
    assert outputs("whole") == before, "from the cache"

    repass("export", "whole", "-o", "made")
    shutil.move("made", "bundle")
    chain = open_bundle(Path("bundle"), allow_code=True)
    assert kind in [each.kind for each in chain.passes] and not chain.reads_neighbours
    assert repass("apply", "bundle", *files, "--allow-code").out.splitlines() == output
    bundle = api.load("bundle", allow_code=True)
    assert bundle.batch(segments[::-1])[::-1] == list(map(bundle, segments)) == output

    monkeypatch.setattr("repass.passes.inputs.LARGE", 20)
    monkeypatch.setattr("repass.passes.inputs.ROWS", 12)
    assert "in shards" in repass("run", "p.toml", "--work", "shards").err
    assert Path("shards/output/test.txt").read_text().splitlines() == output
    assert repass("apply", "bundle", *files, "--allow-code").out.splitlines() == output


def inputs(sets):
    """The test set as files, and as the segments that a program would give."""
    if sets == LISTS:
        return ["test.jsonl"], list(map(json.loads, Path("test.jsonl").read_text().splitlines()))
    lines = {system: Path(f"test.{system}.txt").read_text().splitlines() for system in "abc"}
    if sets in (SOURCES, LINES):
        return ["test.a.txt"], lines["a"]
    segments = [dict(zip(lines, each, strict=True)) for each in zip(*lines.values(), strict=True)]
    return [f"test.{system}.txt" for system in lines], segments


def outputs(work):
    files = [file for name in ("output", "weights") for file in Path(work, name).glob("*")]
    return {file.name: file.read_bytes() for file in files}


def test_a_pass_that_reads_its_neighbours_says_so_and_gets_them(repass, toy, write):
    write(
        "mine.py",
        "from repass import Needs\n"
        "class Numbering:\n"
        "    needs = Needs(whole_list=True)\n"
        "    def candidates(self, nbest):\n"
        "        return nbest.with_texts([str(at) for at in nbest.segment_of])\n",
    )
    passes = '[[passes]]\nuse = "mine.py:Numbering"\nweights = { score = 1 }\n'
    repass("run", write("p.toml", f"[sets]\n{LISTS}\n{passes}"), "--work", "work")
    expected = "".join(f"{at}\n" for at in range(60))
    assert Path("work/output/test.txt").read_text() == expected
    assert "segments around: mine.py:Numbering" in repass("export", "work", "-o", "bundle").err
    piped = repass("apply", "bundle", "--allow-code", stdin=Path("test.jsonl").read_bytes())
    assert piped.out == expected


def test_one_subword_mark_changes_no_answer_of_a_bundle(repass, toy, write):
    passes = '[[passes]]\nuse = "rescore"\ntune = { metric = "wer" }\n'
    repass("run", write("p.toml", f"[sets]\n{LISTS}\n{passes}"), "--work", "work")
    repass("export", "work", "-o", "bundle")
    for text in ("sign here ▁▁▁ and return it", "th@@ ey see ##n"):
        line = json.dumps({"hyps": [{"text": text, "score": 0}]}) + "\n"
        assert repass("apply", "bundle", stdin=line.encode()).out == f"{text}\n"
        assert api.load("bundle")([(text, 0)]) == text
    write("bpe.jsonl", Path("test.jsonl").read_text().replace('"text": "', '"text": "s@@ o '))
    assert "has bpe marks" in repass("apply", "bundle", "bpe.jsonl", status=2).err


def test_the_manuals_new_kind_of_pass(repass, toy, write, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    made = {"__name__": __name__}
    exec(page.split("```python\n")[1].split("```")[0], made)
    monkeypatch.setattr("repass.passes.kinds.KINDS", [*KINDS, made["Truncating"]])
    write("test.jsonl", json.dumps({"hyps": [{"text": "a b c d e f g", "score": 0}]}))
    passes = '[[passes]]\nuse = "truncate"\ntune = { metric = "wer" }\n'
    repass("run", write("p.toml", f"[sets]\n{LISTS}\n{passes}"), "--work", "work")
    assert Path("work/output/test.txt").read_text() == "a b c d e\n"
    repass("export", "work", "-o", "bundle")
    assert api.load("bundle")([("1 2 3 4 5 6", 0)]) == "1 2 3 4 5"
