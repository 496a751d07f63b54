"""Real files, against what their toolkits and sources give."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from repass.data.files import read_data, read_lines
from repass.data.lattice.consensus import consensus
from repass.data.ranking import best_texts
from repass.data.reading import read_listing

AT_17 = f"kaldi-lattice,acoustic_scale={1 / 17}"


@pytest.fixture
def samples(data):
    return data / "lattices/samples"


@pytest.mark.parametrize(("file", "count"), [("lat.txt.xz", 168), ("three.noncompact.txt.xz", 3)])
def test_best_paths_are_kaldi_s(repass, samples, file, count):
    words = dict(line.split()[::-1] for line in read_lines(samples / "kaldi/words.txt.xz"))
    theirs = [line.split()[1:] for line in read_lines(samples / "kaldi/17.tra")]
    ours = repass("rerank", samples / "kaldi" / file, "--from", AT_17).out.splitlines()
    assert ours == [" ".join(map(words.get, own)) for own in theirs[:count]]


def test_the_oracle_is_kaldi_s(repass, samples):
    flags = "--from", AT_17, "--ref", samples / "kaldi/text", "--metric", "wer,tokenize=none"
    done = repass("info", samples / "kaldi/lat.txt.xz", *flags, "--json")
    oracle = json.loads(done.out)["oracle"]
    assert [oracle["first_pass"], oracle["lattices"]] == pytest.approx([41.30, 24.09], abs=0.005)


@pytest.mark.skipif(not shutil.which("lattice-mbr-decode"), reason="Kaldi is not on the PATH")
def test_confidences_and_risks_are_kaldi_s(samples, tmp_path):
    """Homophones tie, so the words themselves may differ."""
    file, outputs = samples / "kaldi/lat.txt.xz", [tmp_path / name for name in "abc"]
    command = ["lattice-mbr-decode", f"--acoustic-scale={1 / 17}", "ark,t:-"]
    subprocess.run([*command, *(f"ark,t:{o}" for o in outputs)], input=read_data(file), check=True)
    risks, networks = (Path.read_text(own).splitlines() for own in outputs[1:])
    lattices = read_listing(file, AT_17).nbest.lattices
    for lattice, risk, network in zip(lattices, risks, networks, strict=True):
        found = consensus(lattice, lattice.scores["score"])
        tops = [slot.split()[:2] for slot in network.split("[")[1:]]
        theirs = [float(chance) for word, chance in tops if word != "0"]
        assert found.risk == pytest.approx(float(risk.split()[1]), abs=1e-3)
        assert found.confidences[found.labels > 0] == pytest.approx(theirs, abs=3e-3)


@pytest.mark.parametrize(
    ("file", "format", "segments", "first"),
    [
        ("moses/confusion.cn", "cnet", 3, "damit ist der arbeitsplan"),
        ("moses/lattice.plf", "plf", 10, "herr präsident ! nach einem"),
        ("openfst/COF001_Pa001_029.sym.txt", "fst", 1, "ดรัม แม่เหล็ก เป็น"),
        ("pocketsphinx", "slf", 3, "the comparatively"),
        ("slf", "slf", 3, "OH"),
        ("theanolm/lattice.lat", "kaldi-lattice", 1, "it didn't elaborate"),
        ("theanolm/lattice.slf", "slf", 1, "it didn't elaborate"),
    ],
)
def test_samples_are_detected(samples, file, format, segments, first):
    listing = read_listing(samples / file)
    assert (listing.format, len(listing.nbest)) == (format, segments)
    assert best_texts(listing.nbest)[0].startswith(first)


def test_fisher_s_oracles_are_those_of_its_notes(repass, data):
    flags = "--ref", data / "lattices/fisher/test.oracle.es.xz", "--json"
    oracle = json.loads(repass("info", data / "lattices/fisher/test.plf.xz", *flags).out)["oracle"]
    found = oracle["first_pass"], oracle["depths"]["10"], oracle["lattices"]
    assert found == pytest.approx((30.75, 23.06, 18.20), abs=0.005)
