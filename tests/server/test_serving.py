"""`repass serve` as a process, on a port of its own choice."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

# It holds a request that has the word "wait" until the file `go` is there.
GATE = """
import os, time

def gate(text):
    if text == "wait":
        open(os.environ["PLACE"] + "/waiting", "w").close()
        while not os.path.exists(os.environ["PLACE"] + "/go"):
            time.sleep(0.01)
    return 0
"""


class Server:
    def __init__(self, *flags, **environment):
        command = [sys.executable, "-m", "repass", "serve", "bundle", "--port", "0", *flags]
        environment = os.environ | {"PLACE": str(Path.cwd())} | environment
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
        started = next(line for line in self.process.stderr if "Serving" in line)
        self.port = int(re.search(r":(\d+),", started)[1])

    def ask(self, path, body=None, **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def apply(self, *segments, **headers):
        status, body = self.ask("/v1/apply", json.dumps({"segments": segments}), **headers)
        return status, json.loads(body)

    def metric(self, name):
        return float(re.search(rf"^{name} (.*)", self.ask("/metrics")[1], re.M)[1])


@pytest.fixture
def serve(repass, toy, write):
    write("gate.py", GATE)
    features = ["-f", "ngram,train=text.txt", "-f", "gate.py:gate"]
    repass("rescore", "test.jsonl", "--dev", "dev.jsonl", *features, "--metric=wer", "--work=w")
    repass("export", "w", "-o", "bundle")
    servers = []

    def serve(*flags, **environment):
        servers.append(Server("--allow-code", *flags, **environment))
        return servers[-1]

    yield serve
    for server in servers:
        server.process.kill()
        server.process.communicate()


def said(text):
    return {"hyps": [{"text": text, "score": 0}]}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_answers_and_refusals(serve):
    server = serve("--max-body", "1")
    assert server.ask("/health") == (200, '{"status":"ok"}')
    segments = [*map(json.loads, Path("test.jsonl").read_text().splitlines())]
    expected = Path("w/output/test.txt").read_text().splitlines()
    with ThreadPoolExecutor(8) as clients:
        each = [body["segments"][0] for _, body in clients.map(server.apply, segments)]
    assert [own["text"] for own in each] == expected
    assert [own["id"] for own in each] == [segment["id"] for segment in segments]
    assert server.apply(*segments) == (200, {"segments": each})
    assert server.apply() == (200, {"segments": []})
    assert server.metric("repass_segments_total") == 120

    status, body = server.apply({"hyps": [{"text": "no score"}]})
    assert status == 422 and "lack the columns score" in body["detail"]
    assert server.ask("/v1/apply", "", **{"Content-Length": str(2 << 20)})[0] == 413
    assert server.ask("/v1/apply", iter([b" " * (1 << 20), b"{}"]))[0] == 413, "with no length"
    assert server.apply(said("a"), Origin="https://example.org")[0] == 403
    assert server.apply(said("a"), Host="example.org")[0] == 403
    assert server.apply(said("a"), Origin=f"http://127.0.0.1:{server.port}")[0] == 200
    assert "/v1/apply" in json.loads(server.ask("/openapi.json")[1])["paths"]


def test_a_token_guards_all_but_health(serve):
    server = serve(REPASS_TOKEN="open-sesame")
    assert server.apply(said("a"))[0] == server.ask("/metrics")[0] == 401
    assert server.apply(said("a"), Authorization="Bearer wröng")[0] == 401
    assert server.apply(said("a"), Authorization="Bearer open-sesame", Host="a.org")[0] == 200
    assert server.ask("/health")[0] == 200


def test_waiting_requests_are_batched_and_outlast_sigterm(serve):
    server = serve("--max-queue", "4")
    with ThreadPoolExecutor(4) as clients:
        answers = [clients.submit(server.apply, said("wait"))]
        until(Path("waiting").exists)
        answers += [clients.submit(server.apply, said(text)) for text in "abc"]
        until(lambda: server.metric("repass_queue") == 4)
        assert server.apply(said("one too many"))[0] == 429
        Path("go").touch()
        assert [own.result()[1]["segments"][0]["text"] for own in answers] == ["wait", *"abc"]
        assert server.metric("repass_batch_requests_count") == 2

        for name in ("go", "waiting"):
            Path(name).unlink()
        last = clients.submit(server.apply, said("wait"))
        until(Path("waiting").exists)
        server.process.terminate()
        until(lambda: not is_listening(server.port))
        Path("go").touch()
        assert last.result()[0] == 200 and server.process.wait(60) == 0


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_it_does_not_start_unguarded_or_on_a_taken_port(repass, monkeypatch):
    monkeypatch.delenv("REPASS_TOKEN", raising=False)
    assert "REPASS_TOKEN" in repass("serve", "b", "--host=0.0.0.0", "--port=0", status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "cannot listen" in repass("serve", "b", "--port", port, status=2).err
