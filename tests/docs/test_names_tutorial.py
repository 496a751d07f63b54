from pathlib import Path

import pytest

from tests.docs.test_examples import follow

pytestmark = pytest.mark.slow


def test_the_names_tutorial(tmp_path, monkeypatch):
    pytest.importorskip("pocketsphinx")
    monkeypatch.chdir(tmp_path)
    _, (*_, scored) = follow("tutorial-names.md")
    assert Path("out/output/test.txt").read_text() == Path("ref.txt").read_text()
    assert "B-WER" in scored.stdout
