"""No credential, key file or path of this machine is stored unless the user says so."""

import json
import sys
from pathlib import Path

import pytest

from repass.plugins.environment import without_secrets

SECRET = "made-up-3f9a71"
SCORER = f"""import sys
assert "{SECRET}" in " ".join(sys.argv)
for line in sys.stdin: print(-line.count("u"))
"""
SETS = 'metric = "wer"\n[sets]\ndev = { nbest = "dev.jsonl" }\ntest = { nbest = "test.jsonl" }\n'


def holding(text, *folders):
    files = [file for folder in folders for file in Path(folder).rglob("*") if file.is_file()]
    return [str(f) for f in files if text.encode() in f.read_bytes() and f.suffix != ".py"]


def pipeline(feature):
    return f'{SETS}[[passes]]\nuse = "rescore"\nfeatures = [{json.dumps(feature)}]\ntune = {{}}\n'


@pytest.mark.parametrize(
    ("arguments", "flags", "variable"),
    [
        ("{env:SCORER_AUTH}", (), "SCORER_AUTH"),
        ("{token}", ("--var", f"token={SECRET}"), "TOKEN"),
        ("--api-key {x}", ("--var", f"x={SECRET}"), "API_KEY"),
        (f"-H 'Authorization: Bearer {SECRET}'", (), "TOKEN"),
        (f"--password={SECRET}", (), "PASSWORD"),
    ],
)
def test_a_credential_comes_from_the_environment(
    repass, toy, write, monkeypatch, arguments, flags, variable
):
    write("scorer.py", SCORER)
    monkeypatch.setenv("SCORER_AUTH", SECRET)
    write("p.toml", pipeline(f"mine=command:{sys.executable} scorer.py {arguments},depends="))
    repass("run", "p.toml", "--work", "work", *flags)
    assert variable in repass("export", "work", "-o", "bundle").err
    assert holding(SECRET, "work", "bundle") == []
    monkeypatch.delenv(variable, raising=False)
    apply = ("apply", "bundle", "test.jsonl", "--allow-code")
    assert f"{variable} is not set" in repass(*apply, status=2).err
    monkeypatch.setenv(variable, SECRET)
    assert repass(*apply).out == Path("work/output/test.txt").read_text()


def test_a_plug_ins_option_is_filled_in_and_not_stored(repass, toy, write, monkeypatch):
    write("mine.py", f"def f(text, api_key: str): return (api_key == '{SECRET}') * -len(text)")
    rescore = ("rescore", "test.jsonl", "--dev", "dev.jsonl", "--metric", "wer", "--keep", "1")
    monkeypatch.setenv("MY_KEY", SECRET)
    for work, value in {"one": "{env:MY_KEY}", "two": SECRET}.items():
        repass(*rescore, "-f", f"mine=mine.py:f,api_key={value}", "--work", work)
        repass("export", work, "-o", f"{work}/bundle")
        assert json.loads(Path(work, "output/test.jsonl").read_text().split("\n")[0])["hyps"][0][
            "mine"
        ]
        assert holding(SECRET, work) == []


@pytest.mark.parametrize("name", [".env", "server.pem", "credentials.json", "conf/.netrc", "notes"])
def test_hidden_files_and_keys_stay_out_unless_asked_for(repass, toy, write, name):
    write(name, "-----BEGIN PRIVATE KEY-----\n" * (name == "notes") + SECRET)
    write("tokens.txt", "a\n")
    write("scorer.py", "import sys\nfor line in sys.stdin: print(len(line))")
    write("p.toml", pipeline(f"mine=command:{sys.executable} scorer.py {name} tokens.txt"))
    repass("run", "p.toml", "--work", "work")
    said = repass("export", "work", "-o", "bundle").err
    held = {f.relative_to("bundle").as_posix() for f in Path("bundle").rglob("*") if f.is_file()}
    assert held == {"bundle.json", "root/scorer.py", "root/tokens.txt"}
    assert all(f"  {place}\n" in said for place in held) and f"keys: {name}." in said
    repass("export", "work", "-o", "bundle", "--include", Path(name).name)
    assert holding(SECRET, "bundle") == [f"bundle/root/{name}"]


def test_a_bundle_that_would_not_load_is_not_made(repass, toy, write):
    write("mine.py", "import os\nassert os.path.exists(__file__ + '.flag')\nf = lambda text: 0")
    write("mine.py.flag", "")
    repass("run", write("p.toml", pipeline("mine.py:f")), "--work", "work")
    assert "would not load" in repass("export", "work", "-o", "bundle", status=2).err
    assert not Path("bundle").exists()
    repass("run", write("p.toml", pipeline("mine.py:f,depends=mine.py.flag")), "--work", "work")
    repass("export", "work", "-o", "bundle")


def test_results_and_the_report_name_no_folder_of_this_machine(repass, toy, write, tmp_path):
    references = [json.loads(line)["ref"] for line in Path("test.jsonl").read_text().splitlines()]
    text = write("leaky.txt", "\n".join(references))
    files = (tmp_path / "test.jsonl", "--dev", tmp_path / "dev.jsonl", "--work", tmp_path / "w")
    said = repass("rescore", *files, "--metric", "wer", "-f", f"ngram,train={text}").err
    assert f"{text} holds" in said
    for name in ("results.json", "report.html"):
        assert "leaky.txt holds" in (page := Path("w", name).read_text())
        assert str(tmp_path) not in page


@pytest.mark.parametrize(
    "options",
    [
        {"run": "score --max-tokens 5 --eos-token END --tokenizer moses --key speaker"},
        {"run": ["score", "--unk-token", "UNK", "--token", "{env:MINE}"], "key": "speaker"},
        {"prompt": "You are the bearer of news. Never repeat a password: say so instead."},
    ],
)
def test_what_only_looks_like_a_credential_is_kept(options):
    assert without_secrets(options, {}) == options
