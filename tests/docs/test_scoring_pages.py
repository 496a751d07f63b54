import pytest

from tests.docs.pages import blocks_in, follow, results

pytestmark = pytest.mark.slow


def test_the_scorers_of_the_feature_page(demo):
    follow("features.md")
    weights = results("mine")["passes"][0]["weights"]
    assert list(weights) == ["score", "stutters", "terms"]
    assert weights["terms"] > 0


def test_the_text_steps_example():
    (code,) = blocks_in("python", "text.md")
    assert code.count("assert ") == 2
    exec(code, {})
