"""`repass decode` with programs: the stand-in for Moses, and small commands."""

import json
import shlex
import sys
import time
from pathlib import Path

import pytest

MOSES = ("--binary", "bin/moses", "--config", "model/moses.ini")


@pytest.fixture
def moses(repass, write, standin, segments):
    def run(text, *options, status=0):
        write("in.txt", text)
        done = repass(
            "decode", "moses", "in.txt", "-o", "out.jsonl", *MOSES, *options, status=status
        )
        return done.err if status else segments("out.jsonl")

    return run


@pytest.fixture
def command(repass, write, segments):
    def run(text, script, words="", *options, status=0, given="in.txt"):
        write("in.txt", text)
        write("my decoder.py", f"import sys, json\n{script}\n")
        line = f"{shlex.quote(sys.executable)} -S 'my decoder.py' {words}"
        arguments = ("decode", "command", given, "-o", "out.jsonl", "--run", line, *options)
        done = repass(*arguments, status=status)
        return done.err if status else segments("out.jsonl")

    return run


def texts(records):
    return [[hypothesis["text"] for hypothesis in record["hyps"]] for record in records]


def test_moses_gives_features_links_and_source(moses, write):
    write("model/table", "a one -1 -2\na uno -3 -1\nb two -1 -1\n")
    first, blank, last = moses("a b\n\nCOVID-19 b\n", "--nbest", "5")
    assert first["source"] == "a b"
    assert first["hyps"][1] == {
        "text": "uno two",
        "WordPenalty0": -2,
        "TM0_0": -4,
        "TM0_1": -2,
        "score": pytest.approx(2 - 4 * 0.12345678 - 0.02),
        "links": "0-0 1-1",
    }
    assert texts([blank, last]) == [[""], ["COVID-19 two"]]


@pytest.mark.parametrize(
    ("table", "sent"), [("&apos; y 0 0\n", "&apos; &amp;"), ("' y 0 0\n", "' &")]
)
def test_special_characters_are_escaped_as_in_the_table(moses, write, table, sent):
    write("model/table", table)
    line = "' & x|y ||| <s> [X] $(touch\tmade) a\u2028b"
    assert texts(moses(f"{line}\nplain\nwords\n"))[0] == ["y" + line[1:].replace("\t", " ")]
    assert sent in Path("model/runs").read_text()
    assert not Path("made").exists()


def test_weights_are_set_by_name(moses, write):
    assert texts(moses("a\n"))[0][0] == "ax"
    assert texts(moses("a\n", "--weights", write("w", "TM0= 0 1\n")))[0][0] == "aa"
    sparse = write("w", '{"weights": {"WI_aa": 5}}')
    assert texts(moses("a\n", "--weights", sparse))[0][0] == "aa"
    assert "no feature 'TM0_2'" in moses("a\n", "--weights", write("w", "TM0= 1 2 3"), status=2)


@pytest.mark.parametrize(
    ("text", "options", "parts"),
    [
        ("a\nCRASH\n", [], ["exit status 1", "line 1\n  Exception: cannot translate that"]),
        ("a\n\nDROP\nb\n", [], ["dropped 1 of 3 segments: 2.", "Translating line 2"]),
        ("a\nDROP\n", [], ["dropped 1 of 2 segments: 1.", "Translating line 1"]),
        ("DROP\n", [], ["wrote no list", "Translating line 0"]),
        ("a\n", ["--binary", "bin/absent"], ["no program 'bin/absent'", "`binary`"]),
        ("a\n", ["--config", "dev.src"], ["dev.src: this is not a moses.ini"]),
        ("a\n", ["--arguments=-n-best-list x 1"], ["sets Moses' -n-best-list itself"]),
        ("a\n", ["--nbest", "0"], ["at least 1"]),
    ],
)
def test_failures_are_explained(moses, text, options, parts):
    message = moses(text, *options, status=2)
    assert [part for part in parts if part not in message] == []
    assert not Path("out.jsonl").exists()


def test_a_missing_model_is_named_with_its_line(moses):
    Path("model/table").unlink()
    assert "moses.ini:4: no model file 'table'" in moses("a\n", status=2)


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="reads the child's state in /proc")
def test_a_hung_decoder_is_ended_with_its_children(moses):
    message = moses("HANG\n", "--timeout", "2", status=2)
    assert "ended after 2 seconds" in message and "Translating line 0" in message

    def alive():
        try:
            return (
                Path(f"/proc/{Path('model/child').read_text()}/stat").read_text().split()[2] != "Z"
            )
        except (FileNotFoundError, ProcessLookupError):
            return False

    assert Path("model/child").exists()
    assert any(not alive() or time.sleep(0.1) for _ in range(100))


def test_a_filter_gives_a_one_best_list(command):
    records = command("covid-19 a; b\n\nr2-d2 `x`\n", "print(sys.stdin.read().upper(), end='')")
    assert texts(records) == [["COVID-19 A; B"], [""], ["R2-D2 `X`"]]


def test_placeholders_and_shuffled_ids(command, write):
    script = """
lines, weight = open(sys.argv[1][3:]).read().splitlines(), open(sys.argv[4]).read().split()[1]
print("chatter")
with open(sys.argv[2], "w") as out:
    for at in reversed(range(len(lines))):
        hyps = [{"text": lines[at] * n, "score": -n * float(weight)} for n in (1, 2, 3)]
        print(json.dumps({"id": at, "hyps": hyps[: int(sys.argv[3])]}), file=out)
"""
    options = ("--nbest", "2", "--weights", write("w", "length 0.5\n"))
    records = command("a\nb\n", script, "in={input} {output} {nbest} {weights}", *options)
    assert texts(records) == [["a", "aa"], ["b", "bb"]]
    assert [hypothesis["score"] for hypothesis in records[1]["hyps"]] == [-0.5, -1]


def test_ids_and_references_of_the_input_are_kept(command):
    line = json.dumps({"id": "u7", "speaker": "s", "ref": "B", "hyps": [{"text": "a"}]})
    assert command(line + "\n", "print('b')") == [
        {"id": "u7", "speaker": "s", "source": "a", "ref": "B", "hyps": [{"text": "b"}]}
    ]


@pytest.mark.parametrize("names", [("a", "b"), ("u-1", "u-2")])
def test_a_recogniser_answers_by_id(command, write, names):
    for name in names:
        write(f"sound files/{name}.wav", f"heard {name}")
    script = "for line in reversed(list(sys.stdin)):\n"
    script += "    key, path = line[:-1].split(' ', 1); print(key, open(path).read())"
    records = command("", script, "", "--audio", given="sound files/*.wav")
    assert [record["id"] for record in records] == list(names)
    assert texts(records) == [[f"heard {name}"] for name in names]


def test_a_recogniser_may_write_ctm(command, write):
    write("a.wav", "")
    script = "print('a 1 0.00 0.50 good\\na 1 0.50 0.25 day')"
    [record] = command("", script, "", "--audio", given="a.wav")
    assert (record["id"], record["hyps"][0]["text"]) == ("a", "good day")
    assert record["hyps"][0]["starts"] == [0, 0.5]


@pytest.mark.parametrize(
    ("script", "words", "part"),
    [
        ("print('one')", "", "wrote 1 lines for 2 segments"),
        ("print('0 ||| a ||| F= x ||| 0')", "", "cannot be read: line 1"),
        ("[print(n, '||| a ||| F= 1 ||| 0') for n in (1, 2)]", "", "not given: 2"),
        ("import os; os.kill(os.getpid(), 9)", "", "killed by signal 9"),
        ("print('no model')", "{output}", "wrote no list. The end of its output:\n  no model"),
        ("", "{weights}", "Give it `weights`"),
    ],
)
def test_a_command_that_fails(command, script, words, part):
    assert part in command("a\nb\n", script, words, status=2)


def test_help_lists_the_options(repass):
    assert "moses, command, translate, llm, whisper, ctc" in repass("decode", "--help").out
    assert "--threads" in repass("decode", "moses", "--help").out
