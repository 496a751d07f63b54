"""Stores a small file of each of our formats, as this version writes them.

    python -m tests.release.store

Run it for each release. It also stores two whole work folders, in projects/. Earlier releases'
folders stay as they are, for good.
"""

import json
import shutil
import subprocess
import sys
import uuid
from contextlib import chdir
from pathlib import Path

from repass import __version__
from repass.workers.requests import SUFFIX, USAGE, Requests
from tests.correctors.made_up import heard, lists, references, tiny_t5
from tests.systems import garbled, sentences

STORED, PROJECTS = Path(__file__).with_name("stored"), Path(__file__).with_name("projects")
PROJECT_COMMANDS = {
    "rescored": "rescore test.jsonl --dev dev.jsonl --metric wer "
    "-f lm=ngram,train=text.txt,order=2 -f length",
    "combined": "combine --test test.a.txt test.b.txt test.c.txt --metric wer --method network "
    "--dev dev.a.txt dev.b.txt dev.c.txt --dev-ref dev.ref",
}
TINY = 'train = "text.txt", embedding = 4, hidden = 4, epochs = 1'
PARALLEL = 'train = "text.txt", source = "source.txt"'
RESCORING = f"""\
version = 1
metric = "wer"

[sets]
dev = {{ nbest = "dev.jsonl" }}
test = {{ nbest = "test.jsonl" }}

[features]
ngram = {{ use = "ngram", train = "text.txt" }}
rnnlm = {{ use = "rnnlm", {TINY} }}
nplm = {{ use = "nplm", {TINY} }}
whole-sentence = {{ use = "whole-sentence", {TINY} }}
nnjm = {{ use = "nnjm", {TINY}, source = "source.txt" }}
aligner = {{ use = "aligner", {PARALLEL} }}
osm = {{ use = "osm", {PARALLEL}, order = 2 }}
reordering = {{ use = "reordering", {PARALLEL} }}
lexical = {{ use = "lexical", {PARALLEL} }}
sparse-words = {{ use = "sparse-words", {PARALLEL} }}
discriminative = {{ use = "discriminative", train = "train.jsonl", order = 1 }}

[[passes]]
use = "lowercase"
side = "source"

[[passes]]
use = "rescore"
features = [
    "ngram", "rnnlm", "nplm", "whole-sentence", "nnjm", "aligner", "osm", "reordering", "lexical",
    "sparse-words", "discriminative",
]
tune = {{ optimizer = "mira", text_passes = false }}

[[passes]]
use = "punctuate"
train = "written.txt"

[[passes]]
use = "recase"
train = "written.txt"
"""
COMBINING = """\
version = 1
metric = "wer,normalize=basic"
keep = 0

[sets]
dev = { systems = "dev.?.txt", ref = "dev.ref" }
test = { systems = "test.?.txt" }

[features]
lm = { use = "ngram", train = "text.txt" }

[[passes]]
use = "combine"
methods = ["%s"]
lm = "lm"
alone = %s
tune = { on = "dev" }
"""
STEPS = ("punctuate", "recase")
CORRECTORS = {
    "edits": "correct-edits,train=old.jsonl",
    "seq2seq": "correct-seq2seq,train=old.jsonl,pretrained=tiny,epochs=12,learning_rate=0.01",
}
SUBTITLES = """\
WEBVTT

00:00:01.000 --> 00:00:02.500
<v Ann>We sold the plant.

00:00:03.000 --> 00:00:04.000
<v Bo>When was that?

"""


class Echo:
    """A server that never gives the same answer twice."""

    url, concurrency = "http://127.0.0.1:1/v1", 1

    def send(self, request):
        return {"text": request["text"], "id": uuid.uuid4().hex, USAGE: {}}


def ask_echo():
    return Requests(Path(f"echo{SUFFIX}")).answers(Echo(), [{"text": "你好"}], lenient=False)


def repass(line, stdin=""):
    command = [sys.executable, "-m", "repass", *line.split()]
    return subprocess.run(
        command, input=stdin, text=True, check=True, stdout=subprocess.PIPE
    ).stdout


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))


def source_of(line):
    return " ".join(word[::-1] for word in line.split())


def short(count, seed):
    """Of few words, so that the models stay small."""
    lines = (" ".join(word[:2] for word in line.split()[:6]) for line in sentences(count, seed))
    return list(lines)


def write_inputs():
    write("text.txt", text := short(60, 0))
    write("source.txt", map(source_of, text))
    write("written.txt", (f"{line.capitalize()}." for line in text[:6]))
    for name, count in {"train": 10, "dev": 30, "test": 5}.items():
        truth = short(count, name)
        systems = {system: garbled(truth, 0.2, name + system) for system in "abc"}
        hyps = (
            [{"text": text, "score": -rank} for rank, text in enumerate(own)]
            for own in zip(*systems.values(), strict=True)
        )
        segments = zip(truth, map(source_of, truth), hyps, strict=True)
        write(
            f"{name}.jsonl",
            (json.dumps({"ref": r, "source": s, "hyps": h}) for r, s, h in segments),
        )
        for system, lines in systems.items() if name != "train" else ():
            write(f"{name}.{system}.txt", lines)
    write("dev.ref", short(30, "dev"))


def run(name, pipeline):
    """Of the cache, only the models stay: its other entries are of this code alone."""
    Path(f"{name}.toml").write_text(pipeline)
    repass(f"run {name}.toml --work {name}")
    needed = [
        origin for origin, _ in json.loads(Path(name, "export.json").read_text())["files"].values()
    ]
    for file in (Path(name, "report.html"), *Path(name, "cache").iterdir()):
        if file.relative_to(name).as_posix() not in needed:
            file.unlink()


def features_in(bundle):
    models = {
        file.name.split("-", 1)[1].rpartition("-")[0]: file for file in bundle.glob("models/*")
    }
    return {kind: file for kind, file in sorted(models.items()) if kind not in STEPS}


def store_rescoring():
    run("rescoring", RESCORING)
    repass("export rescoring -o bundle")
    shutil.copy("rescoring/output/test.txt", "applied.txt")
    shutil.copy("rescoring/weights/2.json", "weights.json")
    shutil.rmtree("rescoring")
    features = " ".join(f"-f {k}:{file}" for k, file in features_in(Path("bundle")).items())
    repass(f"score test.jsonl {features} -o scored.jsonl")
    Path("reranked.txt").write_text(repass("rerank scored.jsonl --weights weights.json"))


def store_correctors():
    """A bundle for each learnt corrector, without the files that it was trained from."""
    texts = [text for text in references(400) if "need" not in text]
    Path("old.jsonl").write_text(lists(texts))
    write("heard.txt", [heard(text) for text in texts if heard(text) != text][:10])
    tiny_t5(Path("tiny"))
    for name, corrector in CORRECTORS.items():
        repass(f"correct heard.txt --corrector {corrector} --work correcting")
        repass(f"export correcting -o {name}")
        shutil.copy("correcting/output/test.txt", f"{name}.txt")
        shutil.rmtree("correcting")
    shutil.rmtree("tiny")
    Path("old.jsonl").unlink()


def store_formats():
    write_inputs()
    run("network", COMBINING % ("network,vote=learned", "false"))
    run("memt", COMBINING % ("memt", "true"))
    store_rescoring()
    store_correctors()
    Path("split.txt").write_text(repass("text split --map split.map", "你好。 再见！\n好\n"))
    Path("talk.vtt").write_text(SUBTITLES)
    repass("convert talk.vtt -o timed.jsonl")
    repass("convert timed.jsonl -o timed.ctm")
    Path("echo.json").write_text(json.dumps(ask_echo()))


def store_project():
    write_inputs()
    for name in ("source.txt", "written.txt", "train.jsonl"):
        Path(name).unlink()
    for work, command in PROJECT_COMMANDS.items():
        repass(f"{command} --work {work}")


def main():
    for top, store in ((STORED, store_formats), (PROJECTS, store_project)):
        (folder := top / __version__).mkdir(parents=True)
        with chdir(folder):
            store()


if __name__ == "__main__":
    main()
