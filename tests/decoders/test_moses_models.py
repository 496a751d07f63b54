"""Our models inside Moses. REPASS_MOSES names a decoder that was built with NPLM."""

import json
import math
import os
import random
from pathlib import Path

import numpy as np
import pytest

from repass.data.alignment import parse_links
from repass.data.form import Form, escape
from repass.data.tokens import number_words
from repass.decoders.moses_models import SearchModel
from repass.models.linked.osm import OperationModel, train_osm
from repass.models.neural.window import score_windows
from repass.models.ngram.load import load_ngram
from repass.models.nnjm.model import JointModel
from repass.models.nnjm.train import train_nnjm
from repass.models.nplm import NplmModel, histories, train_nplm
from repass.models.parallel import ParallelText
from repass.models.vocabulary import UNKNOWN

MOSES = os.environ.get("REPASS_MOSES")
needs_moses = pytest.mark.skipif(not MOSES, reason="REPASS_MOSES does not name a Moses with NPLM")
SMALL = {"embedding": 32, "hidden": 12, "epochs": 1, "min_count": 1, "self_normalization": 0.1}
LEFT = {"context": "left", "affiliation": "right", "window": 5}
PAIR = ("a b c d e", "it is A 's B", "0-2 1-4 3-0 3-1")  # a jump back, a cept, two unlinked sides
COMMON = [PAIR, ("a b", "A B", "0-0 1-1"), ("b a", "A B", "0-1 1-0"), ("c d", "it is", "1-0 1-1")]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """The 700 words reach a second band of the softmax, and some are left out."""
    folder, rng = tmp_path_factory.mktemp("models"), random.Random(0)
    pairs = [*COMMON * 5, ("Bob", "Bob", "0-0")]
    for n in range(700):
        other = rng.randrange(700)
        pairs.append((f"s{n} a s{other}", f"t{n} A t{other}", "0-0 1-1 2-2"))
    for name, lines in zip(("source", "text", "align"), zip(*pairs, strict=True), strict=True):
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    text, linked = folder / "text", {"source": folder / "source", "align": folder / "align"}
    train_nnjm(text, output=folder / "nnjm", vocabulary=690, **linked, **LEFT, **SMALL)
    train_nplm(text, output=folder / "nplm", vocabulary=690, order=3, **SMALL)
    train_osm(text, output=folder / "osm", order=3, **linked)
    return folder


def pair(source, target, links):
    sides = number_words([source]), number_words([target])
    return ParallelText(*sides, Form(), Form(), parse_links([links], "links"))


def unnormalized(network, vocabulary, contexts, words):
    scores = score_windows(network, contexts, words, normalize=False)
    return scores + (words == UNKNOWN) * vocabulary.unknown_share


def nnjm_scores(model, *linked):
    """Of each word. Moses asks a joint model for no end marker."""
    contexts, words, _ = model.layout.windows(pair(*linked), model.source, model.target)
    return unnormalized(model.network, model.target, contexts, words)[:-1]


def nplm_scores(model, text):
    contexts, words, _ = histories(*model.encode([text]), model.order)
    return unnormalized(model.network, model.vocabulary, contexts, words)


def osm_scores(model, *linked):
    """The log probability, and the counts in the order of Moses."""
    text = pair(*linked)
    own = {name: column[0] for name, column in model.score(text).items()}
    return own["osm"], [own[name] for name in ("gap_width", "gaps", "open_gaps", "deletions")]


class NplmFile:
    """The format as NPLM reads it: named sections, each ended by a blank line."""

    def __init__(self, path, skip_second_layer):
        blocks = (block.split("\n") for block in Path(path).read_text().split("\n\n"))
        self.sections = {name[1:]: lines for name, *lines in blocks}
        config = dict(map(str.split, self.sections["config"]))
        assert (config.pop("version"), config.pop("activation_function")) == ("1", "rectifier")
        size = {key: int(value) for key, value in config.items()}
        width, hidden = size["input_embedding_dimension"], size["num_hidden"]
        last, outputs = size["output_embedding_dimension"], size["output_vocab_size"]
        self.inputs = self.matrix("input_embeddings", size["input_vocab_size"], width)
        self.first = self.layer("hidden_{} 1", hidden, (size["ngram_size"] - 1) * width)
        self.second = None if skip_second_layer else self.layer("hidden_{} 2", last, hidden)
        self.output = self.layer("output_{}", outputs, last)

    def matrix(self, name, rows, columns):
        values = np.array([line.split("\t") for line in self.sections[name]], float)
        assert values.shape == (rows, columns)
        return values

    def layer(self, name, rows, columns):
        weights = self.matrix(name.format("weights"), rows, columns)
        biases = self.matrix(name.format("biases"), rows, 1)[:, 0]
        return lambda state: weights @ state + biases

    def score(self, ngram):
        state = np.maximum(self.first(self.inputs[ngram[:-1]].ravel()), 0)
        if self.second:
            state = np.maximum(self.second(state), 0)
        return self.output(state)[ngram[-1]]


def ids(words, vocabulary, start=0):
    return [start + (vocabulary.index(word) if word in vocabulary else 0) for word in words]


def written(kind, models, tmp_path):
    line = SearchModel(kind, models / kind).write(tmp_path / "moses", escape).line
    return dict(word.split("=") for word in line.split()[1:])


@pytest.mark.parametrize("skip", [False, True])
def test_the_language_models_file_gives_our_scores(models, tmp_path, skip):
    model, line = NplmModel(models / "nplm"), written("nplm", models, tmp_path)
    text = f"it 's {model.vocabulary.words[-1]} new A"
    file, order = NplmFile(line["path"], skip), int(line["order"])
    padded = ids(["<s>"] * (order - 1) + [*escape(text).split(), "</s>"], file.sections["vocab"])
    found = [file.score(padded[at : at + order]) for at in range(6)]
    assert found == pytest.approx(nplm_scores(model, text), abs=1e-4)


@pytest.mark.parametrize("skip", [False, True])
def test_the_joint_models_file_gives_our_scores(models, tmp_path, skip):
    model, line = JointModel.load(models / "nnjm"), written("nnjm", models, tmp_path)
    source, target = f"a new {model.source.words[-1]} b", f"'s {model.target.words[-1]} new A"
    known = {side: Path(line[f"{side}_vocab"]).read_text().split() for side in ("source", "target")}
    file, order, half = NplmFile(line["path"], skip), int(line["order"]), int(line["source_window"])
    given = ["<s>"] * half + source.split() + ["</s>"] * half
    given = ids(given, known["source"], len(known["target"]))
    history = ids(["<s>"] * (order - 1) + escape(target).split(), known["target"])
    found = [
        file.score(given[center : center + 2 * half + 1] + history[at : at + order])
        for at, center in enumerate([3, 0, 2, 1])
    ]
    assert found == pytest.approx(nnjm_scores(model, source, target, "3-0 0-1 2-2 1-3"), abs=1e-4)


def test_operations_have_the_names_that_moses_gives_them(models, tmp_path):
    arpa = load_ngram(Path(written("osm", models, tmp_path)["path"]))
    spelt = "_INS_GAP_ _TRANS_it^_^is_TO_d _INS_e _JMP_BCK_1 _TRANS_A_TO_a _DEL_&apos;s"
    found = arpa.score([f"{spelt} _TRANS_B_TO_b _INS_c", "_TRANS_SLF_"])
    model = OperationModel.load(models / "osm")
    expected = [osm_scores(model, *PAIR)[0], osm_scores(model, "Ann", "Ann", "0-0")[0]]
    assert found.log_probs == pytest.approx(expected, abs=1e-4)
    assert not found.unknown.any()


def test_words_that_moses_spells_alike_keep_their_ids(models, tmp_path):
    words = SearchModel("nnjm", models / "nnjm").write(tmp_path / "m", lambda word: word[0]).target
    listed = (tmp_path / "m.nnjm.target").read_text().split()
    assert len(set(listed)) == len(listed) == len(words) + 4


PIPELINE = """
metric = "wer"
[sets]
dev  = { source = "dev.src", ref = "dev.ref" }
test = { source = "test.src", ref = "test.ref" }
[features.joint]
use = "nnjm"
train = "dev.ref"
source = "dev.src"
context = "left"
affiliation = "right"
self_normalization = 0.1
epochs = 1
[[passes]]
use = "moses"
binary = "bin/moses"
config = "model/moses.ini"
nnjm = "joint"
tune = { fix = ["TM0_0", "TM0_1"] }
"""
DECODE = ("decode", "moses", "dev.src", "-o", "out.txt", "--binary", "bin/moses", "--config")


def test_a_pass_trains_adds_and_tunes_a_model(repass, write, standin):
    repass("run", write("p.toml", PIPELINE), "--work", "work")
    assert Path("work/output/test.txt").read_text() == Path("test.ref").read_text()
    assert json.loads(Path("work/weights/1.json").read_text())["weights"]["NNJM"] > 0
    repass(*DECODE, "work/weights/1.moses.ini")
    assert Path("out.txt").read_text() == Path("dev.ref").read_text()
    repass("export", "work", "-o", "bundle")
    done = repass("apply", "bundle", "--allow-code", stdin=Path("test.src").read_bytes())
    assert done.out == Path("test.ref").read_text()


def test_what_moses_cannot_use_is_refused(repass, write, standin, models):
    def refusal(*options, ini=""):
        config = write("model/more.ini", Path("model/moses.ini").read_text() + ini)
        return repass(*DECODE, config, *options, status=2).err

    train_nnjm(Path("dev.ref"), source=Path("dev.src"), output=Path("wide"), epochs=1, layers=2)
    needed = "self_normalization=0.1, layers=1, context=left, affiliation=right."
    assert needed in refusal("--nnjm", "wide")
    assert "where 'nplm' is needed" in refusal("--nplm", models / "nnjm")
    assert "no weights for NPLM" in refusal("--nplm", models / "nplm")
    assert "phrase-based" in refusal("--osm", models / "osm", ini="[search-algorithm]\n3\n")
    assert "already has" in refusal("--osm", models / "osm", ini="[feature]\nX name=OSM\n")


def test_a_model_of_other_text_gets_a_warning(repass, write, standin, models):
    options = "--nnjm", models / "nnjm", "--weights", write("weights", "NNJM= 1\n")
    assert "nnjm, target: 100.0% of the words" in repass(*DECODE, "model/moses.ini", *options).err


TABLE = """\
a ||| A ||| 0.6 ||| 0-0
a ||| A &apos;s ||| 0.5 ||| 0-0
a b ||| B A ||| 0.5 ||| 0-1 1-0
b ||| B ||| 0.6 ||| 0-0
d e ||| it is ||| 0.6 ||| 0-0 0-1
s1 s2 s3 ||| t1 t699 t3 rare ||| 0.6 ||| 0-0 1-0 2-0 1-1 2-2 2-3
"""
INI = """\
[feature]
UnknownWordPenalty
Distortion
WordPenalty
PhraseDictionaryMemory name=TM0 num-features=1 path=table input-factor=0 output-factor=0
[mapping]\n0 T 0\n[distortion-limit]\n6\n[weight]\nUnknownWordPenalty0= 1\nTM0= 1\nDistortion0= 0
"""
RULES = """\
<s> [X] ||| <s> [S] ||| 1 ||| 0-0
[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1
[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 1 ||| 0-0 1-1
a [X] ||| A [X] ||| 0.6 ||| 0-0
a [X] ||| &apos;s [X] ||| 0.6 ||| 0-0
b [X] ||| B [X] ||| 0.6 ||| 0-0
b [X][X] [X] ||| [X][X] B [X] ||| 0.6 ||| 0-1 1-0
d e [X] ||| it is [X] ||| 0.6 ||| 0-0 1-1
"""
CHART = INI.replace("Distortion\n", "").replace("Distortion0= 0\n", "")
CHART += "[non-terminals]\nX\n[search-algorithm]\n3\n[max-chart-span]\n20\n"


@pytest.fixture
def decode(repass, write, models, segments):
    """Each hypothesis as ((source, text, links), features), by segment."""

    def decode(kind, sources, weights, chart=False):
        write("table", RULES if chart else TABLE)
        config = write("moses.ini", CHART if chart else INI)
        options = "--config", config, "--binary", MOSES, f"--{kind}", models / kind
        given = write("in.txt", "\n".join(sources) + "\n")
        repass(
            "decode", "moses", given, "-o", "o.jsonl", *options, "--weights", write("w", weights)
        )
        return [
            [
                ((record["source"], h["text"], h["links"]), h.get("scores", h))
                for h in record["hyps"]
            ]
            for record in segments("o.jsonl")
        ]

    return decode


@needs_moses
@pytest.mark.parametrize("chart", [False, True])
@pytest.mark.parametrize("fill", ["255", "1"])  # glibc then gives NPLM memory of zeros, or not
def test_moses_gives_the_networks_our_scores(decode, models, monkeypatch, fill, chart):
    monkeypatch.setenv("MALLOC_PERTURB_", fill)
    sources = ["b a b d e a" if chart else "b d e new s1 s2 s3", "b"]
    joint, plain = JointModel.load(models / "nnjm"), NplmModel(models / "nplm")
    long, short = decode("nnjm", sources, "NNJM= 0.1\n", chart)
    assert len(long) > 5
    # The chart decoder merges any two short hypotheses, so only its first choice is exact.
    for linked, features in (long[:1] if chart else long) + short:
        assert features["NNJM"] == pytest.approx(nnjm_scores(joint, *linked).sum(), abs=1e-3)
    long, short = decode("nplm", [f"a {source}" for source in sources], "NPLM= 0.1\n", chart)
    assert any("'s" in linked[1] for linked, _ in long)
    for linked, features in long + short:
        assert features["NPLM"] == pytest.approx(nplm_scores(plain, linked[1]).sum(), abs=1e-3)


@needs_moses
def test_moses_gives_operations_our_scores(decode, models, monkeypatch):
    """Of first choices: Moses merges hypotheses whose last operations differ."""
    model = OperationModel.load(models / "osm")

    def without_end(self, ids, offsets):
        state, total = self.start, 0.0
        for word in ids:
            score, state = self.advance(state, word)
            total += score
        return [total / math.log(10)]

    monkeypatch.setattr(type(model.ngram), "score_ids", without_end)
    sources = ["a b", "b a Ann", "a b d e", "d e Ann b a b", "s1 s2 s3 a"]
    firsts = [hyps[0] for hyps in decode("osm", sources, "OSM= 0.1 0 1 0 0\n")]
    assert all(features["OSM_2"] for _, features in firsts)
    for linked, features in firsts:
        score, counts = osm_scores(model, *linked)
        assert [features[f"OSM_{n}"] for n in range(5)] == pytest.approx([score, *counts], abs=1e-3)
