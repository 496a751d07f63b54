"""Which components call a server. No test here sends anything."""

from pathlib import Path

import pytest

from repass.passes.component import Resolver, servers_of

URL = "http://127.0.0.1:9/v1"
MINE = "def mine(text, model: str, url: str):\n    return 0\n"


def test_only_a_built_in_component_calls_a_server_and_its_model_is_no_folder(write, tmp_path):
    write("mine.py", MINE)
    write("small/weights", "")
    resolver = Resolver(tmp_path.joinpath)
    ours = resolver.feature(f"llm:small,url={URL},key_env=MY_KEY")
    theirs = resolver.feature(f"mine.py:mine,model=small,url={URL}/other")
    assert servers_of([ours, theirs]) == [f"{URL} with the key in $MY_KEY"]
    assert ours.plugin.options["model"] == "small"
    assert theirs.plugin.options["model"] == str(tmp_path / "small")


@pytest.mark.parametrize("url", [URL.replace("//", "//me:made-up@"), f"{URL}?key=made-up"])
def test_a_credential_in_a_features_url_reaches_no_file(repass, toy, url):
    flags = "--dev", "dev.jsonl", "--metric", "wer", "--work", "work", "-f", f"llm:m,url={url}"
    err = repass("rescore", "test.jsonl", *flags, status=2).err
    assert "the URL is stored" in err and "made-up" not in err
    assert not Path("work").exists()
