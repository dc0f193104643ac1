"""Finds each request in the clear: in http.client (and so urllib, requests and boto3), httpcore (httpx) and aiohttp."""

from __future__ import annotations

from .faults import ForProgram
from .http_requests import report_request
from .patching import callers_local, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# From `send` up to urllib3's `request`, which has the body that it sends after the head.
_FRAMES_TO_BODY = 6


def _peer(connected_to: Any, host: str, port: int) -> Any:
    """Libraries that speak over a Unix socket name a host all the same."""
    return (host, port) if isinstance(connected_to, tuple) else connected_to


def _lines(head: bytes) -> tuple[list[str], list[tuple[str, str]]]:
    first, *lines = head.decode("latin-1").split("\r\n")
    return first.split(" "), [(name, value.strip()) for name, _, value in (line.partition(":") for line in lines)]


def http_client_send(connection: Any, data: Any) -> None:
    method = getattr(connection, "_method", None) or ""
    if not isinstance(data, bytes) or not data.startswith((f"{method} ".encode(), b"CONNECT ")):
        return
    head, _, body = data.partition(b"\r\n\r\n")
    words, fields = _lines(head)
    # A test's stand-in for a socket leads nowhere.
    socket = getattr(connection.sock, "socket", connection.sock)
    if len(words) != 3 or not words[2].startswith("HTTP/1.") or not hasattr(type(socket), "getpeername"):
        return
    try:
        peer = _peer(socket.getpeername(), connection.host, connection.port)
    except OSError:
        return
    body = body or callers_local("message_body", "body", depth=_FRAMES_TO_BODY)
    report_request(words[0], words[1], fields, body, peer, getattr(connection.sock, "context", None))


def hook_http_client(module: Any) -> None:
    """Before Python 3.10, `send` raises no audit event. That event comes once it has connected."""

    def sending(connection: Any, data: Any) -> None:
        if connection.sock is None and connection.auto_open:
            try:
                connection.connect()
            except Exception as error:
                raise ForProgram(error) from None
        http_client_send(connection, data)

    observe(module.HTTPConnection, "send", sending)


def _context_of(stream: Any) -> Any:
    return getattr(stream.get_extra_info("ssl_object"), "context", None)


def _httpcore_send(connection: Any, request: Any, *_: Any, **_named: Any) -> None:
    stream, url = connection._network_stream, request.url
    connected_to = stream.get_extra_info("server_addr")
    if connected_to is None and stream.get_extra_info("socket") is None:
        return
    fields = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in request.headers]
    body = getattr(request.stream, "_stream", None) or getattr(request.stream, "_content", None)
    peer = _peer(connected_to or stream.get_extra_info("socket").getpeername(), url.host.decode(), url.origin.port)
    report_request(request.method.decode(), url.target.decode("latin-1"), fields, body, peer, _context_of(stream))


def hook_httpcore(module: Any) -> None:
    for name in ("HTTP11Connection", "AsyncHTTP11Connection", "HTTP2Connection", "AsyncHTTP2Connection"):
        # Without the package h2, the last two are empty classes.
        if hasattr(getattr(module, name), "_send_request_headers"):
            observe(getattr(module, name), "_send_request_headers", _httpcore_send)


def _aiohttp_send(request: Any, connection: Any) -> None:
    transport, url = connection.transport, request.url
    connected_to = transport and transport.get_extra_info("peername")
    if not isinstance(connected_to, (tuple, str)):
        return
    target, server = url.raw_path_qs, url
    if request.method == "CONNECT":
        target = f"{url.raw_host}:{url.port}"
    elif request.proxy and not request.is_ssl():
        target, server = str(url), request.proxy
    peer = connected_to[:2] if request.method == "CONNECT" else _peer(connected_to, server.raw_host, server.port)
    body = getattr(request.body, "_value", request.body)
    report_request(request.method, target, request.headers.items(), body, peer, _context_of(transport))


def hook_aiohttp(module: Any) -> None:
    observe(module.ClientRequest, "send", _aiohttp_send)
