import pytest

from tests.docs.pages import follow

pytestmark = pytest.mark.slow


def test_the_page_s_example_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("lattices.md")
    assert (tmp_path / "out/output/test.txt").read_text() == "a cap\n"
