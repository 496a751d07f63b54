import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.plugins import programs


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"C:\tools\score.exe -m ..\lm.bin", [r"C:\tools\score.exe", "-m", r"..\lm.bin"]),
        (r'"C:\My Tools\a.exe" --in="\\host\a b"', [r"C:\My Tools\a.exe", r"--in=\\host\a b"]),
        (r"C:\Users\O'Neil\a.exe #1", [r"C:\Users\O'Neil\a.exe", "#1"]),
    ],
)
def test_windows_paths_stay_whole(command, words, monkeypatch):
    monkeypatch.setattr(programs, "_WINDOWS", True)
    assert programs.as_arguments(command) == words


@given(st.lists(st.text("a \\'\"#$")))
def test_elsewhere_a_command_is_split_as_by_a_shell(words):
    assert programs.as_arguments(shlex.join(words)) == words
