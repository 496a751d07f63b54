"""The search with a 3-gram: of lattices beside Kaldi, and of CTC frames beside pyctcdecode.

python -m benchmarks search --peers KALDI/bin --peers ENVIRONMENT/bin

The first folder has `lattice-lmrescore-const-arpa` and Kaldi's other programs; conda-forge has a
build. The second has a `python` that can import pyctcdecode and kenlm, since pyctcdecode needs an
older NumPy than ours. The frames are those of wav2vec2-base-960h, which is downloaded.
"""

import json
import lzma
import math
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.harness import REPASS, Peers, Row, Run, Target, agreed, compare, data, run, timed
from repass.data.lattice.graph import Lattice
from repass.data.reading import read_listing
from repass.decoders.audio import read_audio
from repass.features.length import Length
from repass.features.ngram import Ngram
from repass.models.ngram.load import load_ngram
from repass.search.ctc import search_frames
from repass.search.steppers import Stepper

COPIES, ACOUSTIC, LM = 50, 1 / 17, 0.5
MODEL, RATE = "facebook/wav2vec2-base-960h", 16_000
# pyctcdecode's defaults. Its penalty for an unknown word is a logarithm to base 10.
BEAM, THRESHOLD, ALPHA, BETA, UNKNOWN = 100, 10.0, 0.5, 1.5, -10 * math.log(10)

_PIPELINE = """
[sets]
test = {{ nbest = "one.txt", format = "{format}" }}

[[passes]]
use = "rescore"
features = ["ngram:lm.arpa"]
weights = {{ score = 1, ngram = {weight} }}
paths = 1
"""
_PYCTCDECODE = f"""
import json, time, numpy, pyctcdecode
decoder = pyctcdecode.build_ctcdecoder(json.load(open("vocab.json")), "lm.arpa")
clips = list(numpy.load("frames.npz").values())
started = time.process_time(), time.perf_counter()
texts = [decoder.decode(clip, beam_width={BEAM}) for clip in clips]
print(json.dumps([texts, time.process_time() - started[0], time.perf_counter() - started[1]]))
"""


def _train(text: Path, folder: Path) -> None:
    run(*REPASS, "train", "ngram", "--text", text, "--order", 3, "-o", folder / "lm.arpa")


def lattices(peers: Peers, folder: Path) -> Row:
    """The model is of the lattices' own references, which does not matter for speed."""
    sample = data("lattices/samples/kaldi")
    one, words = (lzma.decompress((sample / f"{n}.txt.xz").read_bytes()) for n in ("lat", "words"))
    copies = (re.sub(rb"(?m)^(?=[A-Z])", b"%d-" % copy, one) for copy in range(COPIES))
    lines = (sample / "text").read_bytes().splitlines()
    text = b"\n".join(line.split(None, 1)[1] for line in lines)
    for name, content in {"one": one, "all": b"".join(copies), "words": words, "lm": text}.items():
        (folder / f"{name}.txt").write_bytes(content)
    _train(folder / "lm.txt", folder)
    spelling = [line.split()[0] for line in words.decode().splitlines()]
    format = f"kaldi-lattice,words={folder}/words.txt,acoustic_scale={ACOUSTIC},nbest=1"
    (folder / "p.toml").write_text(_PIPELINE.format(format=format, weight=LM))
    run(*REPASS, "run", "p.toml", "--work", "work", folder=folder)
    run(*REPASS, "export", "work", "-o", "bundle", folder=folder)
    if rescore := peers.program("lattice-lmrescore-const-arpa"):
        _const_arpa(rescore.parent, folder, spelling)

    def kaldi() -> Run:
        first = f"ark:'{rescore}' --lm-scale={LM} ark:all.txt lm.carpa ark:- |"
        best = rescore.with_name("lattice-best-path")
        return run(best, f"--acoustic-scale={ACOUSTIC}", first, "ark,t:-", folder=folder)

    def agree(ours: Run, theirs: Run) -> str:
        paths = [[spelling[int(n)] for n in line.split()[1:]] for line in theirs.out.splitlines()]
        pairs = enumerate(zip(ours.out.splitlines(), map(" ".join, paths), strict=True))
        differing = [(at % len(lines), *pair) for at, pair in pairs if pair[0] != pair[1]]
        given, lm = read_listing(folder / "one.txt", format).nbest, load_ngram(folder / "lm.arpa")

        def total(at: int, text: str) -> float:
            return _first_pass(given.lattices[at], text) + LM * lm.score([text]).log_probs[0]

        tied = all(abs(total(at, a) - total(at, b)) < 1e-6 for at, a, b in set(differing))
        return agreed(tied, f"the same best paths, but for {len(differing)} exact ties")

    return compare(
        f"3-gram rescoring of {COPIES * len(lines):,} Kaldi lattices, from text to best paths",
        lambda: run(*REPASS, "apply", "bundle", "all.txt", "--from", format, folder=folder),
        "Kaldi's `lattice-lmrescore-const-arpa` and `lattice-best-path`",
        rescore and kaldi,
        agree=agree,
        target=Target(faster=2),
        repeats=peers.repeats,
        peer_repeats=1,
    )


def _first_pass(lattice: Lattice, text: str) -> float:
    """The score of the best path with this text."""
    words, best = np.array(text.split()), np.full((lattice.nodes, len(text.split()) + 1), -np.inf)
    best[0, 0] = 0
    arcs = lattice.sources, lattice.targets, lattice.labels, lattice.scores["score"]
    for source, target, label, score in zip(*arcs, strict=True):
        reached = best[source] + score
        if word := lattice.words[label]:
            reached = np.append(-np.inf, np.where(words == word, reached[:-1], -np.inf))
        best[target] = np.maximum(best[target], reached)
    return best[-1, -1]


def _const_arpa(tools: Path, folder: Path, spelling: list[str]) -> None:
    """Kaldi compiles an ARPA file in which the words are numbers."""
    numbers, lines = {word: str(at) for at, word in enumerate(spelling)}, []
    for line in (folder / "lm.arpa").read_text(encoding="utf-8").splitlines():
        if len(fields := line.split("\t")) > 1:
            ids = (numbers.setdefault(word, str(len(numbers))) for word in fields[1].split())
            fields[1] = " ".join(ids)
        lines.append("\t".join(fields) + "\n")
    (folder / "numbers.arpa").write_text("".join(lines))
    marks = {"bos": "<s>", "eos": "</s>", "unk": "<unk>"}
    options = [f"--{name}-symbol={numbers[word]}" for name, word in marks.items()]
    run(tools / "arpa-to-const-arpa", *options, "numbers.arpa", "lm.carpa", folder=folder)


def write_frames(clips: list[list[str]], folder: Path) -> None:
    import torch
    from transformers import AutoModelForCTC, AutoProcessor

    processor, model = AutoProcessor.from_pretrained(MODEL), AutoModelForCTC.from_pretrained(MODEL)
    waves = {file.stem: read_audio(file, RATE) for file in data("asr-audio").glob("printing-*")}
    arrays = []
    for name, _, _, start, end, _ in clips:
        wave = waves[name][round(float(start) * RATE) : round(float(end) * RATE)]
        with torch.inference_mode():
            logits = model(**processor(audio=wave, sampling_rate=RATE, return_tensors="pt")).logits
        arrays.append(logits[0].log_softmax(-1).numpy())
    np.savez(folder / "frames.npz", *arrays)
    tokens = processor.tokenizer.convert_ids_to_tokens(list(range(model.config.vocab_size)))
    (folder / "vocab.json").write_text(json.dumps(tokens).lower())  # as the 3-gram is


def frames(peers: Peers, folder: Path) -> Row:
    lines = data("asr-audio/ref.stm").read_text(encoding="utf-8").splitlines()
    write_frames(clips := [line.split(None, 5) for line in lines], folder)
    _train(data("asr-librispeech/lm-train.txt.gz"), folder)
    references = [re.findall(r"[a-z']+", clip[5].lower()) for clip in clips]
    nbest, lm = read_listing(folder / "frames.npz").nbest, Ngram(folder / "lm.arpa")
    python = _python_with("pyctcdecode, kenlm", peers)

    def search() -> list[str]:
        steppers = [
            Stepper(lm, "lm", {"ngram": ALPHA, "oov": ALPHA * UNKNOWN}, nbest),
            Stepper(Length(), "length", {"length": BETA}, nbest),
        ]
        found = search_frames(nbest.lattices, steppers, 1.0, BEAM, THRESHOLD, 1)
        return [own[0].text for own in found]

    def pyctcdecode() -> Run:
        return Run(*json.loads(run(python, "-I", "-c", _PYCTCDECODE, folder=folder).out))

    def wer(texts: list[str]) -> float:
        errors = sum(map(Levenshtein.distance, map(str.split, texts), references))
        return 100 * errors / sum(map(len, references))

    def agree(ours: Run, theirs: Run) -> str:
        own, other = wer(ours.out), wer(theirs.out)
        return agreed(own <= other, f"WER {own:.2f} against {other:.2f}; no worse")

    count = sum(len(own.logprobs) for own in nbest.lattices)
    return compare(
        f"CTC search of {count:,} frames with a 3-gram at beam {BEAM}, searching alone",
        lambda: timed(search),
        "pyctcdecode",
        python and pyctcdecode,
        agree=agree,
        target=Target(faster=5),
        repeats=peers.repeats,
    )


def _python_with(modules: str, peers: Peers) -> Path | None:
    for python in (folder / "python" for folder in peers.folders):
        trial = [python, "-I", "-c", f"import {modules}"]
        if os.access(python, os.X_OK) and not subprocess.run(trial, capture_output=True).returncode:
            return python
    return None


def rows(peers: Peers) -> Iterator[Row]:
    for benchmark in (lattices, frames):
        with tempfile.TemporaryDirectory() as folder:
            yield benchmark(peers, Path(folder))
