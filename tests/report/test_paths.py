from pathlib import Path

import pytest

from repass.report.paths import without_paths


@pytest.mark.parametrize(
    ("text", "shortened"),
    [
        ("/home/ann/dev.txt:3: no text.", "dev.txt:3: no text."),
        ("ngram:/data/lm/big.arpa,scale=2", "ngram:big.arpa,scale=2"),
        ("'/a/b/c.txt' and /a/d/ differ", "'c.txt' and d differ"),
        ("decode </a/in >/a/out", "decode <in >out"),
        (r"C:\Users\ann\dev.txt is empty", "dev.txt is empty"),
        (r"\\server\share\dev.txt", "dev.txt"),
        ("file:///home/ann/dev.txt", "dev.txt"),
        ("/project/data/dev/text", "data/dev/text"),
    ],
)
def test_absolute_paths_are_shortened(text, shortened):
    assert without_paths(text, Path("/project")) == shortened


@pytest.mark.parametrize(
    "text",
    ["data/dev/text", "../a/b", "~/a/b", "https://example.org/a/b", "1/2/2020", "</s>", "a / b"],
)
def test_other_slashes_stay(text):
    assert without_paths(text) == text


def test_a_folder_may_have_spaces_in_its_name(tmp_path):
    (folder := tmp_path / "Ann Lee (old)" / "my data").mkdir(parents=True)
    assert without_paths(f"{folder}/dev.txt and a/b differ") == "dev.txt and a/b differ"


def test_keys_stay_apart():
    assert without_paths({"/a/x": [1, "/a/y"], "/b/x": None}) == {"x": [1, "y"], "x (2)": None}
