import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.data.files import read_lines
from repass.errors import RepassError
from repass.text.segment import Segment


@pytest.fixture(scope="module")
def jieba():
    return Segment()


def test_words_and_characters(jieba):
    lines = ["我们明天去图书馆。", "", "  ", " 他用 iPhone\t拍照 "]
    assert jieba(lines) == ["我们 明天 去 图书馆 。", "", "", "他 用 iPhone 拍照"]
    assert Segment(method="characters")(lines) == [
        "我 们 明 天 去 图 书 馆 。",
        "",
        "",
        "他 用 iPhone 拍 照",
    ]


@pytest.mark.parametrize(
    "span",
    ["http://example.org/a?b=1", "1,200.50", "8:05", ":-)", "\\(^o^)/", "👩🏽‍🔬", "Zürich", "Киев"],
)
def test_spans_and_foreign_words_stay_whole(jieba, span):
    for step in (jieba, Segment(method="characters")):
        assert step([f"是{span}吗"]) == [f"是 {span} 吗"]


@given(line=st.text() | st.text("天气好 a1.,:)é\0\u2028\ufe0f"))
def test_only_white_space_changes(jieba, line):
    for step in (jieba, Segment(method="characters")):
        (cut,) = step([line])
        assert cut.replace(" ", "") == "".join(line.split())


def test_a_dictionary_changes_its_own_step_only(jieba, write):
    lines = ["蓝莓汽水和3D拼图", "去图书馆"]
    words = write("words", "蓝莓汽水\n\n3D拼图\t5000\tn\n图书馆 0\n")
    assert Segment(dictionary=words)(lines) == ["蓝莓汽水 和 3D拼图", "去 图书 馆"]
    assert jieba(lines) == ["蓝莓 汽水 和 3D 拼图", "去 图书馆"]
    with pytest.raises(RepassError, match=r"bad:2: .* is not a word"):
        Segment(dictionary=write("bad", "蓝莓\n汽水 -3\n"))
    with pytest.raises(RepassError, match="only jieba takes a dictionary"):
        Segment(method="characters", dictionary=words)


def test_plug_ins(write):
    code = write(
        "cutters.py",
        "def pairs(text): return [text[i : i + 2] for i in range(0, len(text), 2)]\n"
        "class Spaced:\n"
        "    def __call__(self, text): return ' '.join(text)\n"
        "def lossy(text): return text[1:]\n"
        "def silent(text): pass\n"
        "def broken(text): yield 1 / 0\n",
    )
    assert Segment(method=f"{code}:pairs")(["一二三3.5四五", ""]) == ["一二 三 3.5 四五", ""]
    assert Segment(method=f"{code}:Spaced")(["一二"]) == ["一 二"]
    faults = {"lossy": "may only cut", "silent": "gave 'None'", "broken": "cutters.py:6: ZeroDiv"}
    for name, message in faults.items():
        with pytest.raises(RepassError, match=message):
            Segment(method=f"{code}:{name}")(["一二"])
    with pytest.raises(RepassError, match="Did you mean 'characters'"):
        Segment(method="character")


def test_jieba_is_silent_and_keeps_no_cache(tmp_path):
    code = (
        "from repass.text.segment import Segment; assert Segment()(['去图书馆']) == ['去 图书馆']"
    )
    done = subprocess.run(
        [sys.executable, "-W", "always", "-c", code],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())


def test_it_gives_the_words_that_a_real_system_was_trained_on(jieba, data):
    words = read_lines(data / "zhen-smt/tune/tune.zh.gz")
    chinese = [line for line in words if not any(c.isascii() and c.isalnum() for c in line)]
    again = jieba([line.replace(" ", "") for line in chinese])
    assert sum(a == b for a, b in zip(again, chinese, strict=True)) > 0.995 * len(chinese) > 1000
