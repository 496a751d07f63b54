"""One lattice in every format, each toolkit's own ways of writing, and damaged files."""

import gzip
import io
import json
import math

import numpy as np
import pytest

from repass.data.reading import read_listing
from repass.data.shards import read_shards
from repass.data.streaming.regrouping import stacked
from repass.errors import RepassError

# "a cat" costs 3 and "the cat" 4.
KALDI = "u1 \n0 1 a 1,10,1_2_3\n0 1 the 1.5,15,1_2_3\n1 2 cat 0.25,5,4_5\n2 0.25,0,\n\n"
UNCOMPACT = (
    "u1 \n0 1 7 a 1,10\n0 6 7 the 1.5,15\n1 2 8 <eps>\n2 3 9 <eps>\n3 4 4 cat 0.25,5\n"
    "4 5 5 <eps>\n5 0.25,0\n6 7 8 <eps>\n7 3 9 <eps>\n\n"
)
SLF = (
    "VERSION=1.0\nUTTERANCE=u1\nlmscale=10\nN=3 L=3\nI=0 t=0\nI=1 t=0.03\nI=2 t=0.05\n"
    "J=0 S=0 E=1 W=a a=-10 l=-1\nJ=1 S=0 E=1 W=the a=-15 l=-1.5\nJ=2 S=1 E=2 W=cat a=-5 l=-0.5\n"
)
ON_NODES = (
    "UTTERANCE=data/u1.plp\nlmscale=10\nNODES=4 LINKS=4\nI=0 t=0 W=!NULL\nI=1 t=0.03 W=a\n"
    "I=2 t=0.03 W=the\nI=3 t=0.05 W=cat\nJ=0 S=0 E=1 a=-10 l=-1\nJ=1 S=0 E=2 a=-15 l=-1.5\n"
    "J=2 S=1 E=3 a=-5 l=-0.5\nJ=3 S=2 E=3 a=-5 l=-0.5\n.\n"
)
FST = "0\t1\t5\ta\t2\n0\t1\t5\tthe\t3\n1\t2\t6\tcat\t0.5\n2\t0.5\n"
PLF = "((('a', -2, 1),('the', -3, 1),),(('cat', -1, 1),),)\n"
A, THE, CAT = (f"{math.exp(-cost):.8f}" for cost in (2, 3, 1))
MESH = (
    f"name u1\nnumaligns 2\nposterior 1\nalign 0 a {A} the {THE}\nposterior 0 0.2\n"
    f"transposterior 0 0.1\nalign 1 cat {CAT}\n"
)
SLOTS = [
    {"start": 0, "end": 0.03, "arcs": [{"word": "a", "score": -2}, {"word": "the", "score": -3}]},
    {
        "start": 0.03,
        "end": 0.05,
        "arcs": [{"word": "cat", "score": -1}, {"word": "x", "score": -5e9}],
    },
]
CNET = json.dumps({"id": "u1", "cnet": SLOTS}) + "\n"
GRAPH = (
    "0 hyp=0 stack=0\n"
    "0 hyp=1 stack=1 back=0 score=-3 transition=-3 forward=7 fscore=-1 covered=0-0 out=the\n"
    "0 hyp=4 stack=2 back=0 score=-3 transition=-3 forward=-1 fscore=0 covered=0-1 out=a cat\n"
    "0 hyp=7 stack=2 back=1 score=-4 transition=-1 recombined=4 forward=-1 fscore=0"
    " covered=1-1 out=cat\n"
)
EXTENDED = (
    GRAPH.replace("out=the", 'scores="core=(-1,2) " out="le|D|the"')
    .replace("out=a cat", 'scores="core=(-2,5) " out="un|D chat|N|a cat"')
    .replace("out=cat", 'scores="core=(-1,1) " out="chat|N|cat"')
)
FILES = [
    *(("kaldi-lattice", text) for text in (KALDI, UNCOMPACT)),
    *(("slf", text) for text in (SLF, ON_NODES)),
    *(("fst", text) for text in (FST, "0 1 a 2\n0 1 the 3.0\n1 2 cat 1\n2\n")),
    ("fst", "2\t1\ta\ta\t2\n2\t1\tthe\tthe\t3\n0\n1\t0\tcat\tcat\t1\n"),  # as after fstreverse
    ("plf", PLF),
    ("plf", f"((('a',{A},1),('the',{THE},1),),(('cat|N',{CAT},1),),)\n"),
    *(("cnet", text) for text in (CNET, MESH, f"a|D {A} the|D {THE}\ncat|N {CAT}\n\n")),
    *(("moses-graph", text) for text in (GRAPH, EXTENDED)),
    ("moses-graph", GRAPH.replace("cat\n", "cat , pC=-0.4, c=-0.9\n")),
]


@pytest.fixture
def read(write):
    return lambda text, format=None, name="list": read_listing(write(name, text), format)


@pytest.mark.parametrize(("format", "text"), FILES)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_format_is_detected_and_gives_the_same_paths(read, format, text, ending):
    listing = read(text.replace("\n", ending))
    assert (listing.format, listing.nbest.texts) == (format, ("a cat", "the cat"))
    assert listing.nbest.features["score"] == pytest.approx([-3, -4])


@pytest.mark.parametrize("text", [KALDI, UNCOMPACT, SLF, ON_NODES, CNET])
def test_times_and_separate_scores_are_kept(read, text):
    nbest = read(text).nbest
    assert nbest.ids == ("u1",)
    assert nbest.details[0] == {"starts": [0, 0.03], "durations": [0.03, 0.02]}
    if text != CNET:
        assert nbest.features["ac"].tolist() == [-15, -20]
        assert nbest.features["lm"].tolist() == [-1.5, -2]


def test_an_extended_search_graph_keeps_its_features(read):
    features = read(EXTENDED).nbest.features
    assert (features["F_0"].tolist(), features["F_1"].tolist()) == ([-2, -2], [5, 3])


def test_kaldi_s_costs_are_weighed_by_the_acoustic_scale(repass, write):
    write("lat", "u \n0 1 1 10,100,\n0 1 2 12,90,\n1 0,0,\n\n")
    write("table", "<eps> 0\nfirst 1\nsecond 2\n")
    assert repass("rerank", "lat", "--from", "kaldi-lattice,words=table").out == "first\n"
    spec = "kaldi-lattice,words=table,acoustic_scale=1"
    assert repass("rerank", "lat", "--from", spec).out == "second\n"
    assert "kaldi-lattice,words=words.txt" in repass("rerank", "lat", status=2).err
    write("words.txt", "<eps> 0\nfirst 1\n")
    assert "lat:3: words.txt has no word 2" in repass("rerank", "lat", status=2).err


def test_an_id_that_is_a_number_is_no_final_state(read):
    nbest = read(KALDI.replace("u1 ", "7") + KALDI.replace("u1", "2")).nbest
    assert (nbest.ids, nbest.sizes.tolist()) == (("7", "2"), [2, 2])


@pytest.mark.parametrize(
    ("header", "link", "score"),
    [
        ("base=10", "a=-1", math.log(0.1)),
        ("base=0", "a=0.1", math.log(0.1)),
        ("lmscale=2 wdpenalty=-1 acscale=0.5", "a=-4 l=-1", -2.5),
        ("x1scale=3", "a=-1 x1=-1 x2=-50", -4),
    ],
)
def test_the_header_of_slf_says_how_to_weigh(read, header, link, score):
    text = f"{header}\nN=3 L=2\nJ=0 S=0 E=1 W=caf\\303\\251 {link}\nJ=1 S=1 E=2 W=!NULL\n"
    nbest = read(text).nbest
    assert (nbest.texts, nbest.features["score"][0]) == (("café",), pytest.approx(score))


def test_pocketsphinx_s_words_start_at_their_nodes(read):
    nodes = "I=0 t=0.5 W=!SENT_END\nI=1 t=0.2 W=yes\nI=2 t=0.2 W=yet\nI=3 t=0 W=!SENT_START\n"
    links = [(3, 1, 0.75), (3, 2, 0.25), (1, 0, 0.75), (2, 0, 0.25)]
    text = f"# Lattice generated by PocketSphinx\nstart=3\nend=0\nN=4 L=4\n{nodes}"
    text += "".join(f"J={n} S={s} E={e} a={-p} p={p}\n" for n, (s, e, p) in enumerate(links))
    nbest = read(text).nbest
    assert nbest.texts == ("yes", "yet")
    assert np.exp(nbest.features["score"]) == pytest.approx([0.75, 0.25])
    assert nbest.details[0] == {"starts": [0.2], "durations": [0.3]}


def without_last(text, lines=1):
    return "".join(text.splitlines(keepends=True)[:-lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (KALDI.replace("2 0.25,0,", "2 1 a 0,0,\n2 0,0,"), "list:1: .*'u1'.* a cycle"),
        (KALDI.replace("2 0.25,0,\n", "") + KALDI.replace("u1", "u2"), "'u1'.* to an end state"),
        (
            KALDI.replace("1 2 cat", "1 0,0,\n1 2 cat").removesuffix("2 0.25,0,\n\n"),
            "list:5: .*cut off",
        ),
        (without_last(KALDI, 2), "to an end state"),
        (KALDI.replace("0 1 the", "0 the"), "list:3: "),
        (without_last(FST), "to an end state"),
        (FST.replace("0\t1\t5\tthe", "0\t?\t5\tthe"), "list:2: "),
        (without_last(SLF, 6), "0 nodes and 0 links"),
        (PLF + PLF[:2], "list:2: .*cut off"),
        (KALDI + "u2", "list:7: .*cut off"),
        (KALDI + KALDI[:14], "list:8: .*cut off"),
        (KALDI + KALDI, "list:7: the id 'u1' occurs again"),
        (KALDI.replace("1.5,", "nan,"), "list:3: "),
        (FST + "2 0 5 a 1\n", "a cycle"),
        ("0 1 3 3\n0 1 4 5\n1\n", "acceptor=true"),
        (without_last(SLF), "L=3, but 3 nodes and 2 links"),
        (SLF.replace("I=1", "I=2"), "the same number"),
        (SLF.replace("E=2", "E=9"), "from 0 to 2"),
        (SLF.replace("S=1 E=2", "S=1 E=0"), "a cycle"),
        (SLF.replace("a=-5", "a=x"), "list:10: "),
        (SLF.replace("I=1", "I=1 L=inner"), "sub-lattices"),
        (PLF + PLF[:-4] + "\n", "list:2: .*cut off"),
        (PLF.replace("-1, 1", "-1, 2"), "past the last node"),
        (without_last(MESH), "numaligns is 2, but 1"),
        (CNET + CNET[:60], "list:2"),
        (without_last(GRAPH), "neither complete nor continued"),
        (
            gzip.compress(b"u1 \xd6\xfd\xb2~\x06\x00", mtime=0),
            "lattice-copy 'ark:gunzip -cf .*list",
        ),
        (b"\xd6\xfd\xb2~\x06\x00", "fstprint"),
    ],
)
def test_a_damaged_lattice_is_refused_with_its_cause(read, text, message):
    with pytest.raises(RepassError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        f"UTTERANCE=u0\nN=0 L=0\n{SLF}",
        f"u0 \n\n{KALDI}",
        f"()\n{PLF}{PLF}",
        f"\n{PLF}",
        f'{{"id": "u0", "cnet": []}}\n{CNET}',
    ],
)
def test_an_empty_lattice_gives_an_empty_line(repass, write, text):
    done = repass("rerank", write("lat", text))
    assert done.out.splitlines()[:2] == ["", "a cat"]
    assert "empty lattices" in done.err


@pytest.mark.parametrize(
    "text",
    ["10 20 dollars\n30 40 cents\n", "1 2 3\n2 3 4\n3\n", "(a) one\n(b) two\n", "N=3 it is\n"],
)
def test_text_that_is_a_little_like_a_lattice_stays_text(read, text):
    assert read(text).nbest.texts == tuple(text.splitlines())


def test_an_utterance_that_kaldi_failed_on_counts_as_empty(repass, write):
    write("lat", KALDI), write("text", "u0 no luck\nu1 the cat\n")
    oracle = json.loads(repass("info", "lat", "--ref", "text", "--json").out)["oracle"]
    assert (oracle["first_pass"], oracle["lattices"]) == (75, 50)


@pytest.mark.parametrize("text", [KALDI, SLF, PLF])
def test_a_lattice_is_no_reference(repass, write, text):
    done = repass("info", write("list", "a\n"), "--ref", write("ref", text), status=2)
    assert "looks like a lattice" in done.err


def test_a_folder_has_a_lattice_in_each_file_or_kaldi_s_archives(write, tmp_path):
    write("slf/b.slf", SLF), write("slf/a.lat.gz", gzip.compress(ON_NODES.encode()))
    assert read_listing(tmp_path / "slf").nbest.ids == ("a", "b")
    for job in (1, 2):
        write(f"decode/lat.{job}.gz", gzip.compress(KALDI.replace("u1", f"u{job}").encode()))
    write("decode/num_jobs", "2\n")
    assert read_listing(tmp_path / "decode").nbest.ids == ("u1", "u2")
    write("decode/lat.1.gz", gzip.compress(b"u1 \xd6\xfd\xb2~\x06\x00"))
    with pytest.raises(RepassError, match="lattice-copy"):
        read_listing(tmp_path / "decode")


@pytest.mark.parametrize("text", [KALDI, f"u1\n{FST}\n", SLF, PLF, CNET, MESH, GRAPH])
def test_a_long_file_is_read_in_parts_with_the_same_result(write, monkeypatch, caplog, text):
    each = [text.replace("u1", f"u{n}").replace("0 hyp", f"{n} hyp") for n in range(210)]
    path = write("long", "".join(each))
    whole = read_listing(path).nbest
    monkeypatch.setattr("repass.data.streaming.cutting.PART", len(text) * 20)
    monkeypatch.setattr("repass.data.streaming.regrouping._ROW", 1)
    caplog.set_level("INFO")
    shards = [*read_shards(path)]
    parts = stacked(shards).nbest
    assert "all at once" not in caplog.text
    assert len(shards) > 1  # by the lattices' size, though their rows are few
    assert (parts.ids, parts.texts, parts.details) == (whole.ids, whole.texts, whole.details)
    assert len(parts.lattices) == 210


def saved(array):
    np.save(data := io.BytesIO(), array, allow_pickle=True)
    return data.getvalue()


def frames(columns, width):
    return np.where(np.eye(width)[columns] > 0, 0.9, 0.1 / (width - 1))


@pytest.mark.parametrize("scale", [np.log, np.asarray, lambda chances: np.log(chances) + 7])
@pytest.mark.parametrize(
    ("name", "vocabulary", "columns"),
    [
        ("vocab.json", '{"|": 1, "<pad>": 0, "a": 2, "l": 3}', [2, 1, 2, 3, 3, 0, 3]),
        ("tokens.txt", "<blk> 0\n▁a 1\nl 2\n<unk> 3\n#0 4\n", [1, 0, 1, 2, 0, 3, 2]),
        ("labels.json", '[" ", "a", "l"]', [1, 0, 1, 2, 2, 3, 2]),
    ],
)
def test_ctc_frames_give_their_likeliest_text(read, write, scale, name, vocabulary, columns):
    write(name, vocabulary)
    nbest = read(saved(scale(frames(columns, 4))), "ctc,frame_shift=0.02", "u1.npy").nbest
    assert (nbest.ids, nbest.texts) == (("u1",), ("a all",))
    assert nbest.features["score"][0] == pytest.approx(7 * math.log(0.9), abs=1e-5)
    assert nbest.details[0] == {"starts": [0, 0.04], "durations": [0.02, 0.1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(frames([0, 1], 9)), "9 columns, but the vocabulary 3"),
        (saved(frames([0, 1], 3))[:-8], "cut off"),
        (saved(np.array([{}])), "pickled"),
        (saved(np.full((2, 3), np.nan)), "NaN"),
        (saved(np.arange(3)), "Give floats"),
    ],
    ids=range(5),
)
def test_unusable_frames_are_refused(read, write, content, message):
    write("vocab.json", '["<pad>", "a", "b"]')
    with pytest.raises(RepassError, match=message):
        read(content, name="u1.npy")
