"""The default for translations, and checks and terms with every method."""

import json
from pathlib import Path

import pytest

import repass as api

METHODS = ["select", "network", "memt"]
SOURCE = ["The parcel arrives on Monday.", "How do I kill a running process?", "Go to room 417."]
A = ["Das Paket kommt am Montag an.", "Wie beende ich einen laufenden Prozess?", "Geh in Raum 417."]
B = [
    "Die Sendung trifft am Montag ein.",
    "Wie kann ich einen laufenden Prozess abbrechen?",
    "Geh in Zimmer 471.",
]
CHAT = [f"Here is the translation: {A[0]}", "I'm sorry, but I can't help with that request.", B[2]]
MENDABLE = {
    "a": ["The minister said on Monday that prices would rising again."],
    "b": ["The minister said in Monday that prices would rise again."],
    "c": ["Minister said on Monday that prices would rise again."],
}


@pytest.fixture
def combine(repass, write):
    def run(systems, *flags, source=SOURCE, status=0):
        files = [write(f"{name}.txt", "\n".join(own) + "\n").name for name, own in systems.items()]
        flags += ("--source", write("src", "\n".join(source) + "\n").name) if source else ()
        run.err = repass("combine", "--test", *files, *flags, "--work", "out", status=status).err
        lines = [] if status else Path("out/output/test.jsonl").read_text().splitlines()
        return [json.loads(line)["hyps"][0] for line in lines]

    return run


def texts(rows):
    return [row["text"] for row in rows]


def test_a_translation_is_a_systems_own_unless_a_method_is_named(combine):
    (own,) = combine(MENDABLE, source=None)
    assert [own["text"]] == MENDABLE[own["system"]] and "new" not in own
    assert combine.err.count("is not quality") == 1
    for method in METHODS[1:]:
        (new,) = combine(MENDABLE, "--method", method, source=None)
        assert new["text"] == "The minister said on Monday that prices would rise again."
        assert new["new"] is True
        results = json.loads(Path("out/results.json").read_text())
        assert results["analysis"]["sets"]["test"]["flags"] == {"new": 1}


def test_a_dev_set_that_favours_new_sentences_does_not_change_that():
    dev = {name: own * 12 for name, own in MENDABLE.items()}
    truth = ["The minister said on Monday that prices would rise again."] * 12
    assert api.combine_systems(MENDABLE, dev=dev, dev_references=truth) in MENDABLE.values()


@pytest.mark.parametrize("method", METHODS)
def test_a_failure_loses_whatever_the_vote(combine, method):
    rows = combine({"a": A, "chat": CHAT, "bot": CHAT}, "--method", method, "--weights", "chat=9")
    assert texts(rows) == A
    assert rows[2]["rejected"] == {"bot": ["numbers"], "chat": ["numbers"]}


def test_punctuated_transcripts_that_are_voted_on_get_no_checks_of_translations(combine, write):
    heard = ["We sold the plant.", "", "Margaret Okonko runs our office."]
    systems = {"a": heard, "b": heard, "c": [heard[0], "Thanks for watching!", heard[2]]}
    names = write("names", "Marguerite Okonkwo\n")
    rows = combine(systems, "--method", "network", "--terms", names, source=None)
    assert texts(rows) == [*heard[:2], "Marguerite Okonkwo runs our office."]


def test_translations_that_are_voted_on_keep_their_checks_with_no_source(combine):
    one, other = "Das Paket kommt am Montag an.", "Am Montag kommt das Paket an."
    systems = {"a": [one, A[1]], "b": [other, ""], "c": [one, ""]}
    assert texts(combine(systems, "--method", "network", source=None))[1] == A[1]


def test_failures_tell_two_systems_apart(combine):
    assert texts(combine({"a": A, "chat": [CHAT[0], B[1], A[2]]})) == A
    assert texts(combine({"a": [CHAT[0], *A[1:]], "b": [*B[:2], A[2]]}))[1] == B[1]
    combine({"a": A, "chat": CHAT}, "--checks", "none", status=2)
    assert "nothing tells" in combine.err


def test_a_check_can_be_left_out(combine):
    assert combine({"a": A, "b": B, "chat": CHAT}, "--checks", "no-numbers")[2]["text"] == B[2]


@pytest.mark.parametrize("method", METHODS)
def test_where_all_fail_the_least_bad_is_kept_and_flagged(combine, method):
    rows = combine({"b": B, "chat": [*A[:2], CHAT[1]], "c": [*A[:2], ""]}, "--method", method)
    assert (rows[2]["text"], rows[2]["failed"]) == (B[2], ["numbers"])
    assert "No hypothesis passes the checks in 1 of the segments of 'test' (line 3)" in combine.err


SHORTEST = """
[sets]
test = { systems = "?.txt", source = "src" }
[[passes]]
use = "%s"
nbest = 50
checks = %s
[[passes]]
use = "rescore"
features = ["size=length"]
weights = { size = -1 }
"""


@pytest.mark.parametrize("method", ['memt"\nswitch = "anywhere', "network"])
def test_a_later_pass_cannot_choose_a_new_sentence_that_fails(repass, write, method):
    write("src", "1.5 million guests came to the town.\n")
    write("a.txt", "1.500.000 Gäste kamen in die Stadt.\n")
    write("b.txt", "Gäste kamen in die Stadt, 1,5 Millionen.\n")
    write("c.txt", "Es kamen 1,5 Millionen Gäste in die Stadt.\n")
    for checks in ("false", "true"):
        repass("run", write("p.toml", SHORTEST % (method, checks)), "--work", checks)
        assert ("5" in Path(checks, "output/test.txt").read_text()) == (checks == "true")


def test_transcripts_are_not_checked():
    systems = {"a": ["uh huh"], "b": [""], "c": ["uh huh"], "d": [""], "e": [""]}
    assert api.combine_systems(systems) == [""]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "Sendung\n"),
        ("t.txt", "parcel\tSendung\nhouse\tProzess abbrechen\n"),
        ("t.csv", "en,de\nparcels,Sendungen\n"),
        ("t.jsonl", '{"parcel": "Sendung"}\n[]\n[]\n'),
    ],
)
def test_a_term_wins_whatever_the_vote(combine, write, method, name, content):
    write(name, content)
    rows = combine({"a": A, "b": B, "c": A}, "--terms", name, "--method", method)
    assert texts(rows) == [B[0], *A[1:]] and rows[0]["terms_found"]


def test_a_check_outranks_a_term_and_the_missing_term_is_flagged(combine, write):
    rows = combine({"a": A, "b": B, "c": A}, "--terms", write("t", "room\tZimmer\n"))
    assert (rows[2]["text"], rows[2]["terms_missing"]) == (A[2], ["Zimmer"])


def test_a_bundle_keeps_the_checks_and_the_glossary(combine, repass, write):
    rows = combine({"a": A, "b": B, "c": CHAT}, "--terms", write("t", "parcel\tSendung\n"))
    Path("t").unlink()
    repass("export", "out", "-o", "bundle")
    command = ["apply", "bundle", "a.txt", "b.txt", "c.txt", "--source", "src"]
    assert repass(*command).out.splitlines() == texts(rows) and rows[0]["text"] == B[0]
    bundle = api.load("bundle")
    for line, text in ((A[1], "beenden"), (B[1], "abbrechen")):
        write("own.jsonl", f'[]\n{{"kill": "{text}"}}\n[]\n')
        assert repass(*command, "--terms", "own.jsonl").out.splitlines()[1] == line
        segment = {"hyps": {"a": A[1], "b": B[1], "c": CHAT[1]}, "terms": {"kill": text}}
        assert bundle.batch([segment | {"source": SOURCE[1]}]) == [line]


def test_python_takes_terms_in_each_shape():
    systems = {"a": A, "b": B, "c": A}
    for terms in (["Sendung"], {"parcel": "Sendung"}, [{"parcel": "Sendung"}, [], None]):
        assert api.combine_systems(systems, source=SOURCE, terms=terms) == [B[0], *A[1:]]


def test_weights_keep_the_checks_that_they_were_made_with(combine):
    systems = {"a": A, "b": B, "c": B}
    combine(systems, "--weights", "agreement=1")
    stored = json.loads(Path("out/weights/1.json").read_text())
    Path("now.json").write_text(json.dumps(stored))
    assert combine(systems, "--weights", "now.json")[2]["text"] == A[2]
    Path("old.json").write_text(json.dumps(stored).replace('"checks"', '"unknown"'))
    assert combine(systems, "--weights", "old.json")[2]["text"] == B[2]


def test_a_language_model_that_the_default_would_ignore_is_refused(combine, repass, write):
    repass("train", "ngram", "--text", write("text", "\n".join(A + B)), "-o", "lm.model")
    combine(MENDABLE, "--lm", "lm.model", source=None, status=2)
    assert "--method memt" in combine.err


@pytest.mark.parametrize("content", ["", "Sendung\tparcel\n", "parcel;Sendung\n"])
def test_terms_that_never_apply_get_a_warning(combine, write, content):
    combine({"a": A, "b": B, "c": A}, "--terms", write("t", content))
    assert "None of the terms occurs" in combine.err
