"""Every reader through `rescore`, `eval`, `info` and a pipeline file."""

import json
from pathlib import Path

import pytest

# The first pass prefers a stray word, which a length feature can undo.
RIGHT = [f"we see {n} red cats now" for n in ("two", "six", "ten", "few")]
LISTS = [[(f"{text} uh", 1.0), (text, 1.5)] for text in RIGHT]
ROWS = [(n, k, text, cost) for n, own in enumerate(LISTS) for k, (text, cost) in enumerate(own, 1)]


def lines(template):
    return "".join(template.format(n=n, k=k, t=text, c=cost) + "\n" for n, k, text, cost in ROWS)


def documents(make):
    return json.dumps([make(own) for own in LISTS], indent=1)


def pieces(key, text):
    return [{key: [{text: t} for t, _ in own]} for own in LISTS]


def wmt(template):
    return "".join(
        template.format(
            k=k, segs="".join(f'<seg id="{n + 1}">{o[k][0]}</seg>' for n, o in enumerate(LISTS))
        )
        for k in (0, 1)
    )


FILES = {
    "marian": lines("{n} ||| {t} ||| F0= -{c} ||| -{c}"),
    "nematus": lines("{n} ||| {t} ||| {c}"),
    "joshua": lines("{n} ||| {t} ||| lm_0=-{c} ||| -{c}"),
    "cdec": lines("{n} ||| {t} ||| LM=-{c} ||| -{c}"),
    "fairseq": lines("H-{n}\t-{c}\t{t}"),
    "ctranslate2": lines("-{c} ||| {t}"),
    "nemo": lines("{t}\t-{c}"),
    "opennmt": lines("{t}\t-{c}\t1.0"),
    "csv": "id,text,score\n" + lines("u{n},{t},-{c}"),
    "sockeye": documents(lambda own: {"translations": [t for t, _ in own], "scores": [1, 2]}),
    "hyporadise": documents(lambda own: {"input": [t for t, _ in own]}),
    "mlm-scoring": json.dumps(
        {f"u{n}": {"hyp_1": o[0][0], "hyp_2": o[1][0]} for n, o in enumerate(LISTS)}
    ),
    "google": json.dumps({"results": pieces("alternatives", "transcript")}),
    "aws": json.dumps(
        {"jobName": "j", "results": {"segments": pieces("alternatives", "transcript")}}
    ),
    "azure": json.dumps(pieces("NBest", "Lexical")),
    "xml": '<dataset><doc id="d">' + wmt('<hyp system="s{k}">{segs}</hyp>') + "</doc></dataset>",
    "sgml": "<tstset>" + wmt('<doc docid="d" sysid="s{k}">{segs}</doc>') + "</tstset>",
}
SEGMENTS = "".join(f'<seg id="{n}">{text}</seg>' for n, text in enumerate(RIGHT, 1))
REFERENCES = {
    "text": "".join(f"{text}\n" for text in RIGHT),
    "trn": "".join(f"(oh) {text} (u_{n})\n" for n, text in enumerate(RIGHT)),
    "stm": "".join(f"call A ann {n}.0 {n}.9 {{ so / @ }} {text}\n" for n, text in enumerate(RIGHT)),
    "sgml": f'<refset><doc docid="d">{SEGMENTS}</doc></refset>',
    "xml": f'<dataset><doc id="d"><ref>{SEGMENTS}</ref></doc></dataset>',
}
CASES = [(name, "text") for name in FILES] + [("marian", name) for name in REFERENCES][1:]


@pytest.mark.parametrize(("format", "references"), CASES)
def test_rescore(repass, write, format, references):
    write("list", FILES[format])
    write("ref", REFERENCES[references])
    assert json.loads(repass("info", "list", "--json").out)["format"] == format
    first = json.loads(repass("eval", "list", "--ref", "ref", "--metric", "wer", "--json").out)
    assert first["score"] == pytest.approx(100 / (7 if references == "trn" else 6))
    repass(
        *("rescore", "list", "--dev", "list", "--dev-ref", "ref", "--ref", "ref", "-f", "length"),
        *("--metric", "wer", "--optimizer", "mert,restarts=2", "--work", "work"),
    )
    assert Path("work/output/test.txt").read_text() == REFERENCES["text"]


def test_a_pipeline_finds_a_folder_and_its_word_table_from_its_own_place(repass, write):
    words = sorted({word for _, _, text, _ in ROWS for word in text.split()})
    numbered = lines("u{n}-{k} {t} ")
    for number, word in enumerate(words):
        numbered = numbered.replace(f" {word} ", f" {number} ")
    write("exp/lang/words.txt", "".join(f"{word} {n}\n" for n, word in enumerate(words)))
    for name, text in {
        "words": numbered,
        "acwt": lines("u{n}-{k} 0"),
        "lmwt": lines("u{n}-{k} {c}"),
    }.items():
        write(f"exp/nbest/{name}", text)
    write("exp/ref.trn", "".join(f"{text} (ann-u{n})\n" for n, text in enumerate(RIGHT)))
    pipeline = (
        '[sets.dev]\nnbest = "nbest"\nref = "ref.trn"\n'
        'format = "kaldi-nbest,words=lang/words.txt"\n'
        '[[passes]]\nuse = "rescore"\nfeatures = ["length"]\ntune = { metric = "wer" }\n'
    )
    repass(
        "run", write("exp/p.toml", pipeline.replace("\n", "\r\n").encode("utf-16")), "--work", "w"
    )
    assert Path("w/output/dev.txt").read_text() == REFERENCES["text"]


def test_eval_scores_each_of_a_files_systems_or_one(repass, write):
    arguments = (
        "eval",
        write("list", FILES["xml"]),
        "--ref",
        write("ref", REFERENCES["xml"]),
        "--metric",
        "wer",
    )
    assert [line.split()[0] for line in repass(*arguments).out.splitlines()[1:3]] == ["s0", "s1"]
    assert repass(*arguments, "--from", "xml,system=s1").out.startswith("WER 0.00")


def test_info(repass, write):
    rows = ["0 ||| a b@@ c ||| A0= 1 B0= nan ||| -1", "0 ||| a x ||| A0= 1 B0= 2 ||| -2"]
    rows += ["0 ||| a x ||| A0= 1 B0= 4 ||| -3", "2 ||| d ||| A0= 3 B0= 4 ||| -4"]
    arguments = "info", write("list", "\n".join(rows)), "--ref", write("ref", "a x\nq\nd\n")
    found = json.loads(repass(*arguments, "--json").out)
    expected = {"segments": 3, "hypotheses": 4, "distinct": 3, "lists_with_duplicates": 1}
    expected |= {"absent_ids": ["1"], "broken_scores": {"B0": 1}}
    assert {key: found[key] for key in expected} == expected
    assert found["list_sizes"] == {"min": 1, "median": 2, "max": 3}
    assert found["ranges"]["A0"] == {"min": 1, "median": 1, "max": 3, "constant": True}
    assert found["form"] == {"case": "lower", "subwords": "bpe"}
    assert found["oracle"]["depths"] == {"1": 50, "2": 25, "3": 25}
    shown = repass(*arguments).out
    assert "WER 25.00 in the first 2" in shown
    assert "B0     2 to 4\n" in shown
    assert "costs, negated" in repass("info", write("costs", FILES["nematus"])).out


def test_convert_chooses_by_suffix_and_refuses_what_is_only_read(repass, write):
    repass("convert", write("list", FILES["csv"]), "-o", "out.trn")
    assert Path("out.trn").read_text().startswith("we see two red cats now uh (u0)\n")
    assert "only read" in repass("convert", "list", "-o", "x", "--to", "fairseq", status=2).err
