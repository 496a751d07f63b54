"""`correct-terms`: what it mends, and above all what it leaves alone."""

from importlib.util import find_spec

import pytest

import repass
from repass.correctors.terms import corrector
from repass.correctors.terms.english import EnglishSpelling
from repass.correctors.terms.term_list import TermList
from repass.data.language import Language
from repass.data.nbest import NBest

NAMES = ["Zentrova", "Marguerite Okonkwo", "FlexiCore"]
ORDINARY = ["Will", "Mark", "Apple", "Rose", "Bill Gates", "Claude", "Slack", "Teams", "Reed"]
ORDINARY += ["Lyft", "Notion", "Dawn", "Grant", "Stripe", "Joc", "Carey", "Rust", "Go", "IT", "US"]

by_sound = pytest.mark.skipif(not find_spec("pocketsphinx"), reason="needs pocketsphinx")


def corrected(text, terms=NAMES, **options):
    return repass.correct([text], terms=terms, **options)[0]


@by_sound
def test_a_term_in_another_hypothesis_and_one_in_none():
    lists = [
        ["we launched zen trova in may", "we launched zentrova in may"],
        ["please ask margaret o conquo", "please ask margaret okonko"],
    ]
    wanted = ["we launched zentrova in may", "please ask marguerite okonkwo"]
    assert repass.correct(lists, terms=NAMES) == wanted


@by_sound
@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("We launched Zen Trova in May.", "We launched Zentrova in May."),
        ("We launched Centrova in May.", "We launched Zentrova in May."),
        ("WE LAUNCHED ZEN TROVA IN MAY", "WE LAUNCHED ZENTROVA IN MAY"),
        ("Is it the flexi core  board?", "Is it the FlexiCore  board?"),
        ("Is it the flexicore board?", "Is it the FlexiCore board?"),
        ('She said, "Zen Trova," and left.', 'She said, "Zentrova," and left.'),
        ("Our maker (Zentrava) is late.", "Our maker (Zentrova) is late."),
        ("It is a Zentrava-based tool.", "It is a Zentrova-based tool."),
        ("We like <i>Zen Trova</i> now.", "We like <i>Zentrova</i> now."),
        ("That is Zen Trova's plan.", "That is Zentrova's plan."),
        ("That is Margaret Okonko’s plan.", "That is Marguerite Okonkwo’s plan."),
        ("We sold two Flexy Cores today.", "We sold two FlexiCores today."),
        ("Thank you, Ms. Okonko, for that.", "Thank you, Ms. Okonkwo, for that."),
        ("Zen Trova, Zen Trova, Zen Trova!", "Zentrova, Zentrova, Zentrova!"),
        ("MARGARET OKONKO: Thanks, all.", "MARGUERITE OKONKWO: Thanks, all."),
        ("It is the sign: NO ZENTRAVA HERE.", "It is the sign: NO ZENTROVA HERE."),
        ("We know Zentrava is the best.", "We know Zentrova is the best."),
        ("Send it to a Zentrava office.", "Send it to a Zentrova office."),
    ],
)
def test_a_name_is_mended_and_what_is_around_it_stays(text, wanted):
    assert corrected(text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "Zentrova's plan is for two FlexiCores.",
        "The central bank has a flexible core rate.",
        "Margaret Thatcher ordered a margarita.",
        "See https://zentrava.example/flexycore or write to zentrava@example.org now.",
        "Hello {zentrava}, you are in.",
        "The file zentrova.txt is in /opt/zentrova/bin, as zentrova_id.",
        "Was it Zen? Trova was not there.",
        "",
    ],
)
def test_what_only_resembles_a_name_stays(text):
    assert corrected(text) == text


PLAIN = [
    "Well, I will read it in March, and mark the rows that are done.",
    "We have ample time to move it to the cloud, so take the lift down.",
    "The team seems to lack a notion of what the nation needs.",
    "They carry the bill to the gates, just as a joke, and go to us for it.",
    "I grant that the strip is red, but the rest of the apples are grand.",
]


@by_sound
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_ordinary_words_do_not_become_the_terms_that_they_sound_like(case):
    lines = [*map(case, PLAIN)]
    assert repass.correct(lines, terms=ORDINARY) == lines
    assert [corrected(line, ORDINARY) for line in lines] == lines


@by_sound
@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("We ask Katherine and Catherine now.", ["Katherine", "Catherine"]),
        ("We tested the Zentrova 300 today.", ["Zentrova 500"]),
        ("We tested the Zentrova three today.", ["Zentrova 5"]),
        ("So Dominic mentioned it, and Scott handled it.", ["Dominic Macklon", "Scott Hanold"]),
        ("Our EBITDA rose, and so did our adjusted EBIT.", ["EBITDA"]),
        ("We read the management's remarks.", ["managements"]),
        ("We spoke to Peter Okonkwo and to Marguerite Duras.", NAMES),
        ("We are forecasting growth, as we moved in May.", ["forecasted", "move"]),
    ],
)
def test_right_words_near_a_term_stay(text, terms):
    assert corrected(text, terms) == text


@by_sound
def test_a_list_in_one_case_takes_the_transcripts_capitals():
    for terms in ["MARGUERITE OKONKWO", "ZENTROVA", "FLEXICORE"], ["marguerite okonkwo"]:
        assert corrected("Ask Margaret Okonko now.", terms) == "Ask Marguerite Okonkwo now."


@by_sound
def test_initials_lose_their_last_stop_inside_a_sentence():
    terms = ["Okeefe (sounds like: O K F)"]
    assert corrected("We met O.K.F. from Ohio.", terms) == "We met Okeefe from Ohio."
    assert corrected("We met O.K.F. Then we left.", terms) == "We met Okeefe. Then we left."


@by_sound
def test_a_spoken_form():
    terms = ["kubectl (sounds like: cube cuddle, cube control)", "Nguyen (sounds like: win)"]
    assert corrected("Then run cube cuddle again.", terms) == "Then run kubectl again."
    assert corrected("Please call Dr. Win about it.", terms) == "Please call Dr. Nguyen about it."
    assert corrected("We want to win the game.", terms) == "We want to win the game."


@pytest.mark.parametrize(
    ("language", "terms", "text", "wanted"),
    [
        (None, ["阿里巴巴"], "他在阿里爸爸工作了三年。", "他在阿里巴巴工作了三年。"),
        (None, ["张伟铭"], "请章伟明先生发言。", "请张伟铭先生发言。"),
        (None, ["科大讯飞"], "这是科大迅非的新产品。", "这是科大讯飞的新产品。"),
        (None, ["Zentrova"], "我们发布了Zen Trova的新版本。", "我们发布了Zentrova的新版本。"),
        (None, ["李想", "劳诗"], "我的理想是当老师。", None),
        (None, ["第二十一条"], "请看第二十七条的规定。", None),
        (None, ["太阳镜"], "我喜欢买眼镜。", None),
        ("de", ["Schimanski"], "Wir fragen Herrn Schimansky.", "Wir fragen Herrn Schimanski."),
        ("de", ["Schimanski"], "Das ist Schimanskys Auto.", "Das ist Schimanskis Auto."),
        ("de", ["Weber", "Zeiss", "Bayer"], "Wir haben Zeit, aber in Bayern ist es heiß.", None),
        ("fr", ["Okonkwo"], "C'est le livre d'Okonko.", "C'est le livre d'Okonkwo."),
        ("cs", ["Zentrova"], "Mluvili jsme o Zentrově a se Zentrovou.", None),
        ("ru", ["Зентрова"], "Компания Зинтрова растёт.", "Компания Зентрова растёт."),
        ("de", ["Modelle"], "Das Modell ist neu.", None),
        ("ja", ["ローゼンデール", "ワシントン"], "高層ビルは質の高いものであるべきである。", None),
        (None, ["Zentrova", "PyTorch"], "我们的 Central 和 Python 项目都很好。", None),
        ("ru", ["Кузнецов"], "Мы говорили с Кузнецовым о работе.", None),
        (
            "ja",
            ["ゼントロバ"],
            "新しいセンドロバを発表しました。",
            "新しいゼントロバを発表しました。",
        ),
    ],
)
def test_other_languages(language, terms, text, wanted):
    assert corrected(text, terms, language=language) == (wanted or text)


def test_another_hypothesis_supports_a_chinese_term():
    lists = [["请张为民先生发言", "请张伟铭先生发言"], ["他在上海工作", "他在商海工作"]]
    assert repass.correct(lists, terms=["张伟铭"]) == ["请张伟铭先生发言", "他在上海工作"]


def test_english_by_spelling_where_there_are_no_pronunciations(monkeypatch):
    monkeypatch.setattr(corrector, "lexicon_of", lambda language: EnglishSpelling(language))
    assert corrected("That is Zen Trova's plan.") == "That is Zentrova's plan."
    assert corrected(PLAIN[2], ORDINARY) == PLAIN[2]


@by_sound
def test_a_doubtful_change_needs_evidence():
    def gain(texts, terms=("Zentrova",), **details):
        nbest = NBest.from_lists([texts])
        nbest = NBest(nbest.ids, nbest.offsets, texts, details=[details, *[{}] * len(texts[1:])])
        [[proposal]] = corrector.propose_terms(nbest, list(terms), boost=50)
        return proposal.gain

    alone = gain(["thanks sentrava"])
    assert gain(["thanks sentrava", "thanks zentrova"]) > alone
    assert gain(["thanks sentrava"], confidences=[1, 0.2]) > gain(
        ["thanks sentrava"], confidences=[1, 1]
    )
    assert gain(["thanks sentrava"], ["Zentrova", *(f"Bb{n}" for n in range(5000))]) < alone


def test_the_search_in_blocks_finds_what_one_comparison_does(monkeypatch):
    lexicon = EnglishSpelling(Language.of("en"))
    words = [word for word in [*lexicon.frequencies][5000:5900] if word.isalpha()]
    terms, sounds = TermList(words[::3], lexicon), [lexicon.sound(w).classes for w in words]
    monkeypatch.setattr("repass.correctors.terms.term_list._CELLS", 1 << 30)
    whole = terms.nearest(sounds)
    monkeypatch.setattr("repass.correctors.terms.term_list._CELLS", 1000)
    assert terms.nearest(sounds) == whole and len(whole) > len(words) / 3


def test_a_list_is_read_once_and_the_language_guessed_once(tmp_path, monkeypatch):
    calls = []
    for name in "read_term_file", "lexicon_for":
        real = getattr(corrector, name)
        monkeypatch.setattr(corrector, name, lambda x, f=real: calls.append(f.__name__) or f(x))
    (tmp_path / "names.txt").write_text("Zentrova\n")
    assert corrected("We like Zen Trova.", tmp_path / "names.txt") == "We like Zentrova."
    assert calls == ["read_term_file", "lexicon_for"]
