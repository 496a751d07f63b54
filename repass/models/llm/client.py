"""The client of an OpenAI-compatible server, and the options that all its uses share."""

import json
import math
import os
import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from repass.errors import RepassError, excerpt, log
from repass.plugins.options import require
from repass.plugins.trust import require_trust
from repass.workers.requests import USAGE, Json, Rejected, Requests

if TYPE_CHECKING:
    from openai import OpenAI

_OPENAI = "https://api.openai.com"
_USUAL_KEY = "OPENAI_API_KEY"
_SHORTEST_KEY = 8  # a shorter one is a dummy, and may well be a word of a reply
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|::1")
_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent"}
_THINKING = re.compile(r"\s*<think>.*?</think>", re.DOTALL)
_ADVICE = {
    401: "Put its key in an environment variable, and name that in the option key_env.",
    404: "Check the model's name, and that the URL is the API's base, which often ends in /v1.",
    429: "Run again later, or with a lower concurrency.",
}


@dataclass(eq=False)
class Client:
    """A model behind an OpenAI-compatible server. Nothing is sent until there is text to ask about.

    Args:
        model: The model's name on the server.
        url: The API's base URL.
        key_env: The environment variable that holds the API key.
        concurrency: The most requests at once.
        timeout: Seconds to wait for one answer.
        retries: Further tries after a time-out, a 429 or a server error.
        extra: More fields for each request, as a table or JSON. A null removes a field.
    """

    model: str
    _: KW_ONLY
    url: str
    key_env: str | None = None
    concurrency: int = 4
    timeout: float = 300.0  # a small server answers one request at a time, while the rest wait
    retries: int = 4
    extra: dict[str, Any] | str | None = None
    _requests: Requests = field(default_factory=Requests, repr=False)

    def __post_init__(self) -> None:
        self.url = _checked_url(self.url)
        require_trust(self.url, "send your text to")
        require(
            self.concurrency > 0 and self.timeout > 0 and self.retries >= 0,
            "concurrency and timeout must be above 0, and retries at least 0.",
        )
        origin = urlsplit(self.url)
        homes = map(urlsplit, (_OPENAI, os.environ.get("OPENAI_BASE_URL", "")))
        # The variables OPENAI_... were set for these servers, and no other may see them.
        self._is_home = any(origin[:2] == home[:2] for home in homes)
        self._key = _key(self.key_env, self._is_home or _LOOPBACK.fullmatch(origin.hostname or ""))
        self._extra, self._slots = _table(self.extra), threading.Semaphore(self.concurrency)

    def replies(self, requests: Sequence[Json], lenient: bool = False) -> list[str | None]:
        """For requests with `messages`: each reply on one line, or None if it is not whole."""
        answers = self._answers(requests, lenient)
        if cut := sum(answer.get("ending") == "length" for answer in answers):
            log.warning(
                "%d of %d replies were cut off, and are not used. If the model thinks before it "
                "replies, raise the option max_tokens.",
                *(cut, len(answers)),
            )
        texts = (_THINKING.sub("", answer.get("text", ""), 1) for answer in answers)
        return [
            " ".join(filter(None, map(str.strip, text.splitlines())))
            if answer and answer["ending"] not in ("length", "content_filter", "abort", "error")
            else None
            for text, answer in zip(texts, answers, strict=True)
        ]

    def logprobs(self, texts: Iterable[str]) -> list[float]:
        """Of all of each text's tokens but the first. Some servers take 0 tokens for no limit."""
        asking = {"echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
        answers = self._answers([{"prompt": [text], **asking} for text in texts], False)
        return [answer["logprob"] for answer in answers]

    def _answers(self, requests: Sequence[Json], lenient: bool) -> list[Json]:
        bodies = [{"model": self.model, **each} for each in requests]
        for body in bodies:
            if self.url.startswith(f"{_OPENAI}/") and "messages" in body:  # others lack this name
                body["max_completion_tokens"] = body.pop("max_tokens")
        bodies = [{k: v for k, v in (b | self._extra).items() if v is not None} for b in bodies]
        return self._requests.answers(self, bodies, lenient)

    def send(self, request: Json) -> Json:
        """One request, which `openai` repeats after a time-out, a 429 or a server's error."""
        import openai

        path = "/chat/completions" if "messages" in request else "/completions"
        try:
            with self._slots:  # several threads may call one bundle
                text = self._hidden(self._client.post(path, body=request, cast_to=str))
        except openai.APIStatusError as error:
            raise self._status_error(error.status_code, error.response.text) from None
        except openai.APITimeoutError:
            cause = f"{self.url} gave no answer in {self.timeout:g} s, in {self.retries + 1} tries."
            raise RepassError(f"{cause} Raise the option timeout, or lower concurrency.") from None
        except openai.APIConnectionError as error:
            cause = f"the connection to {self.url} failed ({self._hidden(str(error.__cause__))})."
            raise RepassError(f"{cause} Check the URL, and that the server runs.") from None
        try:
            return _answer(request, json.loads(text))
        except (ValueError, LookupError, TypeError, AttributeError):
            cause = f"{self.url}{path} answered {excerpt(text, 200)}, which is not as OpenAI's API."
            raise RepassError(f"{cause} Check the URL.") from None

    def _status_error(self, status: int, body: str) -> RepassError:
        if status < 400:
            cause = f"{self.url} redirects (status {status}), and text goes only to a URL you gave."
            return RepassError(f"{cause} Give the final URL.")
        # An error about a key may quote a part of it.
        said = "" if status in (401, 403) else f": {excerpt(self._hidden(body), 300)}"
        message = f"{self.url} answered with status {status}{said}. {_ADVICE.get(status, '')}"
        return (Rejected if status in (400, 413, 422) else RepassError)(message.strip())

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_KEY else text

    @cached_property
    def _client(self) -> "OpenAI":
        import openai

        def sign(request: Any) -> None:
            for name in ["authorization"] if self._is_home else {*request.headers} - _HEADERS:
                del request.headers[name]
            if self._key:
                request.headers["authorization"] = f"Bearer {self._key}"

        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=self.url.startswith("https:"),  # a proxy could read plain HTTP
            event_hooks={"request": [sign]},
        )
        return openai.OpenAI(
            base_url=self.url,
            api_key="none",
            timeout=self.timeout,
            max_retries=self.retries,
            http_client=http,
        )


def _checked_url(url: str) -> str:
    """No message repeats it, since it may hold a password."""
    advice = "Give the API's base, such as http://127.0.0.1:8080/v1."
    require(
        not re.search(r"[@?#]", url),
        f"the URL is stored, so it may hold no user, password or query. {advice} For a key, name "
        "its environment variable in the option key_env.",
    )
    found = re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::(\d+))?(?:/[!-~]*)?", url)
    require(bool(found and int(found[1] or 0) < 1 << 16), f"the URL is not valid. {advice}")
    return url.rstrip("/").removesuffix("/chat/completions")


def _key(variable: str | None, trusted: object) -> str:
    """No message repeats the variable's name, in case the key was given in its place."""
    key = os.environ.get(variable or _USUAL_KEY, "").strip() if variable or trusted else ""
    require(bool(key or not variable), "key_env must name an environment variable that is set.")
    require(bool(re.fullmatch(r"[!-~]*", key)), "the API key holds a space or is not ASCII.")
    return key


def _table(extra: dict[str, Any] | str | None) -> Json:
    try:
        return {**(json.loads(extra) if isinstance(extra, str) else extra or {})}
    except (ValueError, TypeError):
        raise RepassError('extra must be a JSON object, such as {"top_k": 20}.') from None


def _answer(request: Json, response: Json) -> Json:
    """What is worth keeping of a response."""
    choice, usage = response["choices"][0], response.get("usage") or {}
    tokens = {name: int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")}
    if "messages" in request:
        content = choice["message"].get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        text = content.encode(errors="replace").decode()
        return {"text": text, "ending": choice.get("finish_reason"), USAGE: tokens}
    logprobs = choice.get("logprobs") or {}
    values, starts = logprobs.get("token_logprobs") or [], logprobs.get("text_offset")
    # Most servers list the one token that they wrote after the prompt's, but not all.
    ends_in_prompt = starts and starts[-1] < len(request["prompt"][0])
    lacks_it = ends_in_prompt and len(values) <= usage.get("prompt_tokens", len(values))
    values = values[1 : None if lacks_it or usage.get("completion_tokens") == 0 else -1]
    require(
        bool(values) and None not in values,
        "the server does not return a prompt's log probabilities (`echo` with `logprobs`), so it "
        "cannot score. Use one that does, such as vLLM, or the feature 'causal'.",
    )
    return {"logprob": math.fsum(values), USAGE: tokens}
