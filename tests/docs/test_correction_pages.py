import pytest

from tests.docs.pages import follow

pytestmark = pytest.mark.slow


def test_the_example_of_the_page_on_correction(tmp_path):
    follow("correction.md")
    assert (tmp_path / "out/output/test.txt").read_text() == "It draws one kilowatt at most.\n"


def test_the_examples_of_the_page_on_lattices(tmp_path):
    follow("lattices.md")
    assert (tmp_path / "out/output/test.txt").read_text() == "to the station\n"
