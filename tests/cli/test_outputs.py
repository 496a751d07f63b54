"""No command replaces a file that it reads."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PLUGIN = """\
from pathlib import Path

def scorer(texts):
    return [len(Path("table.txt").read_text()) for _ in texts]
"""
REFUSAL = "would be replaced"


@pytest.fixture
def files(toy, write):
    for name in ("ref.txt", "src.txt", "links.txt", "m.checkpoint", "my model", "table.txt"):
        write(name, "a b\n" * 60)
    for name in ("audio/a.wav", "folder/inner/text", "script.py", "w.json", "moses.ini"):
        write(name, "kept\n")
    write("plugin.py", PLUGIN)


@pytest.mark.parametrize(
    "line",
    [
        "rerank dev.jsonl -o dev.jsonl",
        "rerank dev.jsonl -o audio/../dev.jsonl",
        "rerank dev.jsonl --weights w.json -o w.json",
        "tune dev.jsonl --metric wer -o dev.jsonl",
        "tune dev.jsonl --metric wer --init w.json -o w.json",
        "tune dev.jsonl --metric plugin.py:scorer -o plugin.py",
        "tune dev.jsonl --metric wer --ref src.txt ref.txt -o ref.txt",
        "convert dev.jsonl --ref ref.txt -o ref.txt",
        "convert dev.jsonl --source src.txt -o src.txt",
        "convert folder -o folder/inner/text",
        "convert dev.jsonl --from kaldi-nbest,words=table.txt -o table.txt",
        "score dev.jsonl -f length -o dev.jsonl",
        "score dev.jsonl -f 'lm=ngram:my model' -o 'my model'",
        "score dev.jsonl -f causal:folder -o folder/inner/text",
        "score dev.jsonl -f 'command:python3 script.py -' -o script.py",
        "score dev.jsonl -f 'command:sh -c \"cat --file=table.txt\"' -o table.txt",
        "score dev.jsonl -f plugin.py:scorer -o plugin.py",
        "score dev.jsonl -f plugin.py:scorer --to jsonl -o table.txt",
        "train ngram --text text.txt -o text.txt",
        "train osm --text ref.txt --source src.txt --align text.txt links.txt -o links.txt",
        "train aligner --text ref.txt --source src.txt -o model --links src.txt",
        "train rnnlm -o m --text m.checkpoint",
        "decode ctc:folder 'audio/*.wav' -o audio/a.wav",
        "decode moses src.txt --config=moses.ini -o moses.ini",
        "tables extract --source src.txt --target ref.txt --align links.txt -o links.txt",
        "tables combine table.txt src.txt -o table.txt",
        "apply folder dev.jsonl -o folder/inner/text",
        "apply folder a=dev.jsonl b=test.jsonl -o test.jsonl",
        "export folder -o folder/inner/text",
    ],
)
def test_an_input_is_never_the_output(repass, files, line):
    words = shlex.split(line)
    before = Path(words[-1]).read_bytes()
    assert REFUSAL in repass(*words, status=2).err
    assert Path(words[-1]).read_bytes() == before


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_to_an_input_are_refused(repass, files, link):
    link("dev.jsonl", "other.jsonl")
    link(Path("ref.txt").absolute(), "folder/linked")
    assert REFUSAL in repass("rerank", "dev.jsonl", "-o", "other.jsonl", status=2).err
    assert REFUSAL in repass("rerank", "other.jsonl", "-o", "dev.jsonl", status=2).err
    assert REFUSAL in repass("rerank", "folder", "-o", "ref.txt", status=2).err


@pytest.mark.parametrize("line", ["rerank - -o", "apply folder -o", "text split --map"])
def test_standard_input_redirected_from_the_output_is_refused(files, tmp_path, line):
    with (tmp_path / "ref.txt").open() as redirected:
        command = [sys.executable, "-m", "repass", *line.split(), "ref.txt"]
        done = subprocess.run(command, stdin=redirected, cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"also standard input" in done.stderr) == (2, True)
    assert (tmp_path / "ref.txt").read_text() == "a b\n" * 60


def test_two_outputs_need_two_names(repass, files):
    line = "train aligner --text ref.txt --source src.txt -o new --links ./new"
    assert "two outputs" in repass(*line.split(), status=2).err


@pytest.mark.parametrize(
    "line",
    [
        "score dev.jsonl -f length -o length",
        "score dev.jsonl -f out=length -o out",
        "score dev.jsonl -f \"command:awk '{print NF}' d=. -\" -o out.jsonl",
        "tune dev.jsonl --metric wer -o wer/weights.json",
        "convert dev.jsonl --to text -o text",
        "train ngram --text text.txt --order 2 -o 2/model",
    ],
)
def test_an_earlier_output_is_replaced(repass, toy, write, line):
    words = shlex.split(line)
    earlier = write(words[-1], "earlier\n")
    repass(*words)
    assert earlier.read_bytes() != b"earlier\n"
