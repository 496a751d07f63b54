"""The report's analyses, each on lists whose answers are known."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.nbest import NBest
from repass.data.ranking import best_rows, totals
from repass.data.sparse import Sparse
from repass.data.weights import Weights
from repass.metrics.groups import Groups
from repass.metrics.resolve import make_metric
from repass.report import diff
from repass.report.ablation import ablate
from repass.report.attribution import InputMatch, attribute_words, count_attributed
from repass.report.breakdown import LENGTH, divisions
from repass.report.diff import DELETED, INSERTED, SAME, word_diff, words_of
from repass.report.influence import contributions, scaled_weights
from repass.report.retuning import sample
from repass.report.segments import by_interest, embedded, within
from repass.report.selection import unranked
from repass.report.trace import PassTrace, Ranking, Tuning
from repass.tuning.dev_set import DevSet
from repass.tuning.folds import deal_folds
from repass.tuning.risk import Risk

PIECES = ["a", "bb", "c.", "中", "文", "שלום", "น้ำ", " ", " ", "\u00a0"]
TEXTS = st.lists(st.sampled_from(PIECES)).map("".join).map(str.strip)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a b c", "a x y c", [(SAME, "a"), (DELETED, " b"), (INSERTED, " x y"), (SAME, " c")]),
        ("a b", "b", [(DELETED, "a"), (SAME, " b")]),
        ("", "a", [(INSERTED, "a")]),
        ("我 们", "我们", [(SAME, "我"), (DELETED, " "), (SAME, "们")]),
        ("a b", "a b ", [(SAME, "a b"), (INSERTED, " ")]),
        (
            "我喜欢NLP。",
            "我爱NLP。",
            [(SAME, "我"), (DELETED, "喜欢"), (INSERTED, "爱"), (SAME, "NLP。")],
        ),
        ("น้ำดี", "น้ำมี", [(SAME, "น้ำ"), (DELETED, "ดี"), (INSERTED, "มี")]),
    ],
)
def test_diffs(old, new, expected):
    assert word_diff(old, new) == expected


@given(TEXTS, TEXTS, st.sampled_from([0, 10**8]))
def test_both_texts_can_be_read_from_their_diff(old, new, most):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diff, "_MOST_PAIRS", most)
        pieces = word_diff(old, new)
    assert "".join(text for kind, text in pieces if kind != INSERTED).strip() == old
    assert "".join(text for kind, text in pieces if kind != DELETED).strip() == new


def attributed(output, before, **systems):
    inputs = {name: {"set": NBest.from_lists([[text]])} for name, text in systems.items()}
    trace = PassTrace("combiner", inputs, {"": {"set": NBest.from_lists([[output]])}}, {})
    return attribute_words(trace, "set", [before])


def test_each_word_of_a_combination_is_traced_to_its_inputs():
    systems = {"a": "we saw big cats", "b": "Today, we saw the cats", "c": "we ate"}
    (segment,) = segments = attributed("we saw the cats today !", systems["a"], **systems)
    assert segment.new == {2, 4, 5}
    assert segment.inputs["a"] == InputMatch([2, 4, 5], {2: "big", 4: "", 5: ""})
    assert segment.inputs["b"].lacks == [5]
    counts = count_attributed(segments)
    assert (counts["total"], counts["new"], counts["in_no_input"]) == (6, 3, 1)
    assert counts["inputs"]["b"] == {"had": 5, "new": 2, "alone": 2}
    assert counts["inputs"]["c"] == {"had": 1, "new": 0, "alone": 0}


@given(TEXTS.filter(bool), TEXTS)
def test_an_input_can_be_read_from_its_credit(output, text):
    (segment,) = attributed(output, "", one=text, other="")
    instead = segment.inputs["one"].instead
    read = " ".join(instead.get(at, word) for at, word in enumerate(segment.words))
    assert [w.strip() for w in words_of(read)] == [w.strip() for w in words_of(text)]


@pytest.fixture
def small():
    columns = {"TM_0": [0, 2, 1, 5], "TM_1": [1, 1, 0, 0], "lm": [-10, -30, np.nan, -4]}
    sparse = Sparse.from_rows([{"x_a": 1}, {"x_b": 2}, {}, {"own": 4}])
    nbest = replace(NBest.from_lists([["a", "b"], ["c", "d"]]), features=columns, sparse=sparse)
    weights = {"TM_0": 1, "TM_1": 3, "lm": -0.5, "x_a": 2, "x_b": -1, "own": 0.5}
    return nbest, weights, {"lm": ["lm"], "x": ["x_a", "x_b"]}


def test_weights_are_scaled_by_the_mean_spread(small):
    scaled = {each["name"]: each["scaled"] for each in scaled_weights(*small)}
    assert scaled == {"TM_0": 1.5, "TM_1": 0, "sparse features": 0.5, "lm": -2.5, "x": 1}


def test_contributions_sum_to_the_difference_of_the_totals(small):
    names, parts = contributions(*small, np.array([0]), np.array([1]))
    assert dict(zip(names, parts[0], strict=True)) == {
        "TM": 2,
        "sparse features": 0,
        "lm": 10,
        "x": -4,
    }
    assert parts.sum() == np.diff(totals(*small[:2])[:2])


def known(segments=120, depth=6):
    """`good` and its `twin` know each hypothesis's errors, `noise` does not, `score` barely."""
    rng = np.random.default_rng(0)
    errors = rng.integers(0, 5, segments * depth)
    texts = np.array([" ".join(["x"] * n + ["a"] * (8 - n)) for n in errors]).reshape(-1, depth)
    score, good, noise = rng.normal(size=(3, len(errors)))
    good = good / 2 - errors
    columns = {"score": score - errors / 4, "good": good, "twin": 3 * good, "noise": noise}
    nbest = NBest.from_lists(texts.tolist()).with_features(columns)
    nbest = nbest.take(np.lexsort((-columns["score"], nbest.segment_of)))
    return nbest, DevSet([["a a a a a a a a"]] * segments, make_metric("wer"))


def ablated(nbest, dev_set, *added, init=None):
    tuning = Tuning("dev", dev_set, init)
    columns = {name: [c for c in nbest.column_names if c.startswith(name)] for name in added}
    return ablate(Ranking({"dev": nbest}, Weights({}), columns, tuning), tuning)


def only(nbest, *names):
    return replace(nbest, features={name: nbest.features[name] for name in names})


def test_a_twin_gains_alone_but_is_not_missed():
    found = ablated(*known(), "good", "twin", "noise")
    good, noise = found["features"]["good"], found["features"]["noise"]
    assert good["added"]["low"] > 5 and abs(good["left_out"]["gain"]) < 0.3
    assert noise["added"]["p_value"] > 0.05 and noise["left_out"]["p_value"] > 0.05
    assert found["start"] - found["with_all"] == pytest.approx(found["together"]["gain"])


def test_gains_agree_with_retuning_in_full():
    nbest, dev_set = known()
    nbest, dev_set = only(nbest, "score", "good", "noise"), replace(dev_set, optimizer=Risk())
    found = ablated(nbest, dev_set, "good", "noise")

    def full(*names):
        return dev_set.tune(only(nbest, "score", *names), None, 5).record["cross_validated"]

    good = found["features"]["good"]
    assert good["added"]["gain"] == pytest.approx(full() - full("good"), abs=0.5)
    assert good["left_out"]["gain"] == pytest.approx(full("noise") - full("good", "noise"), abs=0.5)


def test_a_feature_that_only_memorises_gains_nothing():
    nbest, dev_set = known()
    sparse = Sparse.from_rows({f"row{row}": 1.0} for row in range(len(nbest.texts)))
    nbest, dev_set = (
        replace(only(nbest, "score"), sparse=sparse),
        replace(dev_set, optimizer=Risk()),
    )
    tuned = dev_set.tune(nbest, None).record
    assert tuned["start_score"] - tuned["dev_score"] > 2
    assert ablated(nbest, dev_set, "row")["features"]["row"]["added"]["gain"] == 0


def test_a_fixed_weight_stays_fixed():
    nbest, dev_set = known()
    dev_set = replace(dev_set, fixed={"score": 1.0, "good": -1.0})
    found = ablated(only(nbest, "score", "good"), dev_set, "good")
    assert found["features"]["good"]["added"]["high"] < -5


def test_a_lists_own_feature_is_taken_out_of_its_total_too():
    nbest, dev_set = known()
    total = nbest.features["good"] + nbest.features["noise"]
    found = ablated(only(nbest, "good", "noise").with_features({"score": total}), dev_set)
    assert list(found["features"]) == ["good", "noise"]
    assert found["features"]["good"]["added"] is None
    assert found["features"]["good"]["left_out"]["low"] > 10


def test_too_little_to_cross_validate():
    assert ablated(*known(segments=9), "good") is None
    assert ablated(*known(depth=1), "good") is None


def test_folds_keep_groups_whole_and_are_even():
    groups = Groups.from_values("speaker", [n % 10 for n in range(100)])
    folds = deal_folds(100, 5, groups)
    assert all(len(set(folds[speaker::10])) == 1 for speaker in range(10))
    assert np.bincount(folds).tolist() == np.bincount(deal_folds(100, 5, None)).tolist() == [20] * 5


@pytest.mark.parametrize(("rows", "depth"), [(10**6, 100), (4000, 40), (500, 20)])
def test_the_sample_is_bounded_and_keeps_the_heads(rows, depth):
    nbest = NBest.from_lists([["a"] * 100] * 100)
    kept = sample(nbest, rows, np.random.default_rng(1)).reshape(100, 100)
    kept = kept[kept.any(axis=1)]
    assert kept.sum() == pytest.approx(min(rows, 10_000), rel=0.3)
    assert (kept.sum(axis=1) == depth).all() and kept[:, : depth // 2].all()


def test_a_selection_forgets_its_tuned_order():
    columns = {"score": [9, 8, 7], "agreement": [1, 2, 1], "pass1": [4, 5, 6]}
    output = NBest.from_lists([["z", "m", "a"]]).with_features(columns)
    candidates = unranked(output, {"score": 1})
    assert candidates.texts == ("m", "a", "z")
    assert {n: c.tolist() for n, c in candidates.features.items()}["score"] == [5, 6, 4]
    assert best_rows(candidates, {"agreement": -1}) == [1]


def test_only_keys_of_sensible_cardinality_divide_a_set():
    context = [
        {"domain": "ab"[n % 2], "same": n % 2, "one": 1, "own": f"s{n}", "snr": n / 2, "list": [n]}
        | ({"rare": "yes"} if n < 5 else {})
        for n in range(80)
    ]
    ids = [f"call{n // 10}-{n:04}" for n in range(80)]
    nbest = replace(NBest.from_lists([["a"]] * 80), ids=ids, context=context)
    found = divisions(nbest, np.array([1] * 70 + [5] * 9 + [9]))
    sizes = {key: {v: int(mask.sum()) for v, mask in parts.items()} for key, parts in found.items()}
    assert list(sizes) == [LENGTH, "domain", "snr", "rare", "id prefix"]
    assert sizes[LENGTH] == {"1": 70, "5 to 9": 10}
    assert sizes["rare"] == {"(none)": 75, "yes": 5}
    assert sizes["snr"]["0 to 6.5"] == 14 and sum(sizes["snr"].values()) == 80
    assert sizes["id prefix"] == {f"call{n}": 10 for n in range(8)}


def test_a_full_page_keeps_the_largest_gains_and_losses():
    effects = np.array([0, 0, 5, -0.1, 9, 7, -0.2, 1])
    order = by_interest(np.arange(8) > 0, effects)
    assert order.tolist() == [4, 6, 3, 5, 2, 7, 1, 0]
    rows = within(50, order, lambda at: {"at": at} | ({"text": "x" * 99} if at == 6 else {}))
    assert [row["at"] for row in rows] == [2, 3, 4, 5, 7]


def test_embedded_json_holds_no_markup_and_no_nan():
    text = embedded({"</script>": ["<!--", float("nan"), float("inf")]})
    assert "<" not in text
    assert json.loads(text) == {"</script>": ["<!--", None, None]}
