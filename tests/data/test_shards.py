"""A list read in parts against the same list read whole."""

import gzip
import json
import logging
import random
from contextlib import contextmanager
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repass.data.files import with_encoding
from repass.data.reading import read_listing, write_listing
from repass.data.shards import cut, open_shards, read_shards, write_shards
from repass.data.streaming.regrouping import stacked
from repass.errors import RepassError, log
from repass.messages import withheld

WORDS = ["a", "b", "the", "cat", "猫", "sat@@", "The", ",", "it.", "é"]


def segments_of(rng, count=14, depth=None):
    """For each segment, its texts with falling scores."""

    def text():
        return " ".join(rng.choices(WORDS, k=rng.randint(1, 4)))

    return [
        [(text(), -0.5 - rank - rng.random() / 2) for rank in range(depth or rng.randint(1, 4))]
        for _ in range(count)
    ]


def rows(template):
    def lines(segments):
        return [
            template.format(n=n, text=text, score=round(score, 3), rank=rank)
            for n, own in enumerate(segments)
            for rank, (text, score) in enumerate(own)
        ]

    return lines


def firsts(template):
    return lambda segments: rows(template)([own[:1] for own in segments])


def under(header, lines):
    return lambda segments: [*header, *lines(segments)]


def jsonl(segments, **more):
    return [
        json.dumps({"id": f"u{n}", **more, "hyps": [{"text": t, "score": s} for t, s in own]})
        for n, own in enumerate(segments)
    ]


def fairseq(segments):
    hypothesis = "H-{n}\t{score}\t{text}\nD-{n}\t{score}\t{text}\nP-{n}\t-1 {score}"
    return [
        line.replace("-0\t", f"-{n}\t", 1)
        for n, own in enumerate(segments)
        for line in "\n".join(["S-0\tx y", *rows(hypothesis)([own])]).split("\n")
    ]


MOSES = "{n} ||| {text} ||| LM0= {score} TM0= 1.5 2 ||| {score}"
LAYOUTS = {
    "jsonl": jsonl,
    "jsonl ": lambda segments: jsonl(segments, ref="a cat", source="x", speaker="ann"),
    "moses": rows(MOSES),
    "moses ": rows(MOSES + " ||| 0-0"),
    "marian": rows("{n} ||| {text} ||| 0-0 1-1 ||| F0= {score} ||| {score}"),
    "cdec": rows("{n} ||| {text} ||| Glue=1 LM={score} ||| {score}"),
    "joshua": rows("{n} ||| {text} ||| 0-0 ||| lm_0={score} ||| {score}"),
    "nematus": rows("{n} ||| {text} ||| {score}"),
    "fairseq": fairseq,
    "text": firsts("{text}"),
    "kaldi": firsts("u{n} {text}"),
    "trn": firsts("{text} (u{n})"),
    "tsv": under(["Run 3", "", "id\ttext\tscore"], rows("{n}\t{text}\t{score}")),
    "csv": under(["utt,hyp,score"], rows('u{n},"{text}",{score}')),
    "csv ": under(["rank,hyp,score"], rows('{rank},"{text}",{score}')),
    "tsv,id=1,text=2,score=3": rows("u{n}\t{text}\t{score}"),
    "opennmt,nbest=3": rows("{text}\t{score}"),
    "nemo,nbest=3": rows("{text}\t{score}"),
    "ctranslate2,nbest=3": rows("{score} ||| {text}"),
    "opennmt": rows("{text}\t{score}"),
}
ONE_DEPTH = ("opennmt", "nemo", "ctranslate2")


def lines_of(layout, rng, count=14):
    depth = 3 if layout.startswith(ONE_DEPTH) else None
    return LAYOUTS[layout](segments_of(rng, count * (1 + 3 * (layout == "opennmt")), depth))


def edit(old, new):
    return lambda line: [line.replace(old, new, 1)]


# Each is done to one line, as a slip or an oddity of a real file.
CHANGES = [
    lambda line: [],
    lambda line: [line, line],
    lambda line: ["", line],
    lambda line: [line, "", " "],
    lambda line: [line[: len(line) // 2]],
    lambda line: ["\ufeff" + line + "\r"],
    lambda line: ["1" + line],
    edit("a", "&apos;s"),
    edit("a", '"'),
    edit("a", "\0"),
    edit("cat", "cat|N"),
    edit("-", ""),
    edit("-0.", "-1e38"),
    edit("-0.", "x"),
    edit("u", "u1"),
    edit(" TM0=", " WT_a= 1 TM0="),
    edit(" TM0=", " WT_b= 2 WT_a= 3 TM0="),
    edit("LM", "PM"),
    edit(" 0-0", " 0-9"),
    edit(" 0-0", ""),
    edit('"score"', '"lm": 1, "score"'),
    edit('"score"', '"system": "x", "links": "0-0", "score"'),
    edit('"score"', '"sparse": {"w": 2}, "score"'),
    edit('"hyps"', '"hyps": [], "old"'),
    edit('"ref"', '"note"'),
    edit('"id"', '"name"'),
]


def content(listing):
    nbest, sparse = listing.nbest, listing.nbest.sparse
    return {
        **vars(replace(listing, absent=list(listing.absent), notes=list(listing.notes))),
        "nbest": (nbest.ids, nbest.offsets.tolist(), nbest.texts, nbest.form, nbest.source),
        "references": listing.references and list(map(list, listing.references)),
        "columns": [(name, list(map(repr, c.tolist()))) for name, c in nbest.features.items()],
        "sparse": sparse and (sparse.names, [sparse[row] for row in range(len(sparse))]),
        "links": nbest.links and nbest.links.lines(),
        "extras": (nbest.details, nbest.context),
        "origin": (nbest.origin.rows.tolist(), nbest.origin.count),
    }


@contextmanager
def parts_of(size):
    level = log.level
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("repass.data.streaming.cutting.PART", size)
        log.setLevel(logging.INFO)
        try:
            yield
        finally:
            log.setLevel(level)


def outcome(shards):
    """The shards and the messages, or the error; and whether the list was read whole after all."""
    with withheld() as records:
        try:
            given = [content(shard) for shard in shards()]
        except RepassError as error:
            given = str(error)
    said = sorted(record.getMessage() for record in records)
    own = [message for message in said if "all at once" not in message]
    return given if isinstance(given, str) else (given, own), own != said


def compare(path, format=None, size=60, rows=5, **sides):
    """Whether the file was read in parts. It must be as when read whole."""
    with parts_of(size):
        whole, _ = outcome(lambda: cut(read_listing(path, format, **sides), rows))
        parts, at_once = outcome(lambda: read_shards(path, format, rows=rows, **sides))
    assert parts == whole
    return not at_once


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")

    def save(lines, name="list", encoding="utf-8", end="\n"):
        (folder / name).write_bytes(("\n".join(lines) + end).encode(encoding))
        return folder / name

    return save


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sound_file_is_read_in_parts(layout, save):
    path = save(lines_of(layout, random.Random(1), 40))
    assert compare(path, layout.strip(), size=300)
    if "=" not in layout:
        assert compare(path, size=400, rows=1)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=20)
@given(seed=st.integers(0, 10**6))
def test_any_file_gives_the_same_list_or_error_and_warnings(layout, save, seed):
    rng = random.Random(seed)
    lines = lines_of(layout, rng)
    at = rng.choice([0, len(lines) - 1, *rng.sample(range(len(lines)), 4)])
    if rng.random() < 0.15:
        lines.insert(rng.randrange(len(lines)), lines.pop(at))
    else:
        changes = [change(lines[at]) for change in CHANGES]
        lines[at : at + 1] = rng.choice([own for own in changes if own != [lines[at]]])
    path = save(lines, end=rng.choice(["\n", "\n", "", "\n\n"]))
    compare(path, layout.strip(), rng.choice([7, 40, 100, 250]), rng.choice([1, 4, 1000]))


def references_in(kind, ids, rng):
    texts = [own[0][0] for own in segments_of(rng, len(ids))]
    template = {"plain": "{1}", "kaldi": "{0} {1}", "trn": "{1} {{ a / b }} ({0})"}[kind]
    return list(map(template.format, ids, texts))


@pytest.mark.parametrize("layout", ["jsonl", "moses ", "text", "kaldi", "tsv"])
@settings(max_examples=30)
@given(seed=st.integers(0, 10**6))
def test_references_and_source_are_joined_alike(layout, save, seed):
    rng = random.Random(seed)
    lines = lines_of(layout, rng)
    if rng.random() < 0.3:
        lines[-1] = lines[-1].replace("a", "&amp;") if rng.random() < 0.7 else lines[-1] + "\n"
    path, files = save(lines), []
    prefix = rng.choice(["u", "u", "u", "U", ""])
    ids = [f"{prefix}{n}" for n in range(14)]
    for name in ("ref0", "ref1", "source"):
        kind = rng.choice(["plain", "plain", "kaldi", "trn"][: 4 - (name == "source")])
        own = references_in(kind, ids, rng)
        if kind != "plain" and rng.random() < 0.5:
            rng.shuffle(own)
        if rng.random() < 0.3:
            at = rng.choice([5, 13])
            own[at : at + 1] = rng.choice([*CHANGES[:4], edit(" ", " &apos;"), str.split])(own[at])
        files.append(save(own, name))
    sides = {"references": files[: rng.randint(0, 2)], "source": rng.choice([None, files[2]])}
    compare(path, layout.strip(), 40, **sides)


@pytest.mark.parametrize(
    "layout, kind", [("moses", "plain"), ("jsonl", "plain"), ("jsonl", "kaldi")]
)
def test_references_in_the_lists_order_are_never_held_whole(layout, kind, save, monkeypatch):
    rng = random.Random(2)
    path = save(lines_of(layout, rng))
    lines = references_in(kind, [f"u{n}" for n in range(14)], rng)
    file = save(lines, "ref")
    monkeypatch.delattr("repass.data.joining.by_id")
    assert compare(path, references=[file], source=file)


def test_the_form_is_that_of_the_whole_file(save):
    lines = [f"{n} ||| a b{'@@' * (n > 4900)} c{n} ||| F= 1 ||| 1" for n in range(5000)]
    assert compare(path := save(lines), size=20_000, rows=1000)
    with parts_of(20_000):
        assert {shard.nbest.form.subwords for shard in read_shards(path, rows=100)} == {"bpe"}


@pytest.mark.parametrize(
    "line, message",
    [
        ("900 ||| a ||| LM0= -1 TM0= 1 ||| -1", r"list:901: 'TM0' has 1 values, but 2 on line 1"),
        ("900 ||| a ||| LM0= -1", r"list:901: 3 of the 4 fields .* Is the file cut off"),
    ],
)
def test_a_late_fault_is_named_without_reading_whole(line, message, save, caplog):
    path = save([*rows(MOSES)([[("a", -1.5)]] * 900), line])
    caplog.set_level(logging.INFO)
    with parts_of(2000), pytest.raises(RepassError, match=message):
        next(read_shards(path))
    assert "all at once" not in caplog.text


def test_an_id_that_comes_again_is_named_with_both_lines(save, caplog):
    lines = jsonl([[("a", -1)]] * 900)
    caplog.set_level(logging.INFO)
    with parts_of(2000), pytest.raises(RepassError, match="list:901: the id 'u400' is on line 401"):
        next(read_shards(save([*lines, lines[400]])))
    assert "all at once" not in caplog.text


def test_a_shuffled_file_is_read_whole_and_says_so(save, caplog):
    path = save(rows(MOSES)([[(f"w{n}", -1.5)] for n in range(300)])[::-1])
    with parts_of(500):
        shards = list(read_shards(path, rows=100))
    assert [shard.nbest.texts[0] for shard in shards] == ["w0", "w100", "w200"]
    assert "all at once, as its segments are not in order" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "gb18030", "utf-16-le"])
def test_any_encoding_is_read_in_parts(encoding, save):
    path = save(lines_of("moses", random.Random(3)), encoding=encoding)
    path = with_encoding(path, encoding if encoding in ("gb18030", "utf-16-le") else "big5")
    assert compare(path, size=101)
    assert "猫" in "".join(read_listing(path).nbest.texts)


def test_a_compressed_file_gives_the_same_shards_or_says_it_is_cut_off(save):
    path = save(lines_of("jsonl", random.Random(4), 60))
    packed = gzip.compress(path.read_bytes())
    path.write_bytes(packed)
    assert compare(path, size=200)
    path.write_bytes(packed[:-20])
    with parts_of(200), pytest.raises(RepassError, match="compressed file is cut off"):
        next(read_shards(path))


@pytest.mark.parametrize("format", ["jsonl", "moses", "tsv", "csv", "text", "kaldi", "trn"])
def test_shards_are_written_as_the_whole_list_is(format, save, tmp_path):
    lines = jsonl(segments_of(random.Random(5)), ref="a")
    late = '"system": "x", "sparse": {"w_a": 2}, "links": "0-0", "text": "|'
    lines[-1] = lines[-1].replace('"ref": "a"', '"ref": ["a", "b"]').replace('"text": "', late)
    write_listing(read_listing(path := save(lines)), tmp_path / "whole", format)
    with parts_of(100), withheld() as records:
        write_shards(read_shards(path, rows=3), tmp_path / "shards", format)
    assert (tmp_path / "shards").read_text() == (tmp_path / "whole").read_text()
    assert sum(record.levelno == logging.WARNING for record in records) == (format == "moses")


def test_an_open_list_can_be_gone_over_again(save):
    path = save(jsonl(segments_of(random.Random(6)), ref="a"))
    with parts_of(100), open_shards(path) as opened:
        assert (opened.segments, opened.references()) == (14, [["a"]] * 14)
        assert content(stacked(list(opened.of(2)))) == content(opened.whole())
        assert content(opened.whole()) == content(read_listing(path))
