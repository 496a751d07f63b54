"""A mock of an OpenAI-compatible server, on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def chat(content, ending="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": ending}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}, {}


def failure(status, message="no", **headers):
    return status, {"error": {"message": message}}, headers


def asked(body):
    """The segment, which ends the built-in prompts."""
    return body["messages"][-1]["content"].rpartition("\n")[2].partition(": ")[2]


@contextmanager
def serving(answer=asked):
    """`answer` gives a request's reply: a text, or a status, a body and headers."""
    server = SimpleNamespace(answer=answer, bodies=[], headers=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.bodies.append(body)
            server.headers.append({name.lower(): own for name, own in self.headers.items()})
            reply = server.answer(body)
            status, content, headers = chat(reply) if isinstance(reply, str) else reply
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            usual = {"content-length": len(data), "content-type": "application/json"}
            with suppress(ConnectionError):  # the client has given up
                self.send_response(status)
                for name, value in (usual | headers).items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        server.url = f"http://127.0.0.1:{http.server_port}/v1"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            http.shutdown()
