import json
from pathlib import Path
from xml.etree import ElementTree

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.reading import read_listing, write_listing
from repass.errors import RepassError

XLIFF = """<?xml version='1.0' encoding='UTF-8'?>
<!-- kept -->
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
 <file original="app" source-language="en" target-language="de"><body>
  <trans-unit id="save" resname='a>b'>
   <source>Save <g id="1">now</g> &amp; quit</source>
   <target state="new"><g id="1">Jetzt</g> speichern &#38; beenden</target>
   <alt-trans><target>Sichern</target></alt-trans>
  </trans-unit>
  <group translate="no">
   <trans-unit id="brand"><source>Acme</source><target>Acme</target></trans-unit>
   <trans-unit id="html" translate="yes">
    <source><![CDATA[<em>Hi</em>]]> <ph id="1">&lt;br/&gt;</ph></source>
    <target/>
   </trans-unit>
  </group>
  <trans-unit id="open">
   <source>Open</source>
   <note>a verb</note>
  </trans-unit>
 </body></file>
</xliff>
"""
XLIFF2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">
<file id="f1"><unit id="u">
<segment><source>One <pc id="1">bold</pc>.</source>
<target>Eins <pc id="1">fett</pc>.</target></segment>
<ignorable><source> </source></ignorable>
<segment><source>Two<ph id="2"/></source><target>Zwei<ph id="2"/></target></segment>
</unit></file>
<file id="f2"><unit id="u">
<segment><source>Three</source><target>Drei</target></segment></unit></file>
</xliff>"""
TMX = """<?xml version="1.0"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en"/><body>
<tu><tuv xml:lang="de-DE"><seg>Ja</seg></tuv><tuv xml:lang="EN-US"><seg>Yes</seg></tuv></tu>
<tu><tuv xml:lang="EN-US"><seg>No</seg></tuv></tu>
</body></tmx>
"""
PO = r"""# A comment
msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"

#: app.py:3
#, fuzzy, c-format
msgid "Save \"%s\""
msgstr "\"%s\" "
  "speichern"

msgctxt "menu"
msgid "Open"
msgstr ""

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d Dateien\nf\303\274r dich"

#~ msgid "Old"
#~ msgstr "Alt"
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def units(file, format=None):
    nbest = read_listing(file, format).nbest
    return list(zip(nbest.ids, nbest.source, nbest.texts, strict=True))


def filled(file, texts, format):
    nbest = NBest(list(texts), list(range(len(texts) + 1)), list(texts.values()))
    write_listing(Listing(nbest), "copy", format, file)
    return Path("copy").read_bytes()


def test_xliff_gives_its_units_with_their_tags():
    assert units(saved("a.xlf", XLIFF)) == [
        ("save", 'Save <g id="1">now</g> & quit', '<g id="1">Jetzt</g> speichern & beenden'),
        ("html", '<em>Hi</em> <ph id="1">&lt;br/&gt;</ph>', ""),
        ("open", "Open", ""),
    ]
    assert read_listing("a.xlf").absent == ["html", "open"]
    assert units(saved("b.xlf", XLIFF2)) == [
        ("f1/u/1", 'One <pc id="1">bold</pc>.', 'Eins <pc id="1">fett</pc>.'),
        ("f1/u/2", 'Two<ph id="2"/>', 'Zwei<ph id="2"/>'),
        ("f2/u", "Three", "Drei"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_the_translations_change(encoding, end):
    texts = {
        "save": 'Speichere <g id="1">jetzt</g> & <geh>',
        "html": '<em>Hallo</em> <ph id="1">&lt;br/&gt;</ph>',
        "open": "Öffnen",
    }
    changes = {
        '<g id="1">Jetzt</g> speichern &#38; beenden': (
            'Speichere <g id="1">jetzt</g> &amp; &lt;geh&gt;'
        ),
        "<target/>": '<target>&lt;em&gt;Hallo&lt;/em&gt; <ph id="1">&lt;br/&gt;</ph></target>',
        "Open</source>": "Open</source>\n   <target>Öffnen</target>",
    }
    expected = XLIFF
    for old, new in changes.items():
        expected = expected.replace(old, new)
    file = saved("a.xlf", XLIFF.replace("\n", end), encoding)
    assert filled(file, texts, "xliff") == expected.replace("\n", end).encode(encoding)


@pytest.mark.parametrize(("name", "text"), [("a.xlf", XLIFF), ("a.tmx", TMX), ("a.po", PO)])
def test_a_file_that_keeps_its_translations_keeps_its_bytes(repass, name, text):
    repass("rerank", saved(name, text), "-o", f"copy-{name}")
    assert Path(f"copy-{name}").read_bytes() == text.encode()


def test_a_text_with_broken_tags_is_not_written(caplog):
    assert filled(saved("a.xlf", XLIFF), {"save": '<g id="1">x'}, "xliff") == XLIFF.encode()
    assert "save is not valid XML" in caplog.text


def test_the_declared_encoding_of_an_ascii_file_holds():
    latin = XLIFF.replace("UTF-8", "ISO-8859-1")
    root = ElementTree.fromstring(filled(saved("a.xlf", latin), {"open": "Ö €"}, "xliff"))
    assert [each.text for each in root.iterfind(".//{*}target")][-1] == "Ö €"
    with pytest.raises(RepassError, match="ISO-8859-1, has no '€'"):
        filled(saved("a.po", PO.replace("UTF-8", "ISO-8859-1")), {"menu|Open": "€"}, "po")


def test_tmx_pairs_its_languages_and_gains_a_missing_one():
    assert units(saved("a.tmx", TMX)) == [("0", "Yes", "Ja"), ("1", "No", "")]
    new = '<seg>No</seg></tuv><tuv xml:lang="de-DE"><seg>Nein</seg></tuv>'
    assert filled("a.tmx", {"1": "Nein"}, "tmx").decode() == TMX.replace("<seg>No</seg></tuv>", new)
    saved("b.tmx", TMX.replace("</tu>", '<tuv xml:lang="fr"><seg>Oui</seg></tuv></tu>', 1))
    with pytest.raises(RepassError, match=r"\(de-de, fr\) is the target"):
        units("b.tmx")
    assert units("b.tmx", "tmx,target=fr")[0] == ("0", "Yes", "Oui")


def test_po_gives_contexts_and_plural_forms():
    assert units(saved("a.po", PO)) == [
        ('Save \\"%s\\"', 'Save "%s"', '"%s" speichern'),
        ("menu|Open", "Open", ""),
        ("%d file[0]", "%d file", "%d Datei"),
        ("%d file[1]", "%d files", "%d Dateien\nfür dich"),
    ]


TEXTS = st.text(st.sampled_from('ab ü中"\\\n\t<>&;#]'), min_size=1, max_size=12)


@given(TEXTS)
def test_other_parsers_read_what_was_written(text):
    entry = polib.pofile(filled(saved("a.po", PO), {"menu|Open": text}, "po").decode())[1]
    assert entry.msgstr == text == units("copy", "po")[1][2]
    root = ElementTree.fromstring(filled(saved("a.xlf", XLIFF), {"open": text}, "xliff"))
    assert [*root.iterfind(".//{*}target")][-1].text == text == units("copy")[2][2]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.po", PO.replace('"Open"', '"Open'), "a.po:13: expected msgid and"),
        ("a.po", PO[: PO.index("msgstr[0]")], r"a.po:17: expected msgstr\[N\]"),
        ("a.po", 'msgid "a"\nmsgstr ""\n', "no unit has a translation"),
        ("a.xlf", XLIFF[:400], "not valid XML"),
        (
            "a.tmx",
            TMX.replace('SYSTEM "tmx14.dtd"', '[<!ENTITY e SYSTEM "secret">]'),
            "'e' are not",
        ),
        ("a.tmx", TMX.replace("Ja", "&e;"), "a.tmx:4: entities such as 'e'"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(name, text, message):
    with pytest.raises(RepassError, match=message):
        read_listing(saved(name, text))


def test_plain_lines_fill_a_template(repass):
    saved("all.pot", 'msgid "Yes"\nmsgstr ""\n\nmsgid "No"\nmsgstr ""\n')
    repass("convert", saved("de", "Ja\nNein\n"), "-o", "de.po", "--to", "po,into=all.pot")
    assert Path("de.po").read_text() == 'msgid "Yes"\nmsgstr "Ja"\n\nmsgid "No"\nmsgstr "Nein"\n'
    assert "--to po,into=FILE" in repass("convert", "de", "-o", "x.po", status=2).err
    short = ("convert", saved("one", "Ja\n"), "-o", "x.po", "--to", "po,into=all.pot")
    assert "2 units, and the list 1" in repass(*short, status=2).err


def test_a_combination_and_its_bundle_fill_the_first_file(repass):
    good = PO.replace('msgid "Open"\nmsgstr ""', 'msgid "Open"\nmsgstr "Öffnen"')
    saved("z.po", PO.replace('%d Datei"', '%d Akte"').replace("A comment", "The first"))
    files = ["z.po", saved("a.po", good), saved("b.po", good)]
    repass("combine", "--test", *files, "--work", "out")
    assert Path("out/output/test.po").read_text() == good.replace("A comment", "The first")
    assert json.loads(Path("out/results.json").read_text())["sets"]["test"]["segments"] == 4
    repass("export", "out", "-o", "bundle")
    repass("apply", "bundle", *files, "-o", "new.po")
    assert Path("new.po").read_text() == Path("out/output/test.po").read_text()
