"""`--ref`, `--source`, `--language`, `--encoding` and suffixes mean the same in every command."""

import json
from pathlib import Path

import pytest

from repass.cli.parser import build_parser

CHINESE = ["今天天气很好，我们去公园。", "他昨天买了三本新书。"]
SOURCE_METRIC = """\
def copied(source, hypothesis, references):
    return 100.0 * (source.lower() == hypothesis)
"""


def lists(*segments, **more):
    """JSON lines; a segment is its hypotheses, whose `lm` prefers the last."""
    records = (
        {
            "id": f"u{at}",
            "hyps": [{"text": text, "score": -n, "lm": 2 * n} for n, text in enumerate(texts)],
        }
        | {key: values[at] for key, values in more.items()}
        for at, texts in enumerate(segments)
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("eval h --ref a b --metric m", {"files": ["h"], "ref": ["a", "b"]}),
        ("eval h --ref a --ref b --metric m", {"files": ["h"], "ref": ["a", "b"]}),
        ("eval --ref a b --metric m h", {"files": ["h"], "ref": ["a", "b"]}),
        ("eval --ref a h i --metric m", {"files": ["h", "i"], "ref": ["a"]}),
        ("eval --metric m --ref a --ref b -", {"files": ["-"], "ref": ["a", "b"]}),
        ("info --ref a l --ref b", {"file": "l", "ref": ["a", "b"]}),
        ("convert --ref a b l -o o", {"file": "l", "ref": ["a", "b"]}),
        ("tune l --ref a b --metric m -o o", {"file": "l", "ref": ["a", "b"]}),
        ("rescore --ref a t --dev d --metric m --work w", {"test": "t", "ref": ["a"]}),
        ("rescore --dev-ref a t --dev d --metric m --work w", {"test": "t", "dev_ref": ["a"]}),
        ("rescore t --dev d --dev-ref a b --metric m --work w", {"dev_ref": ["a", "b"]}),
        ("combine --test t --ref a b --ref c --work w", {"test": ["t"], "ref": ["a", "b", "c"]}),
        ("tables --encoding big5 -q combine t -o o", {"encoding": "big5", "quiet": True}),
    ],
)
def test_references_and_inputs_are_told_apart(line, expected):
    arguments = vars(build_parser().parse_args(line.split()))
    assert {key: arguments[key] for key in expected} == expected


def test_a_missing_or_unclear_input_is_refused(repass):
    assert "required: FILE" in repass("info", "--ref", "a", status=2).err
    assert "cannot tell FILE" in repass("info", "--ref", "a", "b", "--ref", "c", "d", status=2).err


def test_eval_says_which_files_it_took_as_references(repass, write):
    write("old", "a b\n"), write("ref", "a c\n"), write("new", "a b\n")
    outcome = repass("eval", "old", "--ref", "ref", "new", "--metric", "wer")
    assert "Reading ref, new as references" in outcome.err
    assert outcome.out.startswith("WER 0.00  wer|nrefs:2")


def test_the_metric_gets_the_source(repass, write):
    write("m.py", SOURCE_METRIC), write("source", "B\nD\n" * 10), write("ref", "x\ny\n" * 10)
    write("list.jsonl", lists(*[["a", "b"], ["d", "d"]] * 10))
    flags = ["list.jsonl", "--ref", "ref", "--source", "source", "--metric", "m.py:copied"]
    assert json.loads(repass("eval", *flags, "--json").out)["score"] == 50
    assert json.loads(repass("info", *flags, "--json").out)["oracle"]["depths"]["2"] == 100
    assert json.loads(repass("tune", *flags, "-o", "-").out)["dev_score"] == 100


@pytest.mark.parametrize(("flags", "tokenizer"), [([], "zh"), (["--language", "th"], "char")])
def test_the_language_reaches_the_metric(repass, write, flags, tokenizer):
    write("list.jsonl", lists(*(["好", text] for text in CHINESE), ref=CHINESE))
    flags = ["list.jsonl", "--metric", "bleu", *flags]
    info = json.loads(repass("info", *flags, "--json").out)
    weights = json.loads(repass("tune", *flags, "-o", "-").out)
    for signature in (info["oracle"]["signature"], weights["metric"], repass("eval", *flags).out):
        assert f"tok:{tokenizer}|" in signature
    language = flags[-1] if "--language" in flags else "zh"
    assert info["form"]["language"] == weights["form"]["language"] == language
    assert weights["dev_score"] == pytest.approx(100)


@pytest.mark.parametrize("line", ["info l", "rerank l", "convert l -o o", "eval l --metric wer"])
def test_a_wrong_language_is_refused(repass, write, line):
    write("l", lists(["a"], ref=["a"]))
    assert "not a language code" in repass(*line.split(), "--language", "Czech!", status=2).err


def test_a_plugin_gets_the_language_only_if_it_has_the_option(repass, write):
    decoder = """\
from repass import NBest

class Plain:
    language = "none"
    def decode(self, inputs, weights):
        return NBest.from_lists([[self.language] for _ in inputs])

class Asking(Plain):
    def __init__(self, language: str):
        self.language = language
"""
    write("d.py", decoder), write("in", "a\n")
    flags = ["in", "-o", "-", "--to", "text", "--language", "fr"]
    assert repass("decode", "d.py:Asking", *flags).out == "fr\n"
    assert repass("decode", "d.py:Plain", *flags).out == "none\n"


def test_rerank_reads_subwords_as_the_weights_dev_set_had_them(repass, write):
    write("pieces", lists(*[["a@@ b c@@ d", "a@@ b c@@ e"]] * 5, ref=["ab ce"] * 5))
    write("words", lists(*[["ab cd", "ab ce"]] * 5, ref=["ab ce"] * 5))
    for name in ("pieces", "words"):
        repass("tune", name, "--metric", "wer", "-o", f"{name}.json")
    write("rare", lists(["x", "un@@ usual"], *[["x", "y z"]] * 500))
    assert repass("rerank", "rare", "--weights", "pieces.json").out.startswith("unusual\n")
    outcome = repass("rerank", "pieces", "--weights", "words.json")
    assert outcome.out.startswith("a@@ b c@@ e\n") and "subwords=bpe" in outcome.err


@pytest.mark.parametrize(("dev", "expected"), [("it &apos;s", "a & b\n"), ("R & D", "a &amp; b\n")])
def test_rerank_reads_escapes_as_the_weights_dev_set_had_them(repass, write, dev, expected):
    write("dev", f"0 ||| a ||| LM0= -2 ||| -1\n0 ||| {dev} ||| LM0= -1 ||| -2\n")
    write("new", "0 ||| a &amp; b ||| LM0= -1 ||| -1\n")
    repass("tune", "dev", "--ref", write("ref", "a\n"), "--metric", "wer", "-o", "w")
    assert repass("rerank", "new", "--weights", "-", stdin=Path("w").read_bytes()).out == expected
    named = ["--weights", "w", "--from", "moses,escapes=false"]
    assert repass("rerank", "new", *named).out == "a &amp; b\n"


def test_tune_leaves_out_a_column_that_follows_the_errors(repass, toy, write):
    segments = [json.loads(line) for line in Path("dev.jsonl").read_text().splitlines()]
    for segment in segments:
        for hyp in segment["hyps"]:
            hyp["quality"] = float(hyp["text"] == segment["ref"])
    write("leaky.jsonl", lines(map(json.dumps, segments)))
    outcome = repass("tune", "leaky.jsonl", "--metric", "wer", "-o", "w.json")
    weights = json.loads(Path("w.json").read_text())
    assert "quality" in outcome.err and weights["weights"]["quality"] == 0
    assert weights["dev_score"] > 0
    assert repass("rerank", "test.jsonl", "--weights", "w.json").err == ""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("out", "b\nd\n"),
        ("out.txt", "b\nd\n"),
        ("out.trn", "b (u0)\nd (u1)\n"),
        ("out.tsv", "id\ttext\tscore\tlm\nu0\tb\t2.0\t2.0\nu1\td\t2.0\t2.0\n"),
    ],
)
def test_the_suffix_gives_reranks_format(repass, write, name, expected):
    write("l", lists(["a", "b"], ["c", "d"])), write("w", '{"weights": {"lm": 1}}')
    repass("rerank", "l", "--weights", "w", "-o", name)
    assert Path(name).read_text() == expected


def test_rerank_keeps_as_many_as_asked_with_broken_scores_last(repass, write):
    write(
        "l", "0 ||| a ||| LM0= nan ||| -1\n0 ||| b ||| LM0= -1 ||| -2\n0 ||| c ||| LM0= -1 ||| -3\n"
    )
    for flags, texts in (([], ["b"]), (["--keep", "2"], ["b", "c"])):
        segment = json.loads(repass("rerank", "l", "--to", "jsonl", *flags).out)
        assert [hyp["text"] for hyp in segment["hyps"]] == texts


@pytest.mark.parametrize(("name", "start"), [("w", "{"), ("w.json", "{"), ("w.ini", "score= ")])
def test_the_suffix_gives_the_weights_format(repass, toy, name, start):
    repass("tune", "dev.jsonl", "--metric", "wer", "-o", name)
    assert Path(name).read_text().startswith(start)


@pytest.mark.parametrize(
    "line",
    [
        "rerank dev.jsonl -o out.xlsx",
        "tune dev.jsonl --metric wer -o out.jsonl",
        "tune dev.jsonl --metric wer -o out.yaml",
        "train ngram --text text.txt -o out.csv",
        "train recaser --text text.txt -o out.arpa",
        "tables combine text.txt -o out.xml",
        "decode command text.txt --run cat -o out.resx",
    ],
)
def test_a_suffix_that_would_mislead_is_refused(repass, toy, line):
    name = line.split()[-1]
    assert Path(name).suffix in repass(*line.split(), status=2).err.partition(name)[2]
    assert not Path(name).exists()


@pytest.mark.parametrize(
    "line",
    [
        "info l --ref r --source r --metric chrf",
        "convert l --ref r --source r -o -",
        "tune l --ref r --metric chrf --init w -o -",
        "rerank l --weights w",
        "eval l --ref r --source r --metric chrf --by r",
        "train ngram --text r --order 1 -o -",
        "decode command r --run cat --format text -o -",
        "tables extract --source r --target r --align links -o -",
    ],
)
def test_the_encoding_holds_for_every_input(repass, write, line):
    files = {
        "l": lists(*(["好", text] for text in CHINESE)).replace("lm", "分"),
        "r": lines(CHINESE),
    }
    files |= {"w": '{"weights": {"分": 1}}', "links": "0-0\n0-0\n"}
    for name, text in files.items():
        write(name, text)
    expected = repass(*line.split()).out
    for name, text in files.items():
        write(name, text.encode("gb18030"))
    assert repass(*line.split(), "--encoding", "gb18030").out == expected
    assert "--encoding" in repass(*line.split(), status=2).err
