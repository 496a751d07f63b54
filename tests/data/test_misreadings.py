"""Files that were once read as something else without a word."""

import json

import pytest

from repass.data.reading import read_listing
from repass.data.score_tables import read_table
from repass.errors import RepassError

LIST = "".join(json.dumps({"id": n, "hyps": [{"text": "x"}]}) + "\n" for n in ("u1", "u2"))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('Loading\nno GPU\n{"text": " open the door, please"}', "JSON.*under other lines"),
        ('Run 7\n<?xml version="1.0"?>\n<xliff>\n</xliff>', "XML.*under other lines"),
        ("Call 7\ntoken|speaker|ts\nhi|1|0.5", "Rev's .nlp"),
        ("Run 7\n((('a',0,1),),)", "PLF"),
        ("0:00:01.000,0:00:02.000\nhello", "SBV"),
        ("{}", "empty JSON"),
        ("[Script Info]\nTitle: x", "SubStation"),
        ("1\n00:00:01 --> 00:00:02\nhello", "subtitles"),
        ("[00:01.00] hello\n[00:03.50] bye", "LRC"),
        ('<tt xmlns="x">\n<p>hi</p></tt>', "XML"),
        ("<html>\n<body>Not found</body>", "web page"),
        ("{\\rtf1\\ansi\nhello}", "RTF"),
        ('File type = "ooTextFile"\nxmin = 0', "TextGrid"),
        ("#!MLF!#\nhello\n.", "HTK"),
        ("version https://git-lfs.example/spec/v1\nsize 12", "LFS"),
        ("Traceback (most recent call last):\nValueError: x", "traceback"),
        ("{'text': ' hello'}\n{'text': ' bye'}", "Python values"),
        ("['a b', 'a c']\n['d']", "Python values"),
        ("u1:\tref=['a']\nu1:\thyp=['b']", "Python values"),
        ("hello (utt1 -4521)\nbye (utt2 -3321)", "Sphinx"),
        ("utt1: hello\nutt2: bye", "colon"),
        ("utt1,hello\nutt2,bye", "a table"),
        ("1;hello\n1;hallo\n2;bye", "a table"),
        ("AB001-0001|hello\nAB001-0002|bye", "a table"),
        ("utt1\tann\thello\nutt2\tbob\tbye", "a table"),
    ],
)
def test_other_layouts_are_not_plain_text(read, text, kind):
    with pytest.raises(RepassError, match=f"looks like .*{kind}"):
        read(text)
    assert read(text, "text").nbest.texts == tuple(text.split("\n"))


@pytest.mark.parametrize(
    "text",
    [
        'Here is the answer that you asked for.\n{"a": 1}',
        'Hi\n{"translation": "a stray line of JSON"}\nand more\nand more',
        "1,000 came\n2,000 left",
        "1: Open it\n2: Close it",
        "spk1: yes\nspk2: no\nspk1: why",
        "Yes,it is\nNo,it is not",
        "1 2 buckle my shoe\n3 4 shut the door",
        "10 20 go\nand so\non we\nwent to 1 2",
    ],
)
def test_prose_that_is_a_little_like_them_stays_text(read, text):
    assert read(text).nbest.texts == tuple(text.split("\n"))


@pytest.mark.parametrize(
    ("ids", "space"),
    [(("1", "2"), "\t"), (("ann.wav", "bob.wav"), " "), (("/a.mp3", "/b.mp3"), " ")],
)
def test_audio_files_and_numbers_before_a_tab_are_ids(read, ids, space):
    nbest = read("".join(f"{name}{space}a b\n" for name in ids), name="list.tsv").nbest
    assert (nbest.ids, nbest.texts) == (ids, ("a b", "a b"))


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("0 1 a a 0.5\n", "list", "no path"),
        ("0 1 a a\n1 2 b b\nthe log ends\n", "list", "list:3: .* no arc"),
        ("0 1 a 0.5\n2\n", "list", "no path"),
        ("0 1 hel", "a.fst", "no path"),
        ("VERSION=1.0\n", "a.slf", "cannot be used|not a number"),
        ("call A 0.5\n", "a.ctm", "CTM needs"),
        ('ann,"yes, sir"\nbob,no\n', "a.csv", "no header"),
        ("hallo\thello\n", "a.tsv", "no header"),
    ],
)
def test_a_tiny_damaged_file_is_not_plain_text(read, text, name, message):
    with pytest.raises(RepassError, match=message):
        read(text, name=name)


def test_the_suffix_trn_settles_doubtful_ids(read):
    assert read("good day (ann)\nbye (bob)\n", name="a.trn").nbest.ids == ("ann", "bob")
    assert read("good day\nbye\n", name="a.trn").format == "text"


def test_a_tiny_acceptor_is_no_confusion_network(read):
    assert read("0 1 a 0.5\n0 1 b 0.25\n1\n").nbest.texts == ("b", "a")


def test_a_table_of_one_column_keeps_its_empty_rows(read, write):
    text = 'Text\n"yes, sir"\n""\n\nText\n\n'
    assert read(text, name="a.csv").nbest.texts == ("yes, sir", "", "", "Text")
    assert read('"yes, sir"\nno\n', "csv,text=1").nbest.texts == ("yes, sir", "no")
    refs = write("refs.csv", 'reference\n"a, b"\nc\n')
    assert list(read_listing(write("l", "x\ny\n"), references=[refs]).references) == [
        ("a, b",),
        ("c",),
    ]


def test_the_rule_of_a_markdown_table_is_no_row(read):
    nbest = read("| id | text |\n|---|:---:|\n| u1 | hello |\n").nbest
    assert (nbest.ids, nbest.texts) == (("u1",), ("hello",))


def test_an_empty_column_of_texts_gets_a_warning(read, caplog):
    read("id,text\nu1,\nu2,\n")
    assert "the column 'text' is empty" in caplog.text


@pytest.mark.parametrize("header", ["id,pred_text,text", "id,mt,target", "id,text,ref"])
def test_a_tables_hypotheses_are_not_its_references(read, header):
    listing = read(LIST, refs=[f"{header}\nu2,x,b\nu1,x,a\n"])
    assert list(listing.references) == [("a",), ("b",)]


def test_a_table_without_the_column_is_neither_references_nor_source(read):
    table = "id,prediction,label\nu1,x,a\nu2,x,b\n"
    with pytest.raises(RepassError, match="no column is headed 'ref'"):
        read(LIST, refs=[table])
    with pytest.raises(RepassError, match="no column is headed 'source'"):
        read(LIST, source=table)


def test_a_table_of_ids_and_source(read):
    assert read(LIST, source="id,source\nu2,b\nu1,a\n").nbest.source == ("a", "b")


def test_in_a_folder_no_hypothesis_becomes_its_own_reference(write, tmp_path, caplog):
    write("calls/a.jsonl", json.dumps({"ref": "a cat", "hyps": [{"text": "a cap"}]}))
    write("calls/b.jsonl", json.dumps({"hyps": [{"text": "a dog"}]}))
    assert read_listing(tmp_path / "calls").references is None
    assert "no reference for b" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"), [("Total,3,5", "a footer"), ("ALPHA,3,5", "'ALPHA' and 'alpha'")]
)
def test_human_scores_gain_no_system_by_a_slip(write, row, message):
    with pytest.raises(RepassError, match=f"scores:4: .*{message}"):
        read_table(write("scores", f"system,line,score\nalpha,1,2\nalpha,2,3\n{row}\n"))
