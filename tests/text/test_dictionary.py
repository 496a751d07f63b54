import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.errors import RepassError
from repass.models.ngram.train import train_ngram
from repass.text.dictionary import reading, step
from repass.text.dictionary.glosses import read_senses
from repass.text.dictionary.step import Dictionary
from repass.text.style import guess_options

TERMS = "电\telectric\n电脑\tcomputer\n电脑包\tlaptop bag\n岸\tbank; shore\nT恤\ttee\n吧\t-\n"
TERMS += "沪\tShanghai\n尽力\tdo one's best\n"
CEDICT = """# made up for this test
樂 乐 [Le4] /surname Le/
樂 乐 [le4] /(literary) gleeful/to be glad (about sth)/cheerful/
樂 乐 [yue4] /music/
快樂 快乐 [kuai4 le4] /variant of 樂|乐[le4]/
"""


@pytest.fixture
def terms(write):
    return write("terms.tsv", TERMS)


@pytest.fixture(scope="module")
def cedict():
    return Dictionary()


@pytest.fixture(scope="module")
def tokenized():
    return Dictionary(**guess_options(Dictionary, ["a b ."]))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 电脑包 and 电脑电", "a laptop bag and computer electric"),
        ("a 电 脑 or 电脑 包", "a computer or laptop bag"),
        ("no 电 脑海", "no electric 脑海"),
        ("my t恤 and USB电脑", "my tee and USB computer"),
        ("电脑 in 沪. 岸 too.", "Computer in Shanghai. Bank too."),
        ("电脑 in 沪 .", "computer in shanghai ."),
        ("WE ARE IN 沪 NOW", "WE ARE IN SHANGHAI NOW"),
        ("we 尽力 .", "we do one 's best ."),
        ("We 尽力.", "We do one's best."),
        ("it &apos;s 尽力 .", "it &apos;s do one &apos;s best ."),
        ("吧 go 吧 on 吧", "go on"),
        ("Go 吧, now.", "Go, now."),
        ("I read《电脑》，twice。", 'I read "computer", twice.'),
        ("i read 《 电脑 》 ， twice 。", 'i read " computer " , twice .'),
        ("At 3：30，“Go！”", "At 3:30, “Go!”"),
        ("a  (电脑)\tb ", "a  (computer)\tb "),
        ("ok 脑海。こんにちは。", "ok 脑海。こんにちは。"),
        ("（＾＿＾）😀", "（＾＿＾）😀"),
        ("", ""),
    ],
)
def test_matching_and_fitting_the_line(terms, line, expected):
    assert Dictionary(terms)([line]) == [expected]


@pytest.mark.parametrize(
    ("unknown", "expected"),
    [("keep", "a 绿色 computer b"), ("drop", "a computer b"), ("romanize", "a luse computer b")],
)
def test_what_remains(terms, unknown, expected):
    assert Dictionary(terms, unknown=unknown)(["a 绿色电脑 b"]) == [expected]


def test_brief_keeps_the_main_parts(write):
    words = write("words", "红\tred\n苹果\tapple\n车\tcar\n不\tnot\n了\t-\n")
    lines = ["红苹果", "苹果红", "红车", "不红了", "红 车", "红车红车红车"]
    expected = ["apple", "apple", "car", "not red", "red car", "red car red car red car"]
    assert Dictionary(words, brief=True)(lines) == expected


@pytest.mark.parametrize(
    ("token", "english"),
    [
        ("左肾", "left kidney"),
        ("右肾", "right kidney"),
        ("假护照", "fake passport"),
        ("新密码", "new password"),
        ("桌子上", "on table"),
        ("桌子下", "under table"),
        ("免费版", "free version"),
        ("不想去", "don't want to go"),
        ("被骂", "get scold"),
        ("我们的", "our"),
        ("双十一", "Double 11"),
        ("3000 一个月", "3000 a month"),
        ("绝绝子", "绝绝子"),
        ("杀江枫", "杀江枫"),
    ],
)
def test_a_token_keeps_all_its_meaning_or_stays(cedict, token, english):
    assert cedict([f"It is {token} now"]) == [f"It is {english} now"]


def test_names(cedict, terms):
    line = "Hi 赵思远, 李先生, Mr. 王, 老陈 and 卡洛塔 in 上海."
    expected = "Hi Zhao Siyuan, Mr. Li, Mr. Wang, Lao Chen and Kaluota in Shanghai."
    assert cedict([line, "a 王国 on 周末"]) == [expected, "a kingdom on weekend"]
    assert Dictionary(terms, names=False)(["Hi 赵思远"]) == ["Hi 赵思远"]


def test_cedict_gives_the_usual_sense_and_counts(cedict):
    lines = [
        "a 年 of 书",
        "an 電腦 的",
        "20 分钟 , 1 英里 , two 条 鱼",
        "to 踢一踢 it",
        "in 抽屉里",
    ]
    expected = ["a year of book", "an computer", "20 minutes , 1 mile , two fish", "to kick it"]
    assert cedict(lines) == [*expected, "in drawer"]


@pytest.mark.parametrize(
    ("definitions", "glosses"),
    [
        ("to hop (like a frog (fig.))/a leap; jump/CL:下[xia4]", ["hop", "leap", "jump"]),
        ("Nordby, town in Denmark", ["Nordby"]),
        ("to scold sb/Taiwan pr. [ma4]/surname Ma", ["scold"]),
        ("abbr. for 某大學|某大学[mou3 da4 xue2], Some University", ["Some University"]),
        ("classifier for hats", [""]),
        ("see 某[mou3]", []),
    ],
)
def test_glosses_are_cleaned(definitions, glosses):
    assert list(read_senses(definitions).glosses) == glosses


def test_a_cedict_file_with_several_readings_and_a_variant(write):
    path = write("cedict.gz", gzip.compress(CEDICT.replace("\n", "\r\n").encode()))
    assert Dictionary(path)(["so 乐", "so 快樂"]) == ["so glad", "so glad"]


@pytest.mark.parametrize(
    "text",
    ["we swam to the shore .\nthe bank lent it .\n", "WE SWAM TO THE SHORE\nTHE BANK LENT\n"],
)
def test_an_lm_of_any_form_chooses_the_sense(terms, write, tmp_path, text):
    train_ngram(write("text", text * 30), output=tmp_path / "lm")
    lines = ["We swam to the 岸.", "plain", "the 岸 lent it ."]
    expected = ["We swam to the shore.", "plain", "the bank lent it ."]
    assert Dictionary(terms, lm=tmp_path / "lm")(lines) == expected


def test_an_lm_inflects_cedict(write, tmp_path):
    train_ngram(
        write("text", "these books are old\nthis book is old\n" * 30), output=tmp_path / "lm"
    )
    chooser = Dictionary(write("d", "書 书 [shu1] /book/\n"), lm=tmp_path / "lm")
    assert chooser(["these 书 are", "this 书 is"]) == ["these books are", "this book is"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff猫\tcat\r\n\r\n狗\tdog\r\n",
        "Chinese\tPinyin\tEnglish\n猫\tmao\tcat\n狗\tgou\tdog\n",
        "My terms\n中文\t英文\n猫 \t cat\t0.9\n\t\n狗\tdog\t0.1",
        'id,zh,en\n1,猫,"cat"\n2,狗,dog\n',
        "cat;猫\ndog;狗\n",
        "猫\tcat\n狗\tdog\n".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(write, content):
    assert Dictionary(write("terms", content))(["a 猫 , a 狗"]) == ["a cat , a dog"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("猫\tcat\n狗 dog\n", ":2: no translation in '狗 dog'"),
        ("猫\tcat\n\n狗\t\n", ":3: no translation"),
        ("猫\tcat\ndog\t狗\n", ":2: no Chinese word"),
        ("猫,cat\n狗,dog, hound\n", ":2: 3 cells"),
        ('猫\t"cat\nkitten"\n', ":1: a broken quotation"),
        (CEDICT + "狗 dog\n", ":6: '狗 dog' is not a CC-CEDICT entry"),
        ("", "has no Chinese words"),
        ("電腦\tcomputer\n".encode("big5"), ":1: not UTF-8"),
    ],
)
def test_bad_rows_are_named(write, content, message):
    with pytest.raises(RepassError, match=message):
        Dictionary(write("terms", content))


def test_a_word_that_cannot_match_gets_a_warning(write, monkeypatch):
    warnings = []
    monkeypatch.setattr(reading.log, "warning", warnings.append)
    Dictionary(write("terms", "猫\tcat\n**狗**\tdog\n"))
    assert len(warnings) == 1 and ":2: '**狗**' will never be found" in warnings[0]


def test_without_the_extra(monkeypatch, terms):
    reading.bundled_cedict.cache_clear()
    for module in (reading, step):
        monkeypatch.setattr(module, "find_spec", lambda name: None)
    for arguments in ([], [terms]):
        with pytest.raises(RepassError, match=r"repass\[chinese\]"):
            Dictionary(*arguments)
    assert Dictionary(terms, names=False)(["a 电脑"]) == ["a computer"]


@given(lines=st.lists(st.text("的书王先生一个 a1İ，。《(\t😀あ𠀀", max_size=12), max_size=4))
def test_once_the_style_is_known_a_line_does_not_depend_on_its_batch(tokenized, lines):
    assert tokenized(lines) == [tokenized([line])[0] for line in lines]


def test_the_whole_text_decides_the_style(terms):
    lines = ["in 沪 ，", "It is a town, Al.", "So is Bern, too."]
    assert Dictionary(terms)(lines[:1]) == ["in shanghai ,"]
    assert Dictionary(terms)(lines)[0] == "in Shanghai,"
    assert Dictionary(terms, case="upper")(lines)[0] == "in SHANGHAI,"


def test_spaces_go_outside_tags(terms):
    lines = ["A 电<b>电脑</b>岸", "A {0}电脑<b>x</b> [电脑]"]
    expected = ["A electric <b>computer</b> bank", "A {0} computer <b>x</b> [电脑]"]
    assert Dictionary(terms)(lines) == expected
