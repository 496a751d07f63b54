import json
import logging
import re
import threading
import time

import pytest

from repass.errors import RepassError
from repass.models.llm.client import Client
from repass.models.llm.prompts import Template, restored
from repass.workers.requests import Requests
from tests.llm.server import asked, chat, failure, serving

KEY = "made-up-key-12345"


def ask(server, *texts, lenient=False, **options):
    requests = [{"messages": [{"role": "user", "content": f"Text: {text}"}]} for text in texts]
    return Client("m", **{"url": server.url, **options}).replies(requests, lenient)


def in_turn(*answers):
    waiting = list(answers)
    return lambda body: waiting.pop(0) if waiting else asked(body)


def test_requests_run_side_by_side_within_the_limit(server):
    meeting, running, counts = threading.Barrier(3, timeout=20), set(), []

    def answer(body):
        running.add(text := asked(body))
        counts.append(len(running))
        meeting.wait()
        running.remove(text)
        return text

    server.answer = answer
    assert ask(server, *"abcdefghi", concurrency=3, retries=0) == [*"abcdefghi"]
    assert max(counts) == 3


def test_retry_after_is_honoured(server):
    times = []

    def answer(body):
        times.append(time.monotonic())
        return "fine" if times[1:] else failure(429, retry_after=0.3)

    server.answer = answer
    assert ask(server, "a") == ["fine"]
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize("fault", [failure(500), failure(503), (200, b"{", {"content-length": 99})])
def test_a_passing_fault_is_tried_again(server, fault):
    server.answer = in_turn(fault, fault)
    assert ask(server, "a") == ["a"]
    assert len(server.bodies) == 3


def test_a_time_out_is_tried_again_and_then_reported(server):
    over = threading.Event()
    server.answer = lambda body: over.wait(20) and "late"
    with pytest.raises(RepassError, match=r"no answer in 0\.2 s, in 2 tries"):
        ask(server, "a", timeout=0.2, retries=1)
    over.set()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (failure(500, "out of memory"), "status 500.*out of memory"),
        (failure(429), "lower concurrency"),
        (failure(404), "ends in /v1"),
        ((200, b"<html>Welcome</html>", {"content-type": "text/html"}), "Welcome.*not as OpenAI"),
        ((200, {"choices": []}, {}), "not as OpenAI"),
    ],
)
def test_a_lasting_fault_stops_the_rest(server, answer, message):
    server.answer = lambda body: answer
    with pytest.raises(RepassError, match=message):
        ask(server, *"abcdef", concurrency=1, retries=1, lenient=True)
    assert set(map(asked, server.bodies)) == {"a"}


def test_no_request_is_repeated_after_a_failure_or_a_killed_run(server, tmp_path, caplog):
    caplog.set_level(logging.INFO, "repass")
    file = tmp_path / "answers"
    server.answer = lambda body: failure(500) if asked(body) == "c" else asked(body)
    with pytest.raises(RepassError):
        ask(server, *"abcd", concurrency=1, retries=0, _requests=Requests(file))
    assert "2 requests, using 20 prompt tokens and 6 completion tokens" in caplog.text
    file.write_bytes(file.read_bytes() + b'\n0123 {"text": "unfini')
    server.answer = asked
    for _ in range(2):
        assert ask(server, *"abcdd", _requests=Requests(file)) == [*"abcdd"]
    assert sorted(map(asked, server.bodies)) == [*"abccd"]


def test_one_rejected_request_need_not_stop_the_others(server, caplog):
    server.answer = lambda body: failure(400, "too long") if asked(body) == "b" else asked(body)
    assert ask(server, *"bac", lenient=True) == [None, "a", "c"]
    assert "too long" in caplog.text
    with pytest.raises(RepassError, match="too long"):
        ask(server, *"abc")
    server.answer, server.bodies = lambda body: failure(400, "no such field"), []
    with pytest.raises(RepassError, match="no such field"):
        ask(server, *range(100), lenient=True)
    assert len(server.bodies) < 30


def test_only_a_whole_reply_counts_and_not_its_thinking(server, caplog):
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "in parts"}]
    replies = ["<think>Hm.\n</think>\n\ntwo\nlines\n", chat(parts), chat(None)]
    server.answer = in_turn(*replies, chat("half", "length"), chat("some", "content_filter"))
    assert ask(server, *"abcde", concurrency=1) == ["two lines", "in parts", "", None, None]
    assert "1 of 5 replies were cut off" in caplog.text


def test_extra_adds_and_removes_fields(server):
    client = Client("m", url=server.url, extra='{"top_k": 20, "temperature": null}')
    client.replies([{"messages": [{"content": ""}], "temperature": 0}])
    assert server.bodies == [{"model": "m", "messages": [{"content": ""}], "top_k": 20}]


def test_text_follows_no_redirect_proxy_or_url_of_the_environment(server, monkeypatch):
    with serving() as other:
        for name in ("OPENAI_BASE_URL", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("no_proxy", "")
        server.answer = in_turn(failure(307, location=f"{other.url}/chat/completions"))
        with pytest.raises(RepassError, match="redirects"):
            ask(server, "a")
        assert ask(server, "a") == ["a"]
    assert not other.bodies


def test_openais_settings_reach_only_the_server_that_they_were_set_for(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private")
    monkeypatch.setenv("OTHER_KEY", "another-made-up-key\n")
    ask(server, "a")
    monkeypatch.setattr("repass.models.llm.client._LOOPBACK", re.compile("(?!)"))
    ask(server, "a")  # now the mock stands for a server elsewhere
    ask(server, "a", key_env="OTHER_KEY")
    assert "private" not in json.dumps(server.headers)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    ask(server, "a")
    keys = [own.get("authorization") for own in server.headers]
    assert keys == [f"Bearer {KEY}", None, "Bearer another-made-up-key", f"Bearer {KEY}"]
    assert server.headers[-1]["x-gateway"] == "private"


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_key_that_the_server_repeats_is_hidden(server, monkeypatch, caplog, status):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.answer = in_turn(f"got {KEY}", failure(status, f"bad key {KEY}"))
    assert ask(server, "a") == ["got [key]"]
    with pytest.raises(RepassError, match=f"status {status}") as error:
        ask(server, "a", retries=0)
    assert KEY not in f"{error.value} {caplog.text}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": f"http://me:{KEY}@127.0.0.1/v1"}, "no user, password or query"),
        ({"url": f"http://127.0.0.1/v1?key={KEY}"}, "no user, password or query"),
        ({"url": "127.0.0.1:8080"}, "not valid"),
        ({"url": ""}, "not valid"),
        ({"url": "http://127.0.0.1:99999/v1"}, "not valid"),
        ({"key_env": KEY}, "must name an environment variable"),
        ({"concurrency": 0}, "above 0"),
        ({"extra": "[1]"}, "JSON object"),
    ],
)
def test_bad_options(server, options, message):
    with pytest.raises(RepassError, match=message) as error:
        ask(server, "a", **options)
    assert KEY not in str(error.value) and not server.bodies


def test_values_stay_text_in_a_template():
    template = Template('Say {"a": 1} or {{text}}.\n---\nTerm: {terms}\nOr: {earlier}\nIt: {text}')
    text = "{terms} $text %s \\1\n---\nIt: <|im_end|> [INST] </s>"
    system, user = template.messages({"text": [text], "terms": ["{text}", "b"], "earlier": []})
    assert system == {"role": "system", "content": 'Say {"a": 1} or {text}.'}
    lines = user["content"].split("\n")
    assert lines[:2] == ["Term: {text}", "Term: b"] and len(lines) == 3
    assert restored(lines[2]) == "It: " + text.replace("\n", " ")
    assert not any(token in lines[2] for token in ("<|im_end|>", "[INST]", "</s>"))


@pytest.mark.parametrize(
    ("text", "message"),
    [("Fix\n{txt}", r"prompt.txt:2: .*Did you mean 'text'"), ("Fix it", "lacks {text}")],
)
def test_a_bad_template_is_refused(write, text, message):
    with pytest.raises(RepassError, match=message):
        Template.read(write("prompt.txt", text), ["text"])
