import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from repass.errors import RepassError
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.models.trees import Trees, grow_trees


def examples(seed, count=1500):
    """The label is an exclusive or, turned over where the third feature is missing."""
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(count, 4)).round(1).astype(np.float32)
    missing = rng.random(count) < 0.2
    table[missing, 2] = np.nan
    return table, (table[:, 0] > 0.5) ^ (table[:, 1] > 0.5) ^ missing


@pytest.fixture(scope="module")
def trees():
    table, labels = examples(0)
    return grow_trees(table, labels, np.ones(len(labels)), 1, max_iter=30)


@pytest.mark.parametrize("options", [{}, {"l2_regularization": 10.0, "min_samples_leaf": 50}])
def test_the_trees_equal_scikit_learns(options):
    """Each distinct value has a bin here, and noise leaves no two splits with the same gain."""
    (table, labels), rng = examples(0), np.random.default_rng(1)
    labels, weights = labels ^ (rng.random(len(labels)) < 0.2), rng.uniform(1, 5, len(labels))
    model = HistGradientBoostingClassifier(max_iter=15, **options).fit(table, labels, weights)
    ours = grow_trees(table, labels, weights, 0, max_iter=15, **options)
    table[::7, 0] = np.nan  # never missing in training
    assert ours.log_odds(table) == pytest.approx(model.decision_function(table), abs=1e-5)


def test_trees_learn_an_interaction_and_what_missing_means(trees):
    table, labels = examples(1)
    assert ((trees.log_odds(table) > 0) == labels).mean() > 0.98


def test_trees_survive_a_model_file(trees, tmp_path):
    save_model(tmp_path / "m", ModelFile("trees", {}, trees.to_arrays("t")))
    loaded = Trees.from_arrays(load_model(tmp_path / "m", "trees").arrays, "t")
    table = examples(2)[0]
    assert (loaded.log_odds(table) == trees.log_odds(table)).all()


def test_one_class_gives_its_smoothed_odds():
    table = examples(0, 10)[0]
    grown = grow_trees(table, np.ones(10, bool), np.ones(10), 1)
    assert grown.log_odds(table) == pytest.approx([np.log(21)] * 10)


def test_a_column_with_no_values_is_ignored():
    table, labels = examples(0, 300)
    table[:, 3] = np.nan
    assert 3 not in grow_trees(table, labels, np.ones(300), 1, max_iter=3).columns


@pytest.mark.parametrize(
    ("field", "damage"),
    [
        ("lefts", np.zeros_like),  # a cycle
        ("rights", lambda array: array + len(array)),
        ("missing", np.negative),
        ("roots", lambda array: array - 1),
        ("roots", lambda array: array[:0]),
        ("columns", lambda array: array - 1),
        ("columns", lambda array: array.astype(float)),
        ("values", lambda array: array[:-1]),
        ("values", lambda array: array * np.nan),
        ("values", lambda array: None),
    ],
)
def test_damaged_arrays_are_refused(trees, field, damage):
    arrays = trees.to_arrays("t")
    arrays[f"t.{field}"] = damage(arrays[f"t.{field}"])
    with pytest.raises(RepassError, match="damaged"):
        Trees.from_arrays(arrays, "t")


def test_too_few_features_are_refused(trees):
    with pytest.raises(RepassError, match="features"):
        trees.log_odds(np.zeros((3, 2), np.float32))
