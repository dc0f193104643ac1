"""Reports the connections that a program opens, and the ports on which it serves."""

from __future__ import annotations

import _socket

from .patching import observe
from .system import os, wire_text
from .wire import Connection, report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

own_ports: set[int] = set()


def socket_address(address: Any) -> dict[str, Any]:
    """A host with its port, or a socket's path, as effects spell it."""
    if isinstance(address, tuple):
        return {"host": os.fsdecode(address[0]) or "localhost", "port": address[1]}
    path = os.fsdecode(address)
    return {"socket": wire_text(path if path.startswith("\0") else os.path.abspath(path))}


def _connect(socket: Any, address: Any) -> None:
    families = (_socket.AF_INET, _socket.AF_INET6, getattr(_socket, "AF_UNIX", None))
    if not isinstance(socket, Connection) and socket.type == _socket.SOCK_STREAM and socket.family in families:
        report({"does": "connect", "address": socket_address(address)})


def _listening(_result: None, socket: Any, *_: Any) -> None:
    address = _socket.socket.getsockname(socket)
    port = address[1] if isinstance(address, tuple) else None
    own_ports.update([port] if port else [])
    report({"does": "listen", "port": port})


def hook_socket(module: Any) -> None:
    """No audit event tells the port that the system chose."""
    observe(module.socket, "listen", after=_listening)


SOCKET_EVENTS: dict[str, Callable[..., None]] = {"socket.connect": _connect}
