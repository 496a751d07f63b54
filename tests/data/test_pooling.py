from dataclasses import replace

import pytest

from repass import NBest
from repass.data.pooling import looks_spoken, pool


def test_rows_name_their_system_and_scores_lose_its_offset():
    live = NBest.from_lists([["a", "b"], ["c"]], [[-1, -3], [-5]])
    batch = NBest.from_lists([["d"], ["e", "f"]], [[-900], [-700, -704]])
    pooled = pool({"live": live.with_features({"own": [1, 2, 3]}), "batch": batch})
    assert pooled.texts == tuple("dabefc")
    assert [row["system"][0] for row in pooled.details] == list("bllbbl")
    assert {name: c.tolist() for name, c in pooled.features.items()} == {
        "score": [0, 0, -2, 0, -4, 0]
    }


def test_systems_come_to_one_tokenisation():
    lists = {
        "raw": NBest.from_lists([["It's Tom, really."]]),
        "moses": NBest.from_lists([["it &apos;s T@@ om , really ."]]),
        "loud": NBest.from_lists([["IT'S TOM, REALLY."]]),
    }
    assert pool(lists).texts == ("it's tom, really.", "it's Tom, really.", "It's Tom, really.")


def test_systems_that_agree_on_a_form_keep_it():
    for text in ("IT IS TOM", "it &apos;s tom , really ."):
        one = NBest.from_lists([[text]])
        assert pool({"a": one, "b": one}).texts == (text, text)


def test_a_file_of_several_systems_keeps_them_apart():
    many = replace(NBest.from_lists([["a", "b"]]), details=[{"system": "x"}, {"system": "y"}])
    pooled = pool({"many": many, "one": NBest.from_lists([["c"]])})
    assert [row["system"] for row in pooled.details] == ["many/x", "many/y", "one"]


def test_transcripts_are_told_from_translations():
    assert looks_spoken(NBest.from_lists([["so i left"], [""]]))
    assert not looks_spoken(NBest.from_lists([["So I left."], ["Why"]]))


@pytest.mark.parametrize(
    "texts",
    [
        ["Datei speichern", "Alle löschen"],
        ["वह घर गया।", "यह किताब है।"],
        ["هل ذهب الولد؟", "نعم، ذهب"],
        ["วันนี้อากาศดีมาก", "เราจะไปทะเล"],
        ["点击<b>保存</b>", "已删除 %d 个文件"],
        ["「行きます。」", "はい、そうです"],
    ],
)
def test_written_text_is_not_taken_for_speech(texts):
    assert not looks_spoken(NBest.from_lists([[text] for text in texts]))


def test_bare_text_is_speech_unless_it_has_a_source():
    texts = [["我们明天开会"], ["so I left <unk> the u.s. office"], ["très bien"]]
    assert looks_spoken(NBest.from_lists(texts))
    assert not looks_spoken(NBest.from_lists(texts, source=["a", "b", "c"]))
