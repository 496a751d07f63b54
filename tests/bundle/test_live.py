"""With `--live`, a bad line fails alone."""

import json

import pytest

BAD = [
    (b'{"id": "bad", "hyps": [{"text": "hello"}]}', "lack the columns score", "bad"),
    (b'{"id": "bad", "hyps": [{"text": "cut o', "JSON", "bad"),
    (b'{"hyps": [{"text": "a", "score": "1"}], "id": 7}', "without quotes", "7"),
    (b'{"id": "bad", "hyps": [{"text": "\xff", "score": 0}]}', "UTF-8", "bad"),
    (b"hello", "JSON", None),
]


@pytest.fixture
def good(repass, toy):
    repass("rescore", "test.jsonl", "--dev", "dev.jsonl", "--metric", "wer", "--work", "w")
    repass("export", "w", "-o", "bundle")
    return b'{"id": "good", "hyps": [{"text": "thank you", "score": -1}]}'


@pytest.mark.parametrize(("bad", "cause", "name"), BAD)
def test_a_bad_line_gets_an_error_and_the_next_an_answer(repass, good, bad, cause, name):
    stdin = b"\n".join([bad, good, b"", bad, good, b""])
    done = repass("apply", "bundle", "--live", stdin=stdin, status=2)
    assert done.out.splitlines() == ["", "thank you"] * 2
    assert "2 of the 4 lines" in done.err

    done = repass("apply", "bundle", "--live", "--to", "jsonl", stdin=stdin, status=2)
    answers = [*map(json.loads, done.out.splitlines())]
    assert [own["id"] for own in answers] == [name or "0", "good", name or "2", "good"]
    for own, line in zip(answers[::2], (1, 4), strict=True):
        assert own["error"].startswith(f"standard input:{line}: ") and cause in own["error"]
        assert own["error"] in done.err
    assert "error" not in answers[1]


def test_lines_need_not_have_the_same_keys(repass, good):
    more = b'{"source": "danke", "hyps": [{"text": "thanks", "score": 0, "am": 1}]}'
    done = repass("apply", "bundle", "--live", stdin=b"\n".join([good, more, good]))
    assert done.out.splitlines() == ["thank you", "thanks", "thank you"]


def test_segments_of_several_lines_are_answered_at_the_end(repass, good):
    document = json.dumps([json.loads(good)], indent=1).encode()
    assert repass("apply", "bundle", "--live", stdin=document).out == "thank you\n"
    assert "empty" in repass("apply", "bundle", "--live", stdin=b"", status=2).err
