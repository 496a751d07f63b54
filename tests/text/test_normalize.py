import pytest

from repass.data.files import read_lines
from repass.errors import RepassError
from repass.text.normalize import Normalize


def test_width_alone():
    line = "（ＡＢ１２）\u3000貓，狗、魚。好？￥５！"
    assert Normalize(profile="none")([line]) == ["(AB12) 貓,狗、魚。好?¥5!"]
    assert Normalize(profile="none", keep_marks=True)([line]) == ["(AB12) 貓，狗、魚。好？¥5！"]


class TestScript:
    def test_profiles(self):
        assert Normalize()(["這個軟體很難"]) == ["这个软体很难"]
        assert Normalize(profile="tw2sp")(["這個軟體很難"]) == ["这个软件很难"]
        with pytest.raises(RepassError, match=r"no profile 'tw2spp'\. Did you mean 'tw2sp'"):
            Normalize(profile="tw2spp")

    def test_all_else_is_left_alone(self):
        lines = ["", " \t", "½ ① ﬁ … ｶ 👩🏽‍🔬 Привет", "好\0好\ud800\u2028好"]
        assert Normalize()(lines) == lines
        assert Normalize()(["貓 http://example.org/wiki/貓"]) == ["猫 http://example.org/wiki/貓"]

    def test_it_gives_the_characters_that_a_real_system_was_trained_on(self, data):
        raw, cut = (read_lines(data / f"zhen-smt/tune/tune.{n}.gz") for n in ("raw.zh", "zh"))
        assert ["".join(s.split()) for s in Normalize()(raw)] == [s.replace(" ", "") for s in cut]

    def test_simplified_text_stays(self):
        lines = ["他在乾县读《於梨华文集》", "我很想瞭望大海", "於梨", "宫商角徵羽"]
        assert Normalize()(lines) == lines
        assert Normalize(profile="tw2sp")([*lines, "文件"]) == [*lines, "文件"]
        assert Normalize()(["他在乾县买了这本書"]) == ["他在乾县买了这本书"]

    def test_a_line_that_shows_no_script_follows_the_rest(self):
        assert Normalize()(["乾杯", "我們喝了這瓶酒"]) == ["干杯", "我们喝了这瓶酒"]
        assert Normalize(script="traditional")(["乾杯"]) == ["干杯"]

    def test_japanese_keeps_its_characters(self):
        assert Normalize()(["東京へ行きます１"]) == ["東京へ行きます1"]
        assert Normalize(language="ja")(["東京"]) == ["東京"]
