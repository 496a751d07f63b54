"""`repass serve`."""

import gc
import os
import signal
import socket
from argparse import Namespace
from ipaddress import ip_address

from repass.bundle.manifest import open_bundle
from repass.errors import RepassError, log, missing_extra
from repass.progress import show_progress
from repass.server.answering import Answerer
from repass.server.requests import Limits

_TOKEN = "REPASS_TOKEN"


def serve_command(arguments: Namespace) -> None:
    try:
        import uvicorn

        from repass.server.app import make_app
    except ImportError:
        raise missing_extra("serve", "`repass serve`") from None
    token = os.environ.get(_TOKEN, "").strip() or None
    with _bound(arguments.host, arguments.port) as listener:
        address, port = listener.getsockname()[:2]
        if not ((loopback := ip_address(address).is_loopback) or token or arguments.no_token):
            cause = f"on {address}, other machines could use this server."
            raise RepassError(f"{cause} Set {_TOKEN} to a secret, or allow all with --no-token.")
        answerer = Answerer(open_bundle(arguments.bundle, arguments.allow_code))
        answerer.warm_up()
        limits = Limits(arguments.max_body << 20, arguments.max_depth, arguments.max_queue)
        app = make_app(answerer, limits, token, loopback and not arguments.no_token)
        config = uvicorn.Config(app, log_level="warning", ws="none", server_header=False)
        show_progress(False)
        gc.freeze()  # collections then pass over the models, and stay short
        gc.set_threshold(10_000)
        server = uvicorn.Server(config)
        # uvicorn finishes the requests under way, and then raises the signal again.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        listener.listen()
        host = f"[{address}]" if ":" in address else address
        log.info("Serving %s on http://%s:%d, with docs at /docs", arguments.bundle, host, port)
        server.run([listener])


def _bound(host: str, port: int) -> socket.socket:
    """A socket that does not listen yet, so that a taken port shows before any model loads."""
    if not 0 <= port <= 65535:
        raise RepassError(f"--port {port}: a port is from 1 to 65535, or 0 for any free one.")
    listener = None
    try:
        # With the protocol named, asyncio turns off Nagle's delay of 40 ms.
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP)
        family, kind, protocol, _, address = min(found, key=lambda each: each[0])  # IPv4 first
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name != "nt")
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        cause = f"cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}."
        raise RepassError(f"{cause} Choose another --host or --port.") from None
    return listener
