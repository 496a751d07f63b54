import subprocess
import sys

import pytest


@pytest.mark.parametrize("step", ["segment --method characters", "retokenize", "split --map map"])
def test_a_step_that_needs_no_language_still_takes_one(repass, step):
    assert repass("text", *step.split(), "--language", "fr", stdin=b"oui\n").out == "oui\n"
    refused = repass("text", *step.split(), "--language", "12", stdin=b"oui\n", status=2)
    assert "not a language code" in refused.err


def test_the_language_reaches_the_step(repass):
    assert repass("text", "lowercase", "--language", "tr", stdin=b"IRMAK\n").out == "ırmak\n"


def test_the_whole_file_decides_and_not_its_start(write):
    lines = ["don't go " * 40] * 1000 + ["сім'я тут"] * 3000
    command = [sys.executable, "-m", "repass", "text", "tokenize"]
    with write("in.txt", "\n".join(lines)).open("rb") as stdin:
        done = subprocess.run(command, stdin=stdin, capture_output=True, check=True).stdout
    assert done.decode().splitlines() == [line.strip() for line in lines]


def test_the_first_line_of_a_pipe_does_not_decide_for_the_rest():
    command = [sys.executable, "-m", "repass", "text", "tokenize"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, **pipes) as step:
        for line in ("да", "yes", "no", "don't"):
            step.stdin.write(f"{line}\n".encode())
            answer = step.stdout.readline()
    assert answer == b"don 't\n"
