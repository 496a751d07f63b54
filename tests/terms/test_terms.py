from dataclasses import replace

import pytest

import repass as api
from repass.errors import RepassError
from repass.terms import FOUND, INFLECTED, MISSING
from repass.terms.files import read_terms, with_terms
from repass.terms.matching import TermCheck

GLOSSARY = {"file": ["Datei"], "save, then close": ["sichern und schließen"]}
TBX_2008 = """<?xml version="1.0"?><!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd">
<martif type="TBX" xml:lang="en-US"><text><body>
<termEntry><langSet xml:lang="de"><tig><term>Datei</term></tig>
 <tig><term>File</term>
 <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote>
 </tig></langSet>
 <langSet xml:lang="en-US"><ntig><termGrp><term>file</term></termGrp></ntig></langSet>
</termEntry>
<termEntry><langSet xml:lang="en-US"><tig><term>save, then
  close</term></tig></langSet>
 <langSet xml:lang="de"><tig><term>sichern <hi>und</hi> schließen</term></tig></langSet></termEntry>
</body></text></martif>"""
TBX_2019 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xml:lang="en"><text><body>
<conceptEntry id="1">
<langSec xml:lang="en"><termSec><term>file</term></termSec></langSec>
<langSec xml:lang="fr"><termSec><term>fich&#105;er</term></termSec>
 <termSec xmlns:min="http://www.tbxinfo.net/ns/min"><term>file</term>
  <min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec></langSec>
<langSec xml:lang="de-DE"><termSec><term>Datei</term></termSec></langSec>
</conceptEntry></body></text></tbx>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", "file\tDatei\n\nsave, then close\tsichern und schließen\t\n"),
        ("g.tsv", "\ufeffSource\tTarget\r\nfile\tDatei\r\nsave, then close\tsichern und schließen"),
        ("g.csv", 'file,Datei\n"save, then close", sichern und schließen\n'),
        ("g.csv", "sep=;\nfile;Datei\nsave, then close;sichern und schließen\n"),
        (
            "g.csv",
            "My terms;;;\nid;de-DE;French;English\n1;Datei;fichier;file\n"
            "2;sichern und schließen;;save, then close\n3;;oui;yes\n",
        ),
        ("g.txt", '\t"file"\t\t"Datei"\n\t"save, then close"\t\t"sichern und schließen"'),
        ("g.tbx", TBX_2008),
    ],
)
def test_a_glossary_however_it_is_saved(write, name, content):
    assert read_terms(write(name, content), "en", "de") == GLOSSARY


def test_languages_choose_the_columns(write):
    assert read_terms(write("g.tbx", TBX_2008)) == GLOSSARY
    assert read_terms(write("g.csv", "en,de\nfile,Datei\n"), None, "en") == {"Datei": ["file"]}
    assert read_terms(write("g.xml", TBX_2019), "en", "fr") == {"file": ["fichier"]}
    with pytest.raises(RepassError, match=r"terms in en, fr, de-DE.*into ru"):
        read_terms(write("g.tbx", TBX_2019), "en", "ru")


def test_lists_alternatives_and_names(write):
    assert read_terms(write("t", "Bonn\n New  York, NY\nBonn\n")) == ["Bonn", "New York, NY"]
    assert read_terms(write("t", "app\tApp\napp\tAnwendung\niPhone\n")) == {
        "app": ["App", "Anwendung"],
        "iPhone": ["iPhone"],
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.txt", "a\tb\nc\td\te\n", r"g.txt:2: .*header"),
        ("g.txt", "Bonn\t2.5\n", "numbers"),
        ("g.csv", 'a,b\n"c,d\n', "not valid CSV"),
        ("g.json", '{"a": "b"}', "jsonl"),
        ("g.tbx", "<tbx>\n<text>", "g.tbx:2: not valid XML"),
        ("g.tbx", '<!DOCTYPE tbx [<!ENTITY a "b">]><tbx>&a;</tbx>', "not expanded"),
        ("g.tbx", "<html/>", "Is this a TBX file"),
    ],
)
def test_a_bad_file_is_refused(write, name, content, cause):
    with pytest.raises(RepassError, match=cause):
        read_terms(write(name, content))


def test_each_segments_own_terms(write):
    nbest = api.NBest.from_lists([["x"]] * 3, ids=["a", "b", "c"])
    lines = write("t.jsonl", '["Bonn"]\n\n{"id": "c", "terms": {"file": "Datei"}}\n')
    own = ({"terms": ["Bonn"]}, {}, {"terms": {"file": "Datei"}})
    assert with_terms(nbest, lines).context == own
    assert with_terms(nbest, write("d/a.txt", "Bonn\n").parent).context == (own[0], {}, {})
    for content, cause in [("[]\n", "1 lines, but there are 3"), ("[]\n[1]\n[]\n", ":2: terms")]:
        with pytest.raises(RepassError, match=cause):
            with_terms(nbest, write("t.jsonl", content))
    with pytest.raises(RepassError, match=r"as a\.txt would"):
        with_terms(nbest, write("e/z.txt", "Bonn\n").parent)


@pytest.mark.parametrize(
    ("language", "term", "text", "form"),
    [
        ("de", "Speicher", "Die SPEICHERRESSOURCEN", "verbatim"),
        ("de", "Zugriffskontrolle", "eine Datenzugriffskontrolle", "verbatim"),
        ("de", "Auftrag", "alle Aufträge", "inflected"),
        ("de", "erstellen", "Er wird erstellt.", "inflected"),
        ("de", "Typ", "die Datentypen", "verbatim"),
        ("de", "Art", "die Karte", None),
        ("ru", "ведомость учета", "в ведомости учёта", "inflected"),
        ("ru", "вид", "для вида", "verbatim"),
        ("ru", "вид", "это видео", None),
        ("ru", "ввод", "это вывод", None),
        ("cs", "pevný disk", "na pevném disku", "inflected"),
        ("uk", "таблиця", "у таблиці", "inflected"),
        ("en", "cat", "a category", None),
        ("en", "C++", "written in C", None),
        ("fr", "mot de passe", "les mots de passe", "inflected"),
        ("zh", "软件", "这个軟件很好", "verbatim"),
        ("zh", "软件", "软的零件", None),
        ("ko", "파일", "파일을 여세요", "verbatim"),
    ],
)
def test_a_term_is_found_in_its_forms(language, term, text, form):
    nbest = replace(api.NBest.from_lists([[text]]), context=[{"terms": {"x": term}}])
    assert TermCheck((), "en", language).usage(nbest) == [
        {
            FOUND: [term] * bool(form),
            INFLECTED: [term] * (form == "inflected"),
            MISSING: [term] * (not form),
        }
    ]


def test_an_entry_counts_where_the_source_has_its_phrase_and_no_longer_one():
    check = TermCheck({"space": "Space", "disk space": "Speicherplatz"}, "en", "de")
    source = ["Two Spaces", "Free disk space", "A workspace", "Disk space for a space"]
    usage = check.usage(api.NBest.from_lists([["x"]] * 4, source=source))
    wanted = [["Space"], ["Speicherplatz"], [], ["Speicherplatz", "Space"]]
    assert [own[MISSING] for own in usage] == wanted


def test_terms_are_a_feature(write):
    nbest = api.NBest.from_lists([["to born", "to Bonn"]])
    assert api.score(nbest, [f"terms:{write('t', 'Bonn')}"]).features["terms"].tolist() == [0, 1]
