import json

import pytest

from repass.data.reading import read_listing
from repass.data.weights import (
    Weights,
    parse_weights,
    read_weights,
    write_moses_weights,
    write_weights,
)
from repass.errors import RepassError

EXPECTED = {"LM0": 0.5, "TM0_0": 0.2, "TM0_1": -0.3}


@pytest.fixture
def nbest(write):
    return read_listing(write("list", "0 ||| a ||| LM0= 1 TM0= 2 3 ||| 4\n")).nbest


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"weights": EXPECTED}),
        "# x\n[distortion-limit]\n6\n\n[weight]\nUnknownWordPenalty0= 1\n"
        "TM0= 0.2 -0.3\nLM0= 0.5\n[x]\n1",
        "LM0= 0.5\nTM0= 0.2\nTM0= -0.3\n",
        "0.5 0.2 -0.3 \n",
        "F0 0.5\nF1 0.2\nF2 -0.3\n",
        "# tuned\nTM0_1 -0.3\nLM0\t0.5\nTM0_0 0.2\n",
        "[Weight]\nLM0 = 0,5 # by hand\nTM0=0,2 -0,3\n",
    ],
    ids=["ours", "moses.ini", "dense", "mert", "kbmira", "cdec", "typed"],
)
def test_every_layout_gives_the_same_weights(write, nbest, text, caplog):
    assert dict(read_weights(write("w", text), nbest)) == EXPECTED
    assert not caplog.text


def test_old_moses_ini(write):
    nbest = read_listing(write("list", "0 ||| a ||| lm: 1 w: 2 tm: 3 4 ||| 4\n")).nbest
    ini = write("w", "[weight-l]\n0.5\n[weight-t]\n0.1\n0.2\n[weight-w]\n-1\n")
    assert dict(read_weights(ini, nbest)) == {"lm": 0.5, "tm_0": 0.1, "tm_1": 0.2, "w": -1}


def test_a_sparse_weight_may_be_absent_from_the_list(write, nbest):
    weights = read_weights(write("w", "F0 0.5\nF1 0.2\nF2 -0.3\nWT_a~b 2\n"), nbest)
    assert dict(weights) == EXPECTED | {"WT_a~b": 2}


def test_every_mismatch_is_listed_at_once(write):
    nbest = read_listing(write("list", "0 ||| a ||| OSM0= 1 2 3 4 5 LM0= 1 ||| 4\n")).nbest
    with pytest.raises(RepassError) as raised:
        read_weights(write("w", "UnknownWordPenalty0= 1\nOSM0= 0.05\nLM1= 1\n"), nbest)
    assert str(raised.value).splitlines()[1:-1] == [
        "  'OSM0' has 1 weights, but 5 in the list.",
        "  'LM1' has a weight but is not in the list. Did you mean 'LM0'?",
        "  'LM0' is in the list but has no weight.",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LM0= 1\nTM0= 1 2 3\n", "'TM0' has 3 weights, but 2"),
        ("0.5 0.2\n", "2 weights without names, but the list has 3"),
        ("LM0= 1\nTM0=", "w:2: 'TM0' has no number"),
        ("LM0= 0,5\nTM0= 0.1 2", "w:1: '0,5' is no number"),
        ("F0 1\nF2 1\nF1 1\n", "w:2: 'F2' is out of turn"),
        ("LM0 1\nLM0 2\n", "w:2: 'LM0' has a second weight"),
        ('{"weights": {"LM0": 1, "LM0": 2}}', "occurs twice"),
        ('{"weights": ' + "[" * 100_000, "nests more than 100"),
        ("LM0= nan\n", "finite"),
        ("", "no weights"),
        ('{"weights": {"LM0": 1', "w:1: not valid JSON"),
        ('{"LM0": 1}', "expected"),
        ('{"weights": {"LM0": "1"}}', "finite number"),
        ('{"weights": {"LM0": 1, "my_lm": 1}}', "'my_lm' has a weight but is not in the list"),
        ('{"version": 2, "weights": {}}', "Upgrade"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_weights(write, nbest, text, message):
    with pytest.raises(RepassError, match=message):
        read_weights(write("w", text), nbest)


def test_a_column_added_after_decoding_starts_at_nothing(write, nbest, caplog):
    weights = read_weights(
        write("w", "LM0= 0.5\nTM0= 0.2 -0.3\n"), nbest.with_features({"lstm": [1]})
    )
    assert dict(weights) == EXPECTED
    assert "no weight for lstm" in caplog.text


@pytest.mark.parametrize("writer", [write_weights, write_moses_weights])
def test_what_is_written_reads_back_equal(tmp_path, nbest, writer):
    weights = Weights(EXPECTED | {"WT_x": 1 / 3}, frozenset(["WT_x"]))
    writer(weights, tmp_path / "w")
    back = read_weights(tmp_path / "w", nbest)
    assert (dict(back), back.sparse) == (dict(weights), weights.sparse)


def test_kbmira_counts_by_position_even_where_a_column_is_named_f0(read, write):
    nbest = read("0 ||| a ||| F0= 1 Score= 2 ||| 4\n").nbest
    assert dict(read_weights(write("w", "F0 0.5\nF1 0.2\n"), nbest)) == {"F0": 0.5, "Score": 0.2}


@pytest.mark.parametrize(
    ("text", "message"),
    [("[1, 2]", "expected"), ("null", "expected"), ('{"weights": {"\\ud800": 1}}', "half of a")],
)
def test_json_that_is_no_weights_is_refused(text, message):
    with pytest.raises(RepassError, match=f"stored: .*{message}"):
        parse_weights(text, "stored")
