"""What export refuses to write, and what a bundle is refused for."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import repass as api
from repass.bundle.manifest import read_checked, write_checked

MANIFEST = Path("bundle/bundle.json")
MARKING = "from pathlib import Path\nPath({!r}).touch()\n"


def forge(change):
    """As someone who knows the format would, with a right checksum."""
    stored = read_checked(MANIFEST, "")
    change(stored)
    write_checked(MANIFEST, stored)


def refusal(repass, *more):
    done = repass("apply", "bundle", "test.jsonl", "-o", "out.txt", *more, status=2)
    assert not Path("out.txt").exists()
    return done.err


def test_any_damage_is_found(rescoring, repass):
    (model,) = Path("bundle/models").iterdir()
    sound = model.read_bytes()
    model.write_bytes(sound[:-9] + bytes([sound[-9] ^ 1]) + sound[-8:])
    assert f"{model.name}: this part of the bundle is damaged" in refusal(repass)
    model.unlink()
    assert "is missing" in refusal(repass)
    model.write_bytes(sound)
    text = MANIFEST.read_text()
    for damaged in ("", "[]", text[:200], text.replace('"lm": ', '"lm": 1', 1)):
        MANIFEST.write_text(damaged)
        assert "bundle.json: the file is damaged or was edited" in refusal(repass)
    MANIFEST.write_text(text.replace("\n", "\r\n"), newline="")
    assert repass("apply", "bundle", "test.jsonl").out.splitlines() == rescoring
    forge(lambda stored: stored["passes"][0].pop("features"))
    assert "not as repass writes it" in refusal(repass)


def test_a_newer_bundle(rescoring, repass):
    MANIFEST.write_text(json.dumps({"version": 3, "repass": "9.0"}))
    assert "bundle format 3, from repass 9.0, but this repass reads up to 2" in refusal(repass)


def test_what_is_no_bundle(rescoring, repass):
    for path, cause in [
        ("work", "repass export work"),
        (".", "no bundle"),
        ("p.toml", "a folder"),
        ("no", "no such"),
    ]:
        assert cause in repass("apply", path, "test.jsonl", status=2).err


def test_a_plug_in_goes_along_and_runs_only_when_allowed(exported, repass, toy, write, tmp_path):
    mark = tmp_path / "ran"
    write("lib/fillers.py", "FILLERS = {'uh', 'um'}\n")
    write(
        "lib/mine.py",
        MARKING.format(str(mark)) + "from fillers import FILLERS\n"
        "def fluent(text): return -len(FILLERS & set(text.split()))\n",
    )
    output = exported('[[passes]]\nuse = "rescore"\nfeatures = ["lib/mine.py:fluent"]\ntune = {}\n')
    shutil.rmtree("lib")
    del sys.modules["fillers"]
    mark.unlink()
    repass("export", "work", "-o", "other", status=2)
    assert "would run the plug-in" in refusal(repass)
    with pytest.raises(api.RepassError, match="allow_code=True"):
        api.load("bundle")
    assert not mark.exists()
    assert repass("apply", "bundle", "test.jsonl", "--allow-code").out.splitlines() == output
    assert mark.exists() and "bundle" in sys.modules.pop("fillers").__file__


def test_a_commands_script_goes_along(exported, repass, toy, write):
    script = write(
        "bin/score", f"#!{sys.executable}\nimport sys\nfor l in sys.stdin: print(-l.count('u'))\n"
    )
    script.chmod(0o755)
    output = exported('[[passes]]\nuse = "rescore"\nfeatures = ["command:bin/score"]\ntune = {}\n')
    script.unlink()
    assert "would run the program bin/score" in refusal(repass)
    assert repass("apply", "bundle", "test.jsonl", "--allow-code").out.splitlines() == output


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(
    ("use", "options"),
    [
        ("command", {"run": [sys.executable, "MARK.py"]}),
        ("consensus", {"metric": "MARK.py:Path"}),
        ("marking:Path", {}),
    ],
)
def test_no_option_leads_to_code(
    rescoring, repass, write, tmp_path, monkeypatch, use, options, jobs
):
    script = write("marking.py", MARKING.format(str(tmp_path / "ran")))
    monkeypatch.syspath_prepend(tmp_path)
    options = json.loads(json.dumps(options).replace("MARK.py", str(script)))
    forge(lambda stored: stored["passes"][0]["features"][1].update(use=use, options=options))
    assert "this would run the" in refusal(repass, "--jobs", jobs)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("model", ["../text.txt", {"file": "../text.txt"}, {"file": "/etc"}])
def test_no_option_leads_out_of_the_bundle(rescoring, repass, model):
    forge(lambda stored: stored["passes"][0]["features"][0].update(options={"model": model}))
    assert "not as repass writes it" in refusal(repass)


def test_export_takes_only_what_the_run_used(exported, repass, toy, write):
    repass("train", "ngram", "--text", "text.txt", "-o", "lm.arpa")
    exported('[[passes]]\nuse = "rescore"\nfeatures = ["ngram:lm.arpa"]\ntune = {}\n')
    before = MANIFEST.read_bytes()
    repass("train", "ngram", "--text", "text.txt", "--order", "2", "-o", "lm.arpa")
    assert "changed since the run" in repass("export", "work", "-o", "bundle", status=2).err
    assert MANIFEST.read_bytes() == before and not list(Path().glob(".*.part"))
    Path("work/results.json").unlink()
    assert "no finished run" in repass("export", "work", "-o", "bundle", status=2).err


def test_export_replaces_only_a_bundle(rescoring, repass, write):
    repass("export", "work", "-o", "bundle")
    write("bundle/notes.txt", "mine")
    assert (
        "notes.txt, which would be lost" in repass("export", "work", "-o", "bundle", status=2).err
    )
    assert "would be lost" in repass("export", "work", "-o", "work", status=2).err
    assert "this is a file" in repass("export", "work", "-o", "p.toml", status=2).err
    assert Path("bundle/notes.txt").read_text() == "mine"
