import cn2an
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from repass.text.numbers.step import Numbers

# Pairs of input and output, by kind.
CASES = {
    "cardinal": "零=0|十七=17|一千零一=1001|一千零十=1010|一万零五十=10,050|两千两百=2200|廿五=25"
    "|百万=1,000,000|三兆五千亿=3,500,000,000,000",
    "dropped unit": "三百八=380|四万六=46,000|三万二千五=32,500|二十五万五=255,000|2千5=2500",
    "mixed": "2.5亿=250,000,000|3亿5000万=350,000,000|1,234万=12,340,000|1.23456万=12,345.6",
    "other forms": "玖仟零玖=9009|一萬五=15,000|４２．５万=425,000|５０％=50%|參佰=300",
    "range": "四五千=4000 to 5000|十五六=15 to 16|一千五六=1500 to 1600|八九十=80 to 90"
    "|三到五万=30,000 to 50,000|500到1万=500 to 10,000|3-5万=30,000 to 50,000"
    "|八十到一百=80 to 100|百分之十到二十=10% to 20%|三到五点=3:00 to 5:00",
    "approximate": "两万多=more than 20,000|一亿三千多万=more than 130,000,000|百余=more than 100"
    "|二十几=more than 20|十来万=about 100,000|几千=several thousand|数千万=tens of millions"
    "|近百=nearly 100|三十左右=about 30|三十出头=just over 30|三万五多=more than 35,000",
    "decimal": "九点二五=9.25|三点五零=3.50|零点零五=0.05|十二点五万=125,000|一米八=1.8 米",
    "time": "九点二十五=9:25|十点五分=10:05|九点三刻=9:45|差五分一点=12:55|一点半=1:30|8点05分=8:05"
    "|十时三十分二十秒=10:30:20|下午三点半=3:30 pm|晚上十二点=12:00 am|五点多=after 5:00",
    "fraction": "八分之五=five eighths|四分之一=one quarter|二十分之三=3/20|万分之一=1/10000"
    "|一又二分之一=1 1/2|三点五分之三点四=3.4/3.5|三点五分之三四=34/3.5",
    "percent": "百分之零点五=0.5%|百分之十几=more than 10%|三成五=35%|七八成=70% to 80%"
    "|七五折=25% off",
    "ordinal": "第九=ninth|第十一=11th|第二十一=21st|第112=112th|第三四=third or fourth",
    "negative": "负三点五=-3.5|零下二十=-20|百分之负五=-5%|负三分之一=minus one third",
    "year": "一九四九年=1949|二OO八年=2008|九八年=1998|八十年代=80s|三十年=30 年|三四年=3 to 4 年"
    "|二〇二一年十月一日=1 October 2021",
    "digits": "幺二零=120|零零七=007|一二三四五=12345",
}
WORDS = (
    "一直 一些 一个 一点 一点儿 唯一 星期三 十二月 二手 三明治 四周 八卦 九寨沟 零件 零食 千万 万万"
    " 百姓 收拾 陆 陆续 放肆 十全十美 一五一十 三七二十一 七七八八 三番五次 十万火急"
    " 百万富翁 第三者 萬一 一點"
)
MALFORMED = (
    "百百 三百万万 二十三十 一千二千 二十五点三十 十点七十 三分之 零分之一 1.2.3万 一百零 两十 第"
)


def translate(line, **options):
    return Numbers(**options)([line])[0]


@pytest.mark.parametrize("kind", CASES)
def test_each_kind_of_numeral(kind):
    expected = dict(case.split("=") for case in CASES[kind].split("|"))
    assert {text: translate(text) for text in expected} == expected


@pytest.mark.parametrize("kind", CASES)
def test_a_numeral_cut_into_characters_reads_as_it_does_whole(kind):
    texts = [case.split("=")[0] for case in CASES[kind].split("|")]
    for text in texts:
        if all("一" <= character <= "鿿" for character in text):
            assert translate(f"It is {' '.join(text)} now") == f"It is {translate(text)} now"


@pytest.mark.parametrize("texts", [WORDS, MALFORMED])
def test_words_and_malformed_numerals_stay(texts):
    lines = [form.format(text) for text in texts.split() for form in ("{}", "it is {} .")]
    assert Numbers()(lines) == lines


# Uniform integers have few zeros, and zeros are where the grammar is hard.
SPARSE = st.lists(st.sampled_from("0000129"), min_size=1, max_size=12).map("".join).map(int)


@settings(max_examples=1500)
@given(st.integers(0, 10**12) | SPARSE | st.just(10**12), st.sampled_from(["low", "up"]))
def test_every_integer_reads_back(value, mode):
    written = cn2an.an2cn(value, mode)
    if written not in "肆伍陆":  # alone, these are words
        assert translate(written).replace(",", "") == str(value)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("it costs 三百 五十 yuan .", "it costs 350 yuan ."),
        ("He paid (3.5万), or -2万.", "He paid (35,000), or -20,000."),
        ("of 1 , 500 亿 and 3 . 5 万", "of 150,000,000,000 and 35,000"),
        ("in 2015 , 300 万 came", "in 2015 , 3,000,000 came"),
        ("两百 三百 or 20 30万", "200 300 or 20 300,000"),
        ("三万 2 years ago", "30,000 2 years ago"),
        ("三十 一起 go 乱 七 八 糟 万 一", "30 一起 go 乱 七 八 糟 万 一"),
        ("late by 十分钟 and 几十个", "late by 10 分钟 and dozens of 个"),
        ("on 3 月 5 日 , MP3 万", "on 5 March , MP3 万"),
        ("on 3 月 5 日 .", "on 5 march ."),
        ("我们周六十点一起去", "我们周六 10:00 一起去"),
        ("楼高三十米，八点半开门", "楼高 30 米，8:30 开门"),
        ("打 一点 折", "打 一点 折"),
        ("第十课 and 两封信", "tenth 课 and 2 封信"),
        ("他拾到一个钱包", "他拾到一个钱包"),
        ("😀三百😀\t 1,000 and 3-5", "😀300😀\t 1,000 and 3-5"),
        ("", ""),
    ],
)
def test_numerals_in_context(line, expected):
    assert translate(line) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("房租三千一个月", "房租 3000 一个月"),
        ("rent is 三千 一个月", "rent is 3000 一个月"),
        ("房价两万一平米", "房价 20,000 一平米"),
        ("一万五一年", "15,000 一年"),
        ("三千多一个月", "more than 3000 一个月"),
        ("两块八一斤", "2.8 块 一斤"),
        ("三百两个人", "300 两个人"),
        ("三千一元", "3100 元"),
        ("二十一斤", "21 斤"),
        ("打七五折 today", "25% off today"),
        ("打 了 八折", "20% off"),
        ("see you at 三点 then", "see you at 3:00 then"),
        ("三点 之前", "3:00 之前"),
        ("五点二十天就黑了", "5:20 天就黑了"),
    ],
)
def test_the_context_decides(line, expected):
    assert translate(line) == expected


@pytest.mark.parametrize(
    "lines",
    [
        "十点二十五 元|三点二十米|3点20公里|六点三十八倍|三点十五%|十点二十五 yuan|三点二十 meters"
        "|$ 十点二十五|汇率是六点四十五|一点七十五米|百分之三点十五|百分二百|上涨二十点",
        "I have 三点 to make|有五点要求|the following 四点|it scored 九点五分|10点积分|十点一个人",
        "一百一斤|一千三个月|卖二十一斤|一米二的床|七八折|五到七折|三折页",
        "约两个朋友|我约三点见|近三个月|三七年|3月5号线|农历八月十五日|每周 一三五",
        "on 双十一 we|双 十二|十一假期|十九大报告|十四五规划|大年三十|三分钟热度|二次元"
        "|他是个二百五|他八成不来",
    ],
    ids=["not a time", "points", "prices", "hedges and dates", "names and idioms"],
)
def test_an_ambiguous_numeral_stays(lines):
    assert Numbers()(lines.split("|")) == lines.split("|")


def test_prose_style():
    lines = ["七", "两三", "一千二", "十三亿", "一百二十三万四千", "二〇一五年", "负五"]
    expected = ["seven", "two to three", "1,200", "1.3 billion", "1,234,000", "2015", "-5"]
    assert Numbers(style="prose")(lines) == expected


@settings(max_examples=600)
@given(st.text("零一二两三九十百千万亿兆点分之第负多几成半年月到差米折 0５.,-%Oa", max_size=14))
def test_any_jumble_keeps_the_text_around_it(jumble):
    assert translate(f"😀{jumble}😀").strip("😀").count("a") >= jumble.count("a")


def test_endless_numerals_stay():
    lines = ["九" * 5000, "9" * 5000 + "万", "一千" * 2000]
    assert Numbers()(lines) == lines


def test_the_labelled_expressions(data):
    lines = (data / "zh-numbers/numbers.tsv").read_text("utf-8").splitlines()[1:]
    rows = [line.split("\t") for line in lines]
    wrong = [row[0] for row in rows if translate(row[0]) not in row[1].split(" | ")]
    assert wrong == ["三点五分之三四"], "only the paper's misprint"
