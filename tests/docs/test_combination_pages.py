from pathlib import Path

import pytest

from tests.docs.pages import follow

pytestmark = pytest.mark.slow


def test_the_combination_page():
    _, outcomes = follow("combination.md")
    assert len(outcomes) == 3


def test_the_checks_page():
    follow("checks.md")
    assert Path("out/output/test.txt").read_text() == Path("c.txt").read_text()
