import pytest

from tests.docs.pages import follow

pytestmark = pytest.mark.slow


def test_the_corrector_of_the_page(tmp_path):
    follow("correction.md")
    assert (tmp_path / "out/output/test.txt").read_text() == "It draws one kilowatt at most.\n"


def test_the_feature_of_the_page(tmp_path):
    follow("search.md")
    assert (tmp_path / "out/output/test.txt").read_text() == "to the station\n"
