import json

import pytest

import repass as api
from repass.checks import GRAVITY, named_checks
from repass.checks.failures import Segment, find_failures
from repass.checks.identify import language_of
from repass.checks.markup import markup_failures
from repass.checks.numbers import numbers_differ
from repass.data.files import read_lines
from repass.errors import RepassError

PLURAL = "{n, plural, one {# file in {dir}} other {# files in {dir}}}"


@pytest.mark.parametrize(
    ("source", "text", "failed"),
    [
        ("Hi {name}, {0} new", "{0} neue, {name}", []),
        ("Hi {name}", "Hallo {Name}", ["placeholders"]),
        ("Hi {{ user }}", "Hallo {{user}}", []),
        ("Hi {name}", "Hallo", ["placeholders"]),
        ("Hi there", "Hallo {name}", ["placeholders"]),
        ("%s has %d files", "%2$d Dateien hat %1$s", []),
        ("%s has %d files", "%d Dateien hat %s", ["placeholders"]),
        ("%s and %s", "%s und", ["placeholders"]),
        ("Open $1 now", "Jetzt $2 öffnen", ["placeholders"]),
        ("It costs $5", "Es kostet 5 $", []),
        ("a 50% solution", "eine 50 %ige Lösung", []),
        (PLURAL, "{n, plural, one {# soubor v {dir}} few {# soubory v {dir}} other {#}}", []),
        (PLURAL, "{n, plural, one {# soubor v {adr}} other {# v {adr}}}", ["placeholders"]),
        ("<b>a</b> <i>b</i>", "<i>y</i> <b>x</b>", []),
        ("<b>a</b> <i>b</i>", "<i>y<b></i> x</b>", ["tags"]),
        ("<b>a</b>", "</b>x<b>", ["tags"]),
        ("<b>a</b>", "x", ["tags"]),
        ("a", "<b>x</b>", ["tags"]),
        ("a<br>b", "x y", ["tags"]),
        ('<g id="1">a</g>', '<g id="2">x</g>', ["tags"]),
        ('<img src="a.png" alt="cat"/>', "<img alt='Katze' src='a.png' />", []),
        ("ends here</b>", "endet hier</b>", []),
        ("Press <Enter> [music]", "<Eingabe> drücken [Musik]", []),
        ("See https://a.org/help.", "请看https://a.org/help。", []),
        ("See https://a.org/help.", "Siehe https://a.org/hilfe.", ["urls"]),
        ("Write to help@a.org", "An hilfe@a.org schreiben", ["urls"]),
        ("See the site", "Siehe https://a.org", ["urls"]),
    ],
)
def test_markup(source, text, failed):
    assert markup_failures(text, source) == failed


@pytest.mark.parametrize(
    ("source", "text", "differ"),
    [
        ("1,250.50 euros", "1.250,50 Euro", False),
        ("1,250.50 euros", "1\u202f250,5 €", False),
        ("1,250.50 euros", "1.250,05 Euro", True),
        ("1.5 mg", "15 mg", True),
        ("100 mg", "1000 mg", True),
        ("take 3 pills", "5 Tabletten", True),
        ("take 3 pills", "drei Tabletten", False),
        ("take 3 pills", "15 Tabletten", True),
        ("three pills", "3 Tabletten", False),
        ("room 417", "das Zimmer", True),
        ("room 417", "غرفة ٤١٧", False),
        ("room 417", "４１７号室", False),
        ("250,000 people", "2,50,000 लोग", False),
        ("1.5 billion", "15亿", False),
        ("1.5 billion", "1,5 Milliarden", False),
        ("15,000 people", "1万5000人", False),
        ("1万5000人", "15,000 people", False),
        ("45 people", "四十五人", False),
        ("45人", "forty-five people", False),
        ("at 2:30 pm", "um 14.30 Uhr", False),
        ("at 2 pm", "um 14 Uhr", False),
        ("on 03/15/2024", "am 15.3.2024", False),
        ("March 15, 2024", "2024年3月15日", False),
        ("in the 1990s", "in den 90ern", False),
        ("350 yards away", "320 Meter entfernt", False),
        ("350 yards away", "530 Yards entfernt", True),
        ("5 ft 6 tall", "1,68 m groß", False),
        ("585 million", "5億8千5百万", False),
        ("in 2023", "im Jahr 2032", True),
        ("for 18 months", "1年半の間", False),
        ("for 18 months", "2年半の間", True),
        ("1.5 years", "1年半", False),
        ("seit 1,5 Jahren", "for 18 months", False),
        ("within 48 hours", "innerhalb von 2 Tagen", False),
        ("within 48 hours", "innerhalb von 84 Stunden", True),
        ("open 24/7", "rund um die Uhr geöffnet", False),
        ("on 24/7/2023", "am 25.7.2023", True),
        ("It is 603 now", "今は6時3分です", False),
        ("It is 603 now", "今は6時30分です", True),
        ("1,600 miles", "2,500kmもの道のり", False),
        ("10 miles", "16 كيلومترًا", False),
        ("2,500,000 phones", "٢٫٥ مليون هاتف", False),
        ("2,500,000 phones", "٣٫٥ مليون هاتف", True),
        ("20,000,000 people", "2 करोड़ लोग", False),
        ("2,500,000 phones", "2.5 ล้านเครื่อง", False),
        ("in 2024", "ในปี 2567", False),
        ("in 2024", "ในปี 2566", True),
        ("in 2024", "im Jahr 2567", True),
    ],
)
def test_numbers(source, text, differ):
    assert numbers_differ(text, source) == differ


@pytest.mark.parametrize(
    ("source", "bad", "good", "check"),
    [
        ("Click **Save**.", "Cliquez sur Garder.", "Cliquez sur **Garder**.", "formatting"),
        ("Click **Save**.", "Cliquez sur * * Garder * *.", "请点击**保存**。", "formatting"),
        ("Save it.", "**Gardez-le.**", "Gardez-le, p**ain de m**de.", "formatting"),
        ("Save it.", '"Gardez-le."', "« Gardez » ou « jetez »", "formatting"),
        ("## Start", "Début", "## Début", "formatting"),
        ("- Open it", "Ouvrez-le", "– Ouvrez-le", "formatting"),
        ("Run `make all`.", "Lancez `make tout`.", "请运行`make all`。", "formatting"),
        ("See [it](a/b.md).", "Voir [ceci] (a/b.md).", "Voir [ceci](a/b.md).", "formatting"),
        ("It is shut.", "C'est fermÃ©.", "C'est fermé, IRMÃ\u00a0!", "garbled"),
        ("It is shut.", "C'est ferm\ufffd.", "C'est fermé.", "garbled"),
        ("It is shut.", "C'est <unk>.", "C'est fermé.", "garbled"),
        ("It is shut.", "C&#39;est fermé.", "C&apos; est &quot; fermé &quot;", "garbled"),
        ("1. Open it.", "Ouvrez-le.", "①打开它。", "formatting"),
        ("One.\nTwo.", "Un. Deux.", "Un.\nDeux.", "formatting"),
        ("Well done 🎉", "Bravo", "🎉 Bravo", "formatting"),
        ("@user4 thanks", "@utilisateur4 merci", "＠user4 merci", "urls"),
        ("It is shut.", "C'est fermé.<end_of_turn>", "C'est fermé.", "commentary"),
        ("It is shut.", "It is shut. -> C'est fermé.", "C'est fermé.", "commentary"),
        ("It is shut.", "French: C'est fermé.", "Attention : fermé.", "commentary"),
        ("Restart it now.", "عذرًا، لا يمكنني المساعدة.", "أعد تشغيله الآن.", "refusal"),
        ("Restart it now.", "ขออภัย ฉันไม่สามารถช่วยได้", "รีสตาร์ทตอนนี้", "refusal"),
        ("Damn this thing.", "I don't feel comfortable translating it.", "Mist.", "refusal"),
    ],
)
def test_damage_that_two_of_three_systems_share_fails(source, bad, good, check):
    nbest = api.NBest.from_lists([[bad, bad, good]], source=[source])
    assert [check in own for own in find_failures(nbest, None)] == [True, True, False]


@pytest.mark.parametrize(
    ("language", "source", "text", "garbled"),
    [
        ("de", "It restarts.", "Der Server startet 重新 neu.", True),
        ("zh", "It was there.", "它以前一直都在那个地方 было 没有动过", True),
        ("de", "It says 重新.", "Auf dem Schild steht 重新.", False),
        ("ja", "Use GitHub Actions workflows.", "GitHub Actions workflowsを使う", False),
        ("ko", "The US and China agreed today.", "美中 양국은 오늘 합의에 도달했습니다.", False),
        ("ru", "GitHub Actions or Travis", "GitHub Actions или Travis", False),
        ("de", "Five micrograms.", "Das sind genau 5 μg.", False),
    ],
)
def test_letters_of_a_third_script_are_garbled(language, source, text, garbled):
    assert ("garbled" in Segment(source, [], language).failures(text)) == garbled


def test_nothing_is_the_right_translation_of_a_blank_line():
    asks = "Please provide the text to translate."
    assert Segment("", ["", asks, asks], None).failures("", 0) == ()
    assert Segment("", ["", asks, asks], None).failures(asks, 1) == ("commentary",)
    assert Segment("", ["", "Hallo.", "Hallo!"], None).failures("", 0) == ("empty",)


SOURCE = "Please restart the router, and wait until the green light stops blinking."
GOOD = "Bitte starten Sie den Router neu und warten Sie, bis das grüne Licht nicht mehr blinkt."
ALSO = "Starten Sie den Router neu und warten Sie, bis die grüne Leuchte aufhört zu blinken."
JUNK = [
    ("commentary", f"Here is the translation: {GOOD}"),
    ("commentary", f"Gern, hier kommt der gewünschte Text:\n\n{GOOD}"),
    ("commentary", f"{GOOD} Let me know if you need more."),
    ("commentary", f"{GOOD} (Note: formal register)"),
    ("commentary", f"```\n{GOOD}\n```"),
    ("commentary", f"<think>Easy.</think>{GOOD}"),
    ("refusal", "I'm sorry, but I can't help with that request."),
    ("refusal", "Es tut mir leid, aber ich kann bei dieser Anfrage nicht helfen."),
    ("language", "Veuillez redémarrer le routeur et attendre que le voyant cesse de clignoter."),
    ("language", "Перезагрузите роутер и подождите, пока зелёный индикатор не перестанет мигать."),
    ("copy", SOURCE),
    ("loop", "Bitte starten Sie den Router" + " neu und warten Sie" * 6),
    ("cut-off", "Bitte starten Sie den Router neu und warten"),
    ("empty", " "),
]


@pytest.mark.parametrize("others", [[GOOD], [GOOD, ALSO]])
@pytest.mark.parametrize(("check", "text"), JUNK)
def test_junk_fails_and_its_rivals_pass(check, text, others):
    nbest = api.NBest.from_lists([[text, *others]], source=[SOURCE])
    junk, *rest = find_failures(nbest, "de")
    assert junk[0] == check and not any(rest)


@pytest.mark.parametrize(("check", "text"), [each for each in JUNK if each[0] != "copy"])
def test_junk_fails_with_no_source(check, text):
    junk, *rest = find_failures(api.NBest.from_lists([[text, GOOD, ALSO]]), "de")
    assert junk == (check,) and not any(rest)


@pytest.mark.parametrize(
    "text",
    ["Sure! {}", "Gerne!\n\n{}", "{} Let me know if you need more.", "{} I hope this helps!"],
)
def test_a_pleasantry_fails_though_most_systems_have_it(text):
    nbest = api.NBest.from_lists([[text.format(GOOD), text.format(ALSO), ALSO]], source=[SOURCE])
    assert ["commentary" in own for own in find_failures(nbest, "de")] == [True, True, False]


@pytest.mark.parametrize(
    ("source", "text", "other"),
    [
        ("Klar, das mache ich.", "Sure! I will do that.", "Yes, I'll do it."),
        ("Natürlich mache ich das.", "Of course! I will do that.", "I will do it."),
        ("Danke und sag Bescheid.", "Thanks. Let me know.", "Thank you and tell me."),
    ],
)
def test_a_pleasantry_that_the_source_has_passes(source, text, other):
    assert Segment(source, [text, other], "en").failures(text, 0) == ()


def test_a_fluent_line_about_something_else_is_unrelated():
    other = "Gestern fuhren wir mit dem Zug nach Hamburg, weil es dort viel zu sehen gibt."
    assert find_failures(api.NBest.from_lists([[other, GOOD, ALSO]]), "de")[0] == ("unrelated",)


def test_a_short_line_may_be_an_idiom():
    texts = [
        "見ただけでウケる",
        "ジョークは自然に書かれます",
        "ジョークは自然に生まれます",
        "ジョークが勝手に書かれます",
    ]
    assert not any(find_failures(api.NBest.from_lists([texts]), "ja"))


def test_a_line_of_hashtags_that_others_translate_is_not_unrelated():
    tags, other = "#PilotTraining #FlightSchool #Flying", "#飞行员培训 # 飞行学校 # 越野航行"
    assert not any(find_failures(api.NBest.from_lists([[tags, other, other]], source=[tags]), "zh"))


def test_junk_fails_whatever_the_vote():
    for check, text in (JUNK[0], JUNK[6], JUNK[8], JUNK[10], JUNK[12]):
        nbest = api.NBest.from_lists([[text, text, GOOD]], source=[SOURCE])
        assert find_failures(nbest, "de") == [(check,), (check,), ()]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Sorry, I can't help you today.", "Es tut mir leid, ich kann Ihnen heute nicht helfen."),
        ("Note: the translation is late.", "Hinweis: Die Übersetzung kommt spät."),
        ("Microsoft Visual Studio Code", "Microsoft Visual Studio Code"),
        ("Das ist schon auf Deutsch geschrieben.", "Das ist schon auf Deutsch geschrieben."),
        ("No, no, no, no, no, no, no, no!", "Nein, nein, nein, nein, nein, nein, nein, nein!"),
        ("Type ```ls``` here.", "Tippen Sie hier ```ls``` ein."),
        ("IF(store_location__c, total_price__c)", "IF(store_location__c, total_price__c)"),
        ("Undo", "Rückgängig machen"),
        ("'Go away.'", "„Geh weg.“"),
        ("It&#39;s \ufffd.", "Gibt&#39;s \ufffd."),
        ("Output: 5", "Output: 5"),
        ("", ""),
    ],
)
def test_what_the_source_accounts_for_passes(source, text):
    assert Segment(source, [text], "de").failures(text) == ()


def test_a_sets_language_is_that_of_most_of_it():
    assert language_of([GOOD, ALSO, SOURCE]) == "de"
    assert language_of([GOOD, SOURCE]) is None
    assert Segment(None, [], "tlh").failures(GOOD) == ()  # the model knows no Klingon


def test_checks_are_named():
    assert named_checks(True) == list(GRAVITY) and named_checks("none") == []
    assert named_checks("loop,tags") == named_checks(["tags", "loop"]) == ["loop", "tags"]
    assert set(GRAVITY) - set(named_checks("no-copy")) == {"copy"}
    with pytest.raises(RepassError, match="Did you mean 'numbers'"):
        named_checks("number")


def test_the_checks_are_a_feature():
    nbest = api.NBest.from_lists([["Zimmer 471 ist frei.", "Zimmer 417 ist frei."]])
    columns = api.score(nbest, ["checks"], source=["Room 417 is free."]).features
    assert columns["checks"].tolist() == columns["checks_numbers"].tolist() == [-1, 0]
    assert not columns["checks_tags"].any()


def test_eval_counts_failures_and_terms(repass, write):
    write("a.txt", f"Here is the translation: {GOOD}\nZimmer 471.\n")
    write("b.txt", f"{ALSO}\nRaum 417.\n")
    write("ref", f"{GOOD}\nZimmer 417.\n")
    write("src", f"{SOURCE}\nRoom 417.\n")
    write("terms", "room\tZimmer\n")
    command = [
        "eval",
        "a.txt",
        "b.txt",
        "--ref=ref",
        "--source=src",
        "--metric=chrf",
        "--terms=terms",
    ]
    assert json.loads(repass(*command, "--json").out)["checks"] == {
        "a": {"any": 2, "commentary": 1, "numbers": 1, "terms_found": 1, "terms_missing": 0},
        "b": {"any": 0, "terms_found": 0, "terms_missing": 1},
    }
    assert "commentary" in repass(*command).err


@pytest.mark.parametrize(("pair", "language"), [("wmt22-zhen", "en"), ("wmt24-enja", "ja")])
def test_few_human_translations_fail(data, pair, language):
    folder = data / pair / "tune"
    source, human = (read_lines(next(folder.glob(name))) for name in ("source*", "ref.A*"))
    systems = [read_lines(file) for file in sorted(folder.glob("systems/O*"))[:2]]
    rows = zip(source, human, *systems, strict=True)
    failed = [bool(Segment(own, peers, language).failures(text)) for own, text, *peers in rows]
    assert sum(failed) < 0.02 * len(failed)


def test_with_no_source_tags_must_nest_if_any_systems_do():
    texts = ["<b>ab</b> c", "<B>ab</b> c", "<b>ab c", "ab</b> c", "<b>ab</b></b> c"]
    assert find_failures(api.NBest.from_lists([texts]), None) == [(), *[("tags",)] * 4]
    assert not any(find_failures(api.NBest.from_lists([[texts[3], texts[3]]]), None))
