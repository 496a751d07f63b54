import logging
import time

import pytest

from repass import progress


@pytest.fixture
def shown(monkeypatch):
    monkeypatch.setattr(progress, "_wanted", True)
    monkeypatch.setattr(progress, "_LOG_EVERY", 0.001)


def test_long_work_is_logged_where_there_is_no_terminal(shown, caplog):
    caplog.set_level(logging.INFO, "repass")
    with progress.progress("Training lm"), progress.progress("Epoch 1", 4) as bar:
        bar.advance()
        bar.note("loss 3.2")
        for _ in range(10_000):
            if "Epoch 1: 25%, loss 3.2, 0:00:" in caplog.text:
                break
            time.sleep(0.001)
    assert " > Epoch 1: 25%, loss 3.2, 0:00:" in caplog.text and "Training lm: 0:" in caplog.text


def test_a_terminal_gets_bars_whose_titles_are_plain_text(shown, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with progress.progress("Scoring [bold]a[/bold]", 2):
        time.sleep(0.6)
    assert "Scoring [bold]a[/bold]" in capsys.readouterr().err
