"""The routes, who may call them, and what is counted."""

import asyncio
import secrets
import time
from ipaddress import ip_address
from urllib.parse import urlsplit

import prometheus_client as prometheus
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from repass import __version__
from repass.server import schema
from repass.server.answering import Answerer
from repass.server.batching import Batcher
from repass.server.requests import Limits, Refusal, parse_request

_BODY_SECONDS = 60
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class Metrics:
    def __init__(self) -> None:
        self.registry = own = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=own)
        self.requests = prometheus.Counter("repass_requests", "Requests", ["status"], registry=own)
        self.segments = prometheus.Counter("repass_segments", "Segments answered", registry=own)
        self.under_way = prometheus.Gauge("repass_queue", "Requests under way", registry=own)
        self.seconds = prometheus.Histogram("repass_request_seconds", "Latency", registry=own)
        self.batches = prometheus.Histogram(
            "repass_batch_requests",
            "Requests answered together",
            buckets=[2**power for power in range(9)],
            registry=own,
        )


def make_app(answerer: Answerer, limits: Limits, token: str | None, loopback: bool) -> FastAPI:
    """With no `token`, a server on `loopback` answers only programs, and its own page of docs."""
    app = FastAPI(title="repass", version=__version__, redoc_url=None)
    metrics, under_way = Metrics(), set[int]()
    batcher = Batcher(answerer, metrics.batches.observe)
    metrics.under_way.set_function(under_way.__len__)

    def admit(request: Request) -> None:
        if token is not None:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            is_right = secrets.compare_digest(given.strip().encode("latin-1"), token.encode())
            if scheme.lower() != "bearer" or not is_right:
                raise Refusal(401, "send the server's token, as `Authorization: Bearer TOKEN`.")
        elif loopback and not _is_local(request):
            cause = "with no token, this server answers neither web pages nor other hosts' names."
            raise Refusal(403, f"{cause} Call it as 127.0.0.1, or start it with REPASS_TOKEN set.")

    async def answered(request: Request) -> Response:
        admit(request)
        if len(under_way) >= limits.queue:
            raise Refusal(429, f"{limits.queue} requests are under way already. Try again soon.")
        under_way.add(id(request))
        try:
            parsed = parse_request(await _body(request, limits.body), limits)
            answer = await batcher.answer(parsed) if parsed.segments else []
        finally:
            under_way.discard(id(request))
        if isinstance(answer, Refusal):
            raise answer
        metrics.segments.inc(len(answer))
        return _json({"segments": answer})

    @app.post("/v1/apply", openapi_extra=schema.REQUEST, responses=schema.RESPONSES)
    async def apply(request: Request) -> Response:
        """The bundle's output for each segment, in the same order."""
        started = time.perf_counter()
        try:
            response = await answered(request)
        except Refusal as refusal:
            response = _refused(refusal)
        metrics.requests.labels(response.status_code).inc()
        metrics.seconds.observe(time.perf_counter() - started)
        return response

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the models are loaded. It needs no token."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse, responses=schema.refusals(401, 403))
    async def metrics_page(request: Request) -> Response:
        """For Prometheus."""
        try:
            admit(request)
        except Refusal as refusal:
            return _refused(refusal)
        page = prometheus.generate_latest(metrics.registry)
        return Response(page, media_type=prometheus.CONTENT_TYPE_LATEST)

    return app


def _is_local(request: Request) -> bool:
    """Any web page can send to 127.0.0.1, and read the answer if its own name then points there."""
    host, origin = request.headers.get("host", "localhost"), request.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname or ""
        is_loopback = name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
    return is_loopback and origin in (None, f"http://{host}")


async def _body(request: Request, limit: int) -> bytes:
    too_large = Refusal(413, f"a body may have {limit:,} bytes. Send fewer segments at a time.")
    if (length := request.headers.get("content-length", "")).isdecimal() and int(length) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, f"the body did not arrive within {_BODY_SECONDS} seconds.") from None
    return bytes(body)


def _json(body: object, status: int = 200) -> Response:
    content = to_json(body, inf_nan_mode="null")
    return Response(content, status, _HEADERS.get(status), "application/json")


def _refused(refusal: Refusal) -> Response:
    return _json({"detail": str(refusal)}, refusal.status)
