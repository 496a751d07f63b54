"""A bundle gives the pipeline's answer: on files, on a pipe, and in a program."""

import json
import os
import select
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import repass as api
from tests.systems import garbled, sentences

RESCORE = '[[passes]]\nuse = "rescore"\nfeatures = {}\ntune = {{}}\n'
SYSTEMS = """
metric = "wer"
[sets]
dev  = { systems = "dev.*.txt", ref = "dev.ref" }
test = { systems = "test.*.txt" }
"""


def pairs(record):
    return [(hyp["text"], hyp["score"]) for hyp in record["hyps"]]


def add_keys(write, keys_for):
    """To each segment of both sets. Gives the test set's."""
    for name in ("dev", "test"):
        every = [json.loads(line) for line in Path(f"{name}.jsonl").read_text().splitlines()]
        write(f"{name}.jsonl", "".join(json.dumps(r | keys_for(r)) + "\n" for r in every))
    return every


@pytest.fixture
def systems(write):
    for name, truth in {"dev": sentences(90, 1), "test": sentences(40, 2)}.items():
        write(f"{name}.ref", "\n".join(truth) + "\n")
        for system, rate in {"a": 0.1, "b": 0.2, "c": 0.3}.items():
            write(f"{name}.{system}.txt", "\n".join(garbled(truth, rate, name + system)) + "\n")
    return {
        name: garbled(truth, rate, "test" + name)
        for name, rate in zip("abc", (0.1, 0.2, 0.3), strict=True)
    }


def test_a_moved_bundle_needs_nothing_of_its_run(rescoring, repass, records):
    assert rescoring != [record["hyps"][0]["text"] for record in records]
    shutil.move("bundle", "else where")
    shutil.rmtree("work")
    for name in ("dev.jsonl", "text.txt", "p.toml"):
        Path(name).unlink()
    assert repass("apply", "else where", "test.jsonl").out.splitlines() == rescoring
    piped = repass("apply", "else where", stdin=Path("test.jsonl").read_bytes())
    assert piped.out.splitlines() == rescoring


def test_a_moved_work_folder_is_exported(rescoring, repass):
    shutil.move("work", "moved")
    repass("export", "moved", "-o", "again")
    assert Path("again/bundle.json").read_text() == Path("bundle/bundle.json").read_text()


def test_the_output_may_be_the_whole_list(rescoring, repass):
    repass("apply", "bundle", "test.jsonl", "-o", "out.jsonl")
    lists = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [each["hyps"][0]["text"] for each in lists] == rescoring
    assert lists[0]["id"] == "test-0" and len(lists[0]["hyps"]) == 4
    assert {"lm", "length", "score"} <= lists[0]["hyps"][0].keys()


def test_an_output_of_any_other_name_is_text(rescoring, exported, repass):
    assert "must bring these scores: score" in exported.said
    repass("apply", "bundle", "test.jsonl", "-o", "out.en")
    assert Path("out.en").read_text().splitlines() == rescoring


def test_every_way_of_calling_gives_the_pipelines_answer(rescoring, records):
    bundle = api.load("bundle")
    assert repr(bundle) == "Bundle(rescore(lm, length))"
    assert [bundle(pairs(record)) for record in records] == rescoring
    assert [bundle(record["hyps"]) for record in records] == rescoring
    assert [bundle(record) for record in records] == rescoring
    assert bundle.batch(map(pairs, records)) == bundle.batch(records) == rescoring
    assert bundle([(text, np.float32(score)) for text, score in pairs(records[0])]) == rescoring[0]
    texts, scores = zip(*(zip(*pairs(record), strict=True) for record in records), strict=True)
    assert bundle.batch(api.NBest.from_lists(texts, scores)) == rescoring
    ranked = bundle.rank(records[:2])
    assert ranked.ids == ("test-0", "test-1") and ranked.texts[0] == rescoring[0]
    assert (np.diff(ranked.features["score"][:4]) <= 0).all()
    assert bundle.batch([]) == [] and bundle([]) == ""
    assert bundle.batch([[], records[0]]) == ["", rescoring[0]]
    assert (
        bundle([("broken", float("nan"))])
        == bundle([{"text": "broken", "score": None}])
        == "broken"
    )


def test_threads_share_a_bundle_and_take_turns_in_a_plug_in(exported, records, write):
    write(
        "mine.py",
        "import time\n"
        "class Slow:\n"
        "    def score(self, nbest):\n"
        "        self.texts = nbest.texts\n"
        "        time.sleep(0.001)\n"
        "        return {'slow': [' u' in f' {text}' for text in self.texts]}\n",
    )
    output = exported(RESCORE.format('["lm", "mine.py:Slow"]'))
    bundle = api.load("bundle", allow_code=True)
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(bundle, records * 3)) == output * 3


def test_a_segment_alone_is_taken_to_look_like_the_runs_lists(exported, write, records):
    """Alone, `we see ##n` would not be known for pieces of words."""
    for name in ("dev", "test"):
        text = Path(f"{name}.jsonl").read_text()
        write(f"{name}.jsonl", text.replace('"text": "they', '"text": "th@@ ey'))
    output = exported(RESCORE.format('["lm"]'))
    bundle = api.load("bundle")
    assert bundle([("they see big cats no@@", 0)]) == "they see big cats no"
    assert [
        bundle(json.loads(line)) for line in Path("test.jsonl").read_text().splitlines()
    ] == output


def test_pruning_two_passes_and_text_steps(exported, repass, records, write):
    write("cased.txt", Path("text.txt").read_text().replace("cats", "Cats"))
    passes = RESCORE.format('["length"]') + '[[passes]]\nuse = "rescore"\ntop = 3\n'
    passes += RESCORE.format('["lm", "consensus"]') + "margin = 50\n"
    passes += '[[passes]]\nuse = "recase"\ntrain = "cased.txt"\n'
    output = exported(passes)
    assert any("Cats" in line for line in output)
    assert repass("apply", "bundle", "test.jsonl").out.splitlines() == output
    assert list(map(api.load("bundle"), records)) == output


def test_source_and_context_reach_the_features(exported, repass, write, records):
    write(
        "mine.py",
        "from repass import Needs\n"
        "class Echo:\n"
        "    needs = Needs(source=True, context=('hint',))\n"
        "    def score(self, nbest):\n"
        "        said = [f\"{s} {c['hint']}\" for s, c in zip(nbest.source, nbest.context)]\n"
        "        return {'echo': [t == said[s] for t, s in zip(nbest.texts, nbest.segment_of)]}\n",
    )
    add_keys(write, lambda r: dict(zip(("source", "hint"), r["ref"].split(" ", 1), strict=True)))
    exported(RESCORE.format('["mine.py:Echo"]'))
    bundle = api.load("bundle", allow_code=True)
    assert bundle([("a b", 0), ("c d", -0.1)], source="c", hint="d") == "c d"
    with pytest.raises(api.RepassError, match="needs the source text"):
        bundle([("a b", 0)], hint="d")
    two = [{"hint": "d", "hyps": [("a d", 0), ("c d", 0)]}] * 2
    assert bundle.batch(two, source=["c", "a"]) == ["c d", "a d"]
    with pytest.raises(api.RepassError, match="a text for each of 2 segments"):
        bundle.batch(two, source="ca")
    write(
        "new.jsonl",
        '{"hint": "d", "hyps": [{"text": "a", "score": 0}, {"text": "c d", "score": 0}]}\n',
    )
    given = ("apply", "bundle", "new.jsonl", "--allow-code", "--source", write("new.src", "c\n"))
    assert repass(*given).out == "c d\n"


def test_a_column_from_a_file_must_come_with_new_lists(exported, repass, write, records):
    for name in ("dev", "test"):
        hyps = [
            hyp
            for line in Path(f"{name}.jsonl").read_text().splitlines()
            for hyp in json.loads(line)["hyps"]
        ]
        write(f"{name}.col", "".join(f"{-(' u' in ' ' + hyp['text'])}\n" for hyp in hyps))
    output = exported(RESCORE.format('["fluent=column:{set}.col"]'))
    assert "lack the columns fluent" in repass("apply", "bundle", "test.jsonl", status=2).err
    repass("score", "test.jsonl", "-f", "fluent=column:test.col", "-o", "scored.jsonl")
    assert repass("apply", "bundle", "scored.jsonl").out.splitlines() == output


def test_a_feature_of_the_whole_list_gets_it_from_a_pipe_too(exported, repass, toy):
    output = exported(RESCORE.format('["cache"]'))
    assert "learn from the segments around: cache" in exported.said
    assert (
        repass("apply", "bundle", stdin=Path("test.jsonl").read_bytes()).out.splitlines() == output
    )


@pytest.mark.parametrize("tune", ["", "tune = {}\n"])
@pytest.mark.parametrize("method", ["select", "network", "memt"])
def test_a_combination(exported, repass, systems, method, tune, write):
    output = exported(f'[[passes]]\nuse = "{method}"\n{tune}', SYSTEMS)
    assert output != systems["a"] and "bundle a=FILE b=FILE c=FILE" in exported.said
    by_name = repass("apply", "bundle", "test.c.txt", "test.a.txt", "test.b.txt")
    said = repass("apply", "bundle", "b=test.b.txt", "a=test.a.txt", "c=test.c.txt")
    assert by_name.out.splitlines() == said.out.splitlines() == output
    segments = [
        dict(zip(systems, texts, strict=True)) for texts in zip(*systems.values(), strict=True)
    ]
    assert api.load("bundle").batch(segments) == output
    lines = [{"hyps": [{"text": t, "system": s} for s, t in each.items()]} for each in segments]
    write("all.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    assert repass("apply", "bundle", "all.jsonl").out.splitlines() == output
    if method == "select":
        assert list(map(api.load("bundle"), segments)) == output


@pytest.mark.parametrize("method", ["select", "network", "memt"])
def test_a_combination_of_segments_alone_is_the_same_in_any_company(
    exported, systems, method, write
):
    systems["a"][3], systems["b"][5] = "", "Quite “other” words, here."
    for name, lines in systems.items():
        write(f"test.{name}.txt", "\n".join([*lines[:-1], ""]) + "\n")
    output = exported(f'[[passes]]\nuse = "{method}"\nalone = true\ntune = {{}}\n', SYSTEMS)
    assert "segments around" not in exported.said and output[-1] == ""
    segments = [dict(zip("abc", t, strict=True)) for t in zip(*systems.values(), strict=True)][:-1]
    bundle = api.load("bundle")
    assert list(map(bundle, segments)) == bundle.batch(segments[::-1])[::-1] == output[:-1]


@pytest.mark.parametrize("method", ["select", "memt"])
def test_the_dev_set_is_combined_alone_too(exported, systems, method):
    passes = f'[[passes]]\nuse = "{method}"\nalone = true\ntune = {{}}\n'
    as_test = exported(passes, SYSTEMS.replace("test.*", "dev.*"))
    assert Path("work/output/dev.txt").read_text().splitlines() == as_test


@pytest.mark.parametrize("alone", ["true", "false"])
def test_one_segment_of_a_crowd(exported, write, alone):
    for name, truth in {"dev": sentences(90, 1), "test": sentences(30, 2)}.items():
        heard = [garbled(truth, 0.2, f"{name}{n}") for n in range(4)]
        crowd = [
            {
                "ref": ref,
                "hyps": [
                    {"text": heard[n][at], "system": f"w{at % 7 + n}"} for n in range(1 + at % 4)
                ],
            }
            for at, ref in enumerate(truth)
        ]
        write(f"{name}.jsonl", "".join(json.dumps(record) + "\n" for record in crowd))
    sets = (
        'metric = "wer"\n[sets]\ndev = { nbest = "dev.jsonl" }\ntest = { nbest = "test.jsonl" }\n'
    )
    output = exported(f'[[passes]]\nuse = "select"\nalone = {alone}\ntune = {{}}\n', sets)
    bundle = api.load("bundle")
    assert list(map(bundle, crowd)) == output
    assert bundle({"new": "a b", "newer": "a b", "w1": "c"}) == "a b"


def test_systems_are_never_guessed(exported, repass, systems):
    exported('[[passes]]\nuse = "select"\n', SYSTEMS)
    shutil.copy("test.c.txt", "test.d.txt")
    for files in (["test.a.txt", "test.b.txt"], ["test.a.txt", "test.b.txt", "test.d.txt"]):
        assert "a=FILE b=FILE c=FILE" in repass("apply", "bundle", *files, status=2).err
    assert "name no system" in repass("apply", "bundle", "test.a.txt", status=2).err
    bundle = api.load("bundle")
    for segment, cause in [
        (["x", "y", "z"], "name no system"),
        ({"a": "x", "b": None}, "b: expected a text"),
        ({"a": "x", "b": "y", "c": "y", "e": "y"}, "there is no e"),
    ]:
        with pytest.raises(api.RepassError, match=cause):
            bundle(segment)


def test_a_decoder_between_split_and_merge(exported, repass, write):
    write("shout.py", "import sys\nfor line in sys.stdin: print(line.strip().upper() + '!')\n")
    write("test.src", "one. two\n\n你好。再见\n")
    run = json.dumps([sys.executable, "shout.py"])
    passes = (
        f'[[passes]]\nuse = "split"\n[[passes]]\nuse = "command"\nrun = {run}\nformat = "text"\n'
    )
    output = exported(
        passes + '[[passes]]\nuse = "merge"\n', '[sets]\ntest = { source = "test.src" }\n'
    )
    assert output[2].count("!") == 2 and sys.executable in exported.said
    Path("shout.py").unlink()
    assert repass("apply", "bundle", "test.src", "--allow-code").out.splitlines() == output
    assert api.load("bundle", allow_code=True)("你好。再见") == output[2]


@pytest.mark.parametrize(
    ("segment", "cause"),
    [
        (["no scores"], "lack the columns score"),
        ([["a", "b"], ["c", "d"]], "use `batch`"),
        (7, "not 7"),
        ([{"score": 1}], '"text"'),
        ([{"text": "a", "score": object()}], "plain data"),
        ([("a", 0), "b"], "score"),
    ],
)
def test_slips_in_a_call(rescoring, segment, cause):
    with pytest.raises(api.RepassError, match=cause):
        api.load("bundle")(segment)


def test_a_pipe_is_answered_line_by_line(rescoring, records):
    command = [sys.executable, "-m", "repass", "apply", "bundle"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for record, expected in list(zip(records, rescoring, strict=True))[:5]:
            os.write(process.stdin.fileno(), f"{json.dumps(record)}\n".encode())
            assert select.select([process.stdout], [], [], 120)[0], "no answer"
            assert process.stdout.readline().decode() == f"{expected}\n"
        process.stdin.close()
    assert process.returncode == 0


def test_the_runs_format_options_hold_for_new_files(exported, repass, write, toy):
    for name in ("dev", "test"):
        every = map(json.loads, Path(f"{name}.jsonl").read_text().splitlines())
        rows = [
            f"{r['id']},{h['text']},{-h['score']},{r['ref']}\n" for r in every for h in r["hyps"]
        ]
        write(f"{name}.csv", "id,text,score,ref\n" + "".join(rows))
    sets = "".join(
        f'{n} = {{ nbest = "{n}.csv", format = "csv,scores=cost" }}\n' for n in ("dev", "test")
    )
    output = exported('[[passes]]\nuse = "rescore"\nweights = { score = 1 }\n', "[sets]\n" + sets)
    assert repass("apply", "bundle", "test.csv").out.splitlines() == output
    assert repass("apply", "bundle", "test.csv", "--from", "csv").out.splitlines() != output
    assert repass("apply", "bundle", "test.jsonl", "--from", "jsonl").out.splitlines() == output


def test_a_line_of_plain_text_keeps_its_first_word(exported, repass, write):
    write("test.txt", "Hello there\nGood day\n")
    exported('[[passes]]\nuse = "lowercase"\n', '[sets]\ntest = { nbest = "test.txt" }\n')
    assert repass("apply", "bundle", stdin=b"B12 is a vitamin\n").out == "b12 is a vitamin\n"


def test_an_empty_segment_needs_no_links(exported, write):
    hyps = [{"text": "a b", "links": "0-0 1-1"}, {"text": "b a", "links": "0-1 1-0"}]
    write("test.jsonl", json.dumps({"source": "x y", "hyps": hyps}) + "\n")
    passes = (
        '[[passes]]\nuse = "rescore"\nfeatures = ["distortion"]\nweights = { distortion = 1 }\n'
    )
    exported(passes, '[sets]\ntest = { nbest = "test.jsonl" }\n')
    assert api.load("bundle")([], source="x y") == ""


def test_a_model_of_one_case_gets_that_case_whatever_the_run_had(rescoring, repass, records):
    loud = [[(text.upper(), score) for text, score in pairs(record)] for record in records]
    expected = [line.upper() for line in rescoring]
    assert api.load("bundle").batch(loud) == list(map(api.load("bundle"), loud)) == expected
    lines = [json.dumps({"hyps": [{"text": t, "score": s} for t, s in own]}) for own in loud]
    assert repass("apply", "bundle", stdin="\n".join(lines).encode()).out.splitlines() == expected


def test_a_missing_system_abstains(exported, repass, systems, write):
    exported('[[passes]]\nuse = "network"\nalone = true\n', SYSTEMS)
    segments = [{"a": "x y", "b": "x z", "c": "x z"}, {"b": "p q", "c": "p q"}]
    lines = [{"hyps": [{"text": t, "system": s} for s, t in each.items()]} for each in segments]
    for given in (lines, lines[1:]):
        done = repass("apply", "bundle", write("l.jsonl", "\n".join(map(json.dumps, given))))
        assert done.out.splitlines() == ["x z", "p q"][-len(given) :] and "'a'" in done.err
    assert api.load("bundle").batch(segments) == ["x z", "p q"]


def test_a_pipe_may_repeat_an_id_and_is_answered_up_to_a_fault(rescoring, repass, records):
    line = json.dumps(records[0]) + "\n"
    done = repass("apply", "bundle", stdin=f"{line}{line}{{broken\n".encode(), status=2)
    assert done.out.splitlines() == rescoring[:1] * 2 and "standard input:3" in done.err


def test_a_terminal_shows_control_characters(rescoring, write):
    write("odd.jsonl", json.dumps({"hyps": [{"text": "a\x1b[2Jb", "score": 0}]}) + "\n")
    screen, terminal = os.openpty()
    subprocess.run(
        [sys.executable, "-m", "repass", "apply", "bundle", "odd.jsonl"],
        stdout=terminal,
        check=True,
    )
    assert os.read(screen, 100).startswith(b"a\\x1b[2Jb\r\n")  # numba may then reset the colours
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("use", ["rescore", "select"])
def test_a_source_looks_as_the_runs_did_in_any_batch(exported, write, toy, use):
    write(
        "mine.py",
        "from repass.data.sides import side_form\n"
        "class Shouting:\n"
        "    def score(self, nbest):\n"
        "        return [side_form(nbest, 'source').case == 'upper'] * len(nbest.texts)\n",
    )
    every = add_keys(write, lambda _: {"source": "Oh no"})
    exported(RESCORE.replace("rescore", use).format('["loud=mine.py:Shouting"]'))
    bundle = api.load("bundle", allow_code=True)
    loud = [record | {"source": "OH NO"} for record in every]
    assert not bundle.rank(loud[:3]).features["loud"].any()
    assert not bundle.rank(loud).features["loud"].any()


@pytest.mark.parametrize("escaped", [True, False])
def test_escapes_are_taken_as_the_run_took_them(exported, repass, write, escaped):
    usual = "it &apos;s R &amp; D" if escaped else "R & D is < that"
    write("test.nbest", "".join(f"{n} ||| {usual} ||| f= 1 ||| 0\n" for n in range(30)))
    exported('[[passes]]\nuse = "rescore"\ntop = 1\n', '[sets]\ntest = { nbest = "test.nbest" }\n')
    for text, undone in [("a &amp; b", "a & b"), ("x&amp;y & z", "x&y & z")]:
        line = f"0 ||| {text} ||| f= 1 ||| 0\n"
        piped = repass("apply", "bundle", stdin=line.encode()).out
        assert piped == repass("apply", "bundle", write("one.nbest", line)).out
        assert piped == (undone if escaped else text) + "\n"
