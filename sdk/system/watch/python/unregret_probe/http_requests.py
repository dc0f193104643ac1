"""Turns an HTTP request, as any library sends it, into an effect."""

from __future__ import annotations

from .patching import observe
from .sockets import socket_address
from .system import os
from .tls import tls_settings
from .wire import report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

MOST_BODY_BYTES = 16 << 20
_DYNAMODB_READS = tuple(
    f"DynamoDB_20120810.{verb}" for verb in ("Get", "BatchGet", "TransactGet", "Query", "Scan", "Describe", "List")
)

_read_origins: set[tuple[int, str]] = set()
# By the `host:port` to which a proxy was asked for a tunnel.
_proxies: dict[str, str] = {}
# By access key.
_aws_secrets: dict[str, str] = {}


def hook_botocore(module: Any) -> None:
    def signing(signer: Any, *_: Any, **_named: Any) -> None:
        if signer.credentials:
            _aws_secrets[signer.credentials.access_key] = signer.credentials.secret_key

    observe(module.SigV4Auth, "canonical_request", signing)


def _is_read(method: str, target: str, headers: dict[str, str]) -> bool:
    if method not in ("GET", "HEAD", "OPTIONS"):
        return headers.get("x-amz-target", "").startswith(_DYNAMODB_READS)
    overridden = any(name.startswith(("x-http-method", "x-method")) for name in headers)
    return not overridden and "_method" not in target.partition("?")[2]


def _body_text(body: Any, headers: dict[str, str]) -> str | None:
    if headers.get("content-length", "0") == "0" and "transfer-encoding" not in headers:
        return ""
    data = body.encode() if isinstance(body, str) else body
    if not isinstance(data, (bytes, bytearray)) or not 0 < len(data) <= MOST_BODY_BYTES:
        return None
    return data.decode("utf-8", "surrogateescape")


def _authority(peer: Any) -> str:
    return (
        "localhost"
        if not isinstance(peer, tuple)
        else f"[{peer[0]}]:{peer[1]}"
        if ":" in peer[0]
        else f"{peer[0]}:{peer[1]}"
    )


def _proxy_url(scheme: str, peer: Any, authorization: str) -> str:
    from binascii import a2b_base64

    login = a2b_base64(authorization[6:]).split(b":", 1) if authorization.lower().startswith("basic ") else []
    escaped = ":".join(["".join([f"%{byte:02X}" for byte in part]) for part in login])
    return f"{scheme}://{escaped}{escaped and '@'}{_authority(peer)}"


def report_request(
    method: str, target: str, fields: Iterable[tuple[str, str]], body: Any, peer: Any, context: Any
) -> None:
    """`target` is as in the request's first line. `peer` is a host and port, or a socket's path. `context` is for TLS."""
    headers: dict[str, str] = {}
    for name, value in fields:
        earlier = headers.get(name.lower())
        headers[name.lower()] = value if earlier is None else f"{earlier}, {value}"
    scheme = "http" if context is None else "https"
    is_to_proxy = not target.startswith(("/", "*"))
    proxy = _proxy_url(scheme, peer, headers.pop("proxy-authorization", "")) if is_to_proxy else None
    if method == "CONNECT":
        _proxies[target] = proxy or ""
        return
    host = headers.get("host") or _authority(peer)
    if context is not None and not proxy:
        proxy = _proxies.get(host) or _proxies.get(f"{host}:443")
    url = target if is_to_proxy else f"{scheme}://{host}{target.lstrip('*')}"
    route = {"does": "request", "proxy": proxy, "address": None if proxy else socket_address(peer)}
    if not _is_read(method, target, headers):
        key = headers.get("authorization", "").partition("Credential=")[2].partition("/")[0]
        request = {"method": method, "url": url, "headers": headers, "body": _body_text(body, headers)}
        report({**route, **request, **tls_settings(context), "awsSecret": _aws_secrets.get(key)})
        return
    origin = "/".join(url.split("/")[:3]) + "/"
    if (os.getpid(), origin) not in _read_origins:
        _read_origins.add((os.getpid(), origin))
        report({**route, "method": "GET", "url": origin, "headers": {}})
