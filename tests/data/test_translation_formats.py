import json
import math

import pytest

from repass.data.ranking import best_texts, broken_counts
from repass.data.weights import read_weights
from repass.errors import RepassError


def test_marian_counts_fields_from_the_right(read, columns):
    listing = read(
        "0 ||| a ||| b ||| 0-0 0-1 1-2 2-3 ||| WordScores= -1 -1 -1 -1 ||| F0= -4 F1= -5 ||| -1\n"
        "0 |||  ||| 2-0 ||| WordScores= -3 ||| F0= -3 F1= -2 ||| -3\n",
        source="x y\n",
    )
    assert (listing.format, listing.nbest.texts) == ("marian", ("a ||| b", ""))
    assert columns(listing) == {"F0": [-4, -3], "F1": [-5, -2], "score": [-1, -3]}
    assert listing.nbest.links.lines() == ["0-0 0-1 1-2", ""]


def test_marian_unspaced_label_soft_links_and_links_to_the_sources_end(read, columns):
    listing = read("0 ||| a b ||| 0.2,0.8 0.9,0.1 0,1 ||| F0=-2 ||| -2\n", source="x\n")
    assert (columns(listing)["F0"], listing.nbest.links.lines()) == ([-2], ["0-1"])


def test_links_to_subwords_that_were_merged_are_dropped(read):
    listing = read("0 ||| unhappy ||| 0-0 0-1 1-2 ||| F0= -2 ||| -2\n")
    assert listing.nbest.links is None
    assert "other tokens" in listing.notes[-1]


def test_nematus_costs_are_negated_but_logs_are_not(read, columns, caplog):
    listing = read("0 ||| a ||| 0.25 3\n0 ||| b ||| 0.5 1\n")
    assert columns(listing) == {"score": [-0.25, -0.5], "model1": [-3, -1]}
    assert columns(read("0 ||| a ||| -1\n0 ||| b ||| -2\n")) == {"score": [-1, -2]}
    assert not caplog.text
    with pytest.raises(RepassError, match="nematus,scores=cost"):
        read("0 ||| a ||| -1\n0 ||| b ||| 2\n")
    assert columns(read("0 ||| a ||| 0.1\n", "nematus,scores=probability")) == {"score": [-2.3026]}


CDEC = "0 ||| a ||| Glue=1 LM=-2 ||| -1\n0 ||| b ||| LM=-3 ||| -3 ||| 0.4\n1 ||| c |||  ||| 0\n"


def test_cdec_absent_features_are_zero_and_its_bleu_is_no_feature(read, columns):
    listing = read(CDEC)
    assert listing.format == "cdec"
    assert columns(listing) == {"Glue": [1, 0, 0], "LM": [-2, -3, 0], "score": [-1, -3, 0]}


def test_cdec_rare_features_are_sparse_and_its_weights_may_name_more(read, write, caplog):
    nbest = read("0 ||| a ||| LM=-1 ||| -1\n" * 20 + "0 ||| b ||| LM=-1 R:x=y=2 ||| -1\n").nbest
    assert (list(nbest.features), nbest.sparse[20]) == (["LM", "score"], {"R:x=y": 2})
    weights = read_weights(write("w", "# tuned\nLM 1\nR:x=y 0.5\nPassThrough -1\n"), nbest)
    assert best_texts(nbest, weights) == ["b"]
    assert "no hypothesis has PassThrough" in caplog.text


@pytest.mark.parametrize("fields", ["das ||| the one", "the one ||| das", "the one ||| 0-0 0-1"])
def test_joshua_finds_the_hypothesis_by_its_word_penalty(read, fields):
    listing = read(f"0 ||| {fields} ||| tm_pt_0=-1.000 WordPenalty=-1.737 ||| -2.000\n")
    assert (listing.format, listing.nbest.texts) == ("joshua", ("the one",))
    assert list(listing.nbest.features) == ["tm_pt_0", "WordPenalty", "score"]


def test_joshua_asks_where_two_fields_could_be_the_hypothesis(read):
    line = "0 ||| das ||| the ||| lm_0=-1 ||| -1\n"
    with pytest.raises(RepassError, match="joshua,text=2"):
        read(line)
    assert read(line, "joshua,text=3").nbest.texts == ("the",)


def test_sockeye(read):
    records = [
        {"sentence_id": 2, "translation": "", "score": -math.inf, "text": ""},
        {"sentence_id": 1, "translations": ["a", "b"], "scores": [[1, 5], [2, 4]], "text": "x"},
        {"sentence_id": 3, "translations": ["c", "d"], "scores": [0.5, 3], "text": "y"},
    ]
    listing = read("\n".join(map(json.dumps, records)))
    nbest = listing.nbest
    assert (listing.format, best_texts(nbest)) == ("sockeye", ["a", "", "c"])
    assert nbest.features["score"][[0, 1, 3, 4]].tolist() == [-1, -2, -0.5, -3]
    assert nbest.features["factor1"][:2].tolist() == [-5, -4]
    assert (nbest.source, broken_counts(nbest)) == (("x", "", "y"), {"score": 1})


def test_sockeye_scores_that_a_reranker_overwrote_are_reported(read, caplog):
    read(json.dumps({"translations": ["a", "b"], "scores": [40.0, 20.0], "sentence_id": 1}))
    assert "does not have the highest score" in caplog.text


FAIRSEQ = """\
2024-01-01 10:00:00 | INFO | fairseq_cli.generate | loading model(s) from m.pt
S-1\tx
T-1\tit &apos;s go@@ od
H-1\t-1.0\tit &apos;s ba@@ d
D-1\t-1.0\tit &apos;s ba@@ d
P-1\t-1 -1 -1 -1 -1
A-1\t0-0 0-3
H-1\t-2.0\t
D-1\t-2.0\t
P-1\t-2
A-1\t
S-0\ty
T-0\tno
H-0\t-3.3219\tno
D-0\t-3.3219\tno
P-0\t-3.3219 -3.3219
A-0\t0-0
Generate test with beam=2: BLEU4 = 1.0
"""


def test_fairseq(read, columns):
    listing = read(FAIRSEQ)
    assert (listing.format, best_texts(listing.nbest)) == ("fairseq", ["no", "it 's bad"])
    assert list(listing.references) == [("no",), ("it 's good",)]
    assert columns(listing) == {
        "score": [-2.3026, -0.6931, -1.3863],
        "logprob": [-4.6051, -3.4657, -1.3863],
    }
    assert listing.nbest.links.lines() == ["0-0", "0-0 0-3", ""]


def test_fairseq_gives_the_detokenised_text_without_the_tokens_links(read):
    nbest = read("H-0\t-1\ta .\nD-0\t-1\ta.\nA-0\t0-0 1-1\n").nbest
    assert (nbest.texts, nbest.links) == (("a.",), None)


def test_fairseq_shuffled_ids_are_sorted_and_gaps_keep_their_lines(read, caplog):
    lines = "".join(f"H-{n}\t-1.0\tw{n}\n" for n in (10, 2, 0))
    listing = read(lines, refs=["".join(f"r {n}\n" for n in range(11))])
    assert best_texts(listing.nbest) == ["w0", "", "w2", *[""] * 7, "w10"]
    assert (listing.references[10], len(listing.absent)) == (("r 10",), 8)
    assert "no hypothesis for the ids 1, 3" in caplog.text


def test_one_probability_in_each_base(read, columns):
    for text, format in [
        ("H-0\t-3.3219\ta\n", None),
        ("| Translated 1 sentences\nH-0\t-2.3026\ta\n", None),
        ("H-0\t-2.3026\ta\n", "fairseq,scores=log"),
        ("0 ||| a ||| -1\n", "nematus,scores=log10"),
        ("id,text,prob\nu,a,0.1\n", None),
    ]:
        assert columns(read(text, format)) == {"score": [-2.3026]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FAIRSEQ * 2, "list:20: a second S-1"),
        (FAIRSEQ[: FAIRSEQ.index("D-0")], "list:14: .*no A- line.*cut off"),
        ("".join(sorted(FAIRSEQ.splitlines(keepends=True))), "sorted"),
        ("H-0\t-1\ta\nH-1 -1 b\n", "list:2: .*tabs"),
        ("0 ||| a ||| F0= 1 ||| 1\n" * 2 + "1 ||| b ||| F0", "list:3: 3 of the 4"),
        ("0 ||| a ||| A=1 ||| 1\n0 ||| b ||| A=1 B ||| 1\n", "list:2: 'B' is not name=number"),
        ('{"translations": ["a"], "scores": []}', "list:1: .*1 translations, but 0 scores"),
    ],
    ids=range(7),
)
def test_faults_name_their_line(read, text, message):
    with pytest.raises(RepassError, match=message):
        read(text)


def test_ctranslate2_blocks_are_found_from_the_scores(read, caplog):
    text = (
        "-1.5 ||| a\n-2 ||| b\n-3.5 ||| c\n" + "0 ||| \n" * 3 + "-0.5 ||| d\n-1.5 ||| e\n-2.5 |||\n"
    )
    listing = read(text)
    assert (listing.format, best_texts(listing.nbest)) == ("ctranslate2", ["a", "", "d"])
    assert "taking 3 lines for each segment" in caplog.text
    assert len(read(text, "ctranslate2,nbest=1").nbest) == 9


@pytest.mark.parametrize("format", ["ctranslate2", "opennmt", "nemo"])
def test_a_list_with_no_ids_must_divide(read, format):
    line = "{1} ||| {0}\n" if format == "ctranslate2" else "{0}\t{1}\n"
    text = "".join(
        line.format(*row) for row in zip("abcde", (-1.5, -2.5, -3.5, -1.5, -2.5), strict=True)
    )
    with pytest.raises(RepassError, match="5 lines do not divide into segments of 3"):
        read(text, f"{format},nbest=3")
    with pytest.raises(RepassError, match=r"5 lines have no ids.*,nbest=5"):
        read(text)


def test_a_wrong_number_of_lines_is_reported(read, caplog):
    read("a\t-1\nb\t-2\nc\t-3\nd\t-1\ne\t-2\nf\t-3\n", "opennmt,nbest=2")
    assert "list:4: the score rises within a segment" in caplog.text


def test_opennmt_with_links_eoles_column_or_no_scores(read, columns):
    listing = read("a b ||| 0-0 1-1\t-1.5\t0.9\nc ||| 0-0\t-2.5\t0.8\n", "opennmt,nbest=2")
    assert columns(listing) == {"score": [-1.5, -2.5], "estimate": [0.9, 0.8]}
    assert (listing.nbest.texts, listing.nbest.links.lines()) == (("a b", "c"), ["0-0 1-1", "0-0"])
    assert best_texts(read("a\nb\n\nd\n\n", "opennmt,nbest=2").nbest) == ["a", ""]


@pytest.mark.parametrize(
    ("format", "separator"), [("opennmt", ";"), ("opennmt", ","), ("ctranslate2", "\t")]
)
def test_scores_after_another_separator_are_not_taken_for_words(read, format, separator):
    with pytest.raises(RepassError, match="would be read as words"):
        read(f"a b{separator}-1.5\nc{separator}-2.5\n", f"{format},nbest=2")
