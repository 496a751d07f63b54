"""Requests that are answered together get what each would get alone."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repass.bundle.manifest import open_bundle
from repass.server.answering import Answerer
from repass.server.requests import Limits, Refusal, Request, parse_request

LIMITS = Limits(1 << 20, 5, 10)


@pytest.fixture
def bundled(repass, toy, write):
    def bundled(*flags):
        flags = ["--dev", "dev.jsonl", "--metric", "wer", *flags]
        repass("rescore", "test.jsonl", *flags, "--work", "w")
        repass("export", "w", "-o", "bundle")
        return Answerer(open_bundle(Path("bundle"), allow_code=True))

    return bundled


def shown(answers):
    return [(own.status, str(own)) if isinstance(own, Refusal) else own for own in answers]


ROW = st.fixed_dictionaries(
    {"text": st.sampled_from(["we see red cats", "we uh red cats", "", "a\nb"])},
    optional={"score": st.sampled_from([-1, -2.5, None, "x"]), "am": st.just(1.0)},
)
SEGMENT = st.fixed_dictionaries(
    {"hyps": st.lists(ROW, max_size=3)},
    optional={"id": st.sampled_from(["a", "0", 1]), "source": st.sampled_from(["s", 1])},
)


def test_a_batch_changes_no_answer_and_no_error(bundled):
    answerer = bundled("-f", "ngram,train=text.txt")

    @given(st.lists(st.lists(SEGMENT, min_size=1, max_size=2).map(Request), max_size=5))
    def check(requests):
        together = {}
        for places in answerer.batches(requests):
            together |= zip(places, answerer([requests[at] for at in places]), strict=True)
        alone = [answerer([request])[0] for request in requests]
        assert repr(shown(together[at] for at in range(len(requests)))) == repr(shown(alone))
        assert all(own.status == 422 for own in alone if isinstance(own, Refusal))

    check()


def test_like_requests_share_a_batch_unless_a_part_reads_neighbours(bundled):
    requests = [Request([{"id": n, "hyps": [{"text": "a", "score": 0}]}]) for n in "abca"]
    assert [*bundled().batches(requests)] == [[0, 1, 2], [3]]
    assert [*bundled("-f", "cache").batches(requests)] == [[0], [1], [2], [3]]


ECHO = """
from repass import NBest, Needs

class Echo:
    needs = Needs(whole_list=True)

    def decode(self, inputs, weights):
        return NBest.from_lists([[" ".join(inputs.values())]] * len(inputs), ids=list(inputs))
"""


def test_a_decoder_that_reads_neighbours_gets_one_clients_text_or_the_whole_file(
    repass, write, monkeypatch
):
    monkeypatch.setattr("repass.passes.inputs.LARGE", 100)
    monkeypatch.setattr("repass.passes.inputs.ROWS", 100)
    write("echo.py", ECHO)
    write("in.txt", "one\ntwo\nthree\n")
    write("p.toml", '[sets.test]\nsource = "in.txt"\n[[passes]]\nuse = "echo.py:Echo"\n')
    repass("run", "p.toml", "--work", "w")
    repass("export", "w", "-o", "bundle")
    applied = repass("apply", "bundle", "in.txt", "--allow-code").out
    assert applied == Path("w/output/test.txt").read_text() == "one two three\n" * 3
    requests = [Request([{"hyps": [{"text": text}]}]) for text in ("mine", "yours")]
    assert [*Answerer(open_bundle(Path("bundle"), allow_code=True)).batches(requests)] == [[0], [1]]


def test_a_crash_in_a_plug_in_fails_its_request_alone_and_shows_no_path(bundled, write, caplog):
    write("mine.py", "def odd(text):\n    return len(text) / (text != 'boom')\n")
    requests = [Request([{"hyps": [{"text": text, "score": 0}]}]) for text in ("a", "boom", "b")]
    first, failed, last = bundled("-f", "mine.py:odd")(requests)
    assert (first[0]["text"], last[0]["text"], failed.status) == ("a", "b", 500)
    assert "mine.py" not in str(failed) and "ZeroDivisionError" in caplog.text


def test_a_bundle_that_reads_recordings_is_not_served(repass, write):
    write("ear.py", "from repass import NBest\nclass Ear:\n  audio = True\n")
    with Path("ear.py").open("a") as file:
        file.write("  def decode(self, inputs, weights): return NBest.from_lists([['a']])\n")
    write("a.wav", "RIFF")
    write("p.toml", '[sets.test]\naudio = "a.wav"\n[[passes]]\nuse = "ear.py:Ear"\n')
    repass("run", "p.toml", "--work", "w")
    repass("export", "w", "-o", "bundle")
    refused = repass("serve", "bundle", "--allow-code", "--port", 0, status=2)
    assert "a request may not name" in refused.err


def test_a_path_to_audio_never_reaches_the_bundle():
    body = json.dumps({"segments": [{"audio": "talk.wav", "hyps": []}]})
    assert parse_request(body.encode(), LIMITS).segments == [{"hyps": []}]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not JSON"),
        (b'{"segments": ["\xff"]}', 400, "UTF-8"),
        (b"[" * 1000, 400, "recursion"),
        (b"[]", 422, 'no list "segments"'),
        (b'{"segments": [{"hyps": []}, "a.jsonl"]}', 422, "segments[1] is not an object"),
        (b'{"segments": [{"hyps": [{"text": 1}]}]}', 422, 'with "text"'),
        (b'{"segments": [{"hyps": [{"text": "", "system": {}}]}]}', 422, '"system" must be'),
        (b'{"segments": [{"hyps": [{"text": "", "score": true}]}]}', 422, '"score" must be'),
        (b'{"segments": [{"source": null, "hyps": []}]}', 422, '"source" must be'),
        (b'{"segments": [{"id": [], "hyps": []}]}', 422, '"id" must be'),
        (b'{"segments": [{"terms": "names.txt", "hyps": []}]}', 422, "terms must be"),
        (b'{"segments": [{"hyps": [1, 2, 3, 4, 5, 6]}]}', 413, "takes 5"),
        (b'{"segments": [%b{"hyps": []}]}' % (b'{"hyps": []},' * 100_000), 413, "100,000"),
    ],
    ids=range(13),
)
def test_a_bad_body_gets_its_cause(body, status, cause):
    with pytest.raises(Refusal) as refusal:
        parse_request(body, LIMITS)
    assert refusal.value.status == status and cause in str(refusal.value)
