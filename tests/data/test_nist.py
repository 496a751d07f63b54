"""TRN, STM, SGML and XML, as lists and as references."""

import pytest

from repass.data.formats.jsonl import JsonLines
from repass.data.ignored_spans import scored_part
from repass.data.ranking import best_texts
from repass.data.references import markup
from repass.errors import RepassError


def test_trn_id_is_the_last_thing_in_parentheses(read):
    listing = read("a (laughs) b (s_1)\n(s_2)\n{ x / y } z (s_3)\n")
    assert (listing.format, listing.nbest.ids) == ("trn", ("s_1", "s_2", "s_3"))
    assert listing.nbest.texts == ("a (laughs) b", "", "x z")


@pytest.mark.parametrize(
    "text",
    [
        "Smith (2019)\nJones (2020)\n",
        "Thank you. (Applause)\nSo. (Laughter)\n",
        "The war (1914-1918)\nThe next (1939-45)\n",
        "See the law (A1)\nIt is short.\n",
    ],
)
def test_asides_are_not_ids(read, text):
    assert read(text).format == "text"


def test_trn_references_join_by_id_whatever_its_case(read):
    listing = read("u1 a\nu2 b\n", refs=["{um/uh/@} (b) {cough} (U2)\n{ @ / x } a/b (u1)\n"])
    assert [list(own) for own in listing.references] == [["a/b"], ["um b {cough}"]]
    assert markup(listing.references[1].parts[0]) == "{ um / uh / @ } (b) {cough}"
    assert read("ann a\nbob b\n", "kaldi", refs=["y (bob)\nx (ann)\n"]).references[0] == ("x",)


@pytest.mark.parametrize(
    ("text", "message"),
    [("{ a / b", "has no '}'"), ("a }", "closes no"), ("{ " * 500, "nest more than 100")],
    ids=range(3),
)
def test_broken_alternatives_name_their_line(read, text, message):
    with pytest.raises(RepassError, match=f"ref0:2: .*{message}"):
        read("u1 a\nu2 b\n", refs=[f"a (u1)\n{text} (u2)\n"])


STM = """\
;; LABEL "O" "Overall" "All"
call A ann 4.0 5.0 <O,F> later;tag
call A ann 0.0 2.0 <O,F> { hi / hello } there
call A gap 2.0 4.0 <O> ignore_time_segment_in_scoring
call B bob 0.0 1.5 <unk> yes
"""


def test_stm_as_a_list(read):
    listing = read(STM)
    assert (listing.format, listing.nbest.ids) == ("stm", ("call-A", "call-B"))
    assert listing.nbest.texts == ("hi there later", "<unk> yes")


def test_stm_references_skip_ignored_spans_and_count_a_silent_channel(read, caplog):
    listing = read("call A 0.1 0.5 hello\ncall A 1.9 0.5 music\ncall A 4.1 0.5 later\n", refs=[STM])
    assert best_texts(listing.nbest) == ["hello music later", ""]
    stored = read("\n".join(JsonLines().write(listing)))
    for each in (listing, stored):
        assert best_texts(scored_part(each.nbest, each.references)[0]) == ["hello later", ""]
    assert listing.nbest.details[0]["starts"] == [0.1, 1.9, 4.1]
    assert [own[0] for own in listing.references] == ["hi there later", "<unk> yes"]
    assert "no words for call-B" in caplog.text


def test_stm_turns_join_lines_in_order_or_not_at_all(read, caplog):
    assert read("a\nb\nc\n", refs=[STM]).references[0] == ("later",)
    assert "joined in order" in caplog.text
    with pytest.raises(RepassError, match=r"recordings .* are not the segments"):
        read("a\nb\n", refs=[STM])


def test_an_empty_last_utterance_of_a_ctm_file_is_not_lost(read):
    listing = read("u1 1 0.0 0.5 a\nu2 1 0.0 0.5 b\n", refs=["u1 a\nu2 b\nu3 c\n"])
    assert (listing.nbest.ids, listing.absent) == (("u1", "u2", "u3"), ["u3"])


def sgml(kind, *documents):
    body = "".join(
        f'<DOC docid="{name}" sysid={system}>\n'
        + "".join(f"<seg id='{n}'> {text} </seg>\n" for n, text in enumerate(texts, 1))
        + "</DOC>\n"
        for name, system, *texts in documents
    )
    return f'<{kind} setid="t">\n{body}</{kind}>\n'


def test_sgml_keys_on_document_and_segment(read):
    listing = read(
        sgml("tstset", ("d", "A", "AT&T <b> &amp;lt;", "b"), ("e", "A", "c")),
        refs=[sgml("refset", ("e", "r1", "C"), ("d", "r1", "A", "B"), ("e", "r2", "see"))],
        source=sgml("srcset", ("e", "s", "z"), ("d", "s", "x", "y")),
    )
    assert (listing.format, listing.nbest.ids) == ("sgml", ("d-1", "d-2", "e-1"))
    assert (listing.nbest.texts[0], listing.nbest.source) == ("AT&T <b> &lt;", ("x", "y", "z"))
    assert list(listing.references) == [("A",), ("B",), ("C", "see")]


XML = """\
<?xml version="1.0" encoding="utf-8"?>
<dataset id="t"><collection id="news"><doc id="d">
<src lang="de"><p><seg id="1">x</seg><seg id="2">y</seg></p></src>
<ref translator="A"><p><seg id="2">B</seg><seg id="1">A &amp; a</seg></p></ref>
<hyp system="one"><p><seg id="1">a1</seg><seg id="2"/></p></hyp>
<hyp system="two"><p><seg id="2">b2</seg></p></hyp>
</doc></collection></dataset>
"""


def test_xml_has_every_system_as_one_list(read, caplog):
    listing = read(XML)
    assert (listing.format, listing.nbest.texts) == ("xml", ("a1", "", "", "b2"))
    assert [row["system"] for row in listing.nbest.details] == ["one", "two"] * 2
    assert [list(own) for own in listing.references] == [["A & a"], ["B"]]
    assert "1 from 'two'" in caplog.text
    assert read(XML, "xml,system=one,collection=news").nbest.texts == ("a1", "")


def test_xml_gives_plain_text_its_references_and_source(read, caplog):
    listing = read("a\nb\n", refs=[XML], source=XML)
    assert (listing.references[1], listing.nbest.source) == (("B",), ("x", "y"))
    assert not caplog.text


def test_test_suites_without_references_can_be_left_out(read):
    suite = '<doc id="s" testsuite="x"><hyp system="one"><seg id="1">q</seg></hyp></doc></dataset>'
    text = XML.replace("</dataset>", suite)
    assert read(text).references is None
    assert len(read(text, "xml,testsuites=false").references) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (XML.replace("<dataset", '<!DOCTYPE d [<!ENTITY e "x">]><dataset'), "2: .*not expanded"),
        (
            XML.replace("<dataset", '<!DOCTYPE d SYSTEM "d"><dataset').replace("a1", "&e;"),
            "5: .*not expanded",
        ),
        (XML.replace("<p>", "<p>" * 200), "nest more than 100"),
        (XML[:-30], "not valid XML.*cut off"),
        (XML.replace('"two"', '"one"'), "6: segment 2 of 'd' occurs again"),
        (sgml("tstset", ("d", "A", "a", "b"))[:-17], "not closed"),
        (sgml("tstset", ("d", "A", "a", "b")).replace("a </seg>", "a"), "3: .*do not pair up"),
    ],
    ids=range(7),
)
def test_faults(read, text, message):
    with pytest.raises(RepassError, match=message):
        read(text)


def test_times_may_have_decimal_commas(read):
    listing = read("r 1 0,25 0,5 a 0,9\n", refs=["r 1 ann 0,0 1,5 b\n"])
    assert listing.nbest.details == ({"starts": [0.25], "durations": [0.5], "confidences": [0.9]},)
    assert listing.references == [("b",)]


def test_spoken_digits_are_not_times(read):
    assert read("1 2 9 4 5\n1 2 3 8 5\n1 2 0 4 4\n1 2 7 7 7\n").format == "text"


def test_a_brace_in_a_word_is_a_letter(read):
    reference = "fy {lsmA hy jA}zp (u1)\n{lbyt {um/uh} { jA}zp / b } (u2)\n"
    listing = read("a (u1)\nb (u2)\n", refs=[reference])
    assert [own[0] for own in listing.references] == ["fy {lsmA hy jA}zp", "{lbyt um jA}zp"]
