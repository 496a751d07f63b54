import pytest

from tests.docs.test_examples import follow

pytestmark = pytest.mark.slow


def test_the_feature_of_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("search.md")
    assert (tmp_path / "out/output/test.txt").read_text() == "to the station\n"
