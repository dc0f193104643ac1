"""Sets the probe up: one audit hook, and hooks for the libraries that raise no audit event."""

from __future__ import annotations

import sys

from .children import CHILD_EVENTS, hide_added_variables, hook_fork_exec, hook_subprocess
from .faults import hide_frames, shielded
from .files import FILE_EVENTS, OPENS_TO_WRITE, TREE_EVENTS, hook_dbm
from .notes import KERNEL, note_blind_spot, note_probed
from .patching import after_import
from .sockets import SOCKET_EVENTS, hook_socket
from .system import os, wire_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# By a library's module: the probe's module, which is loaded only then, and the function there that hooks it.
_LIBRARIES = {
    "ssl": "tls.hook_ssl",
    "httpcore": "http_clients.hook_httpcore",
    "aiohttp.client_reqrep": "http_clients.hook_aiohttp",
    "botocore.auth": "http_requests.hook_botocore",
    "imaplib": "imap.hook_imaplib",
    "psycopg2._psycopg": "postgres.hook_psycopg2",
    "psycopg": "postgres.hook_psycopg",
    "asyncpg": "postgres.hook_asyncpg",
    "pymysql.connections": "mysql.hook_pymysql",
    "MySQLdb.connections": "mysql.hook_mysqlclient",
    "redis.connection": "redis.hook_redis",
    "redis.asyncio.connection": "redis.hook_redis",
    "pymongo": "mongodb.hook_pymongo",
}
if sys.version_info < (3, 10):
    _LIBRARIES["http.client"] = "http_clients.hook_http_client"


def _lazily(path: str) -> Callable[..., None]:
    module, function = path.split(".")
    return lambda *args: getattr(__import__(module, level=1), function)(*args)


def _import(_name: str, extension: str | None, *_: Any) -> None:
    """The event names a file only when it loads an extension."""
    if extension and os.path.basename(os.path.dirname(extension)) not in ("lib-dynload", "DLLs"):
        note_blind_spot()


def _audit_hook(handlers: dict[str, Callable[..., None]]) -> Callable[[str, tuple[Any, ...]], None]:
    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in handlers and (event != "open" or args[2] & OPENS_TO_WRITE):
            try:
                shielded(handlers[event], args)
            except BaseException as error:
                hide_frames(error)
                raise

    return hook


def start(probe_folder: str) -> None:
    hide_added_variables(probe_folder)
    hooks = {"socket": hook_socket, "_posixsubprocess": hook_fork_exec, "subprocess": hook_subprocess}
    handlers = {**TREE_EVENTS, "http.client.send": _lazily("http_clients.http_client_send")}
    if not KERNEL:
        hooks.update(_gdbm=hook_dbm, _dbm=hook_dbm)
        native = {"import": _import, "ctypes.dlsym": lambda *_: note_blind_spot()}
        handlers.update({**FILE_EVENTS, **CHILD_EVENTS, **SOCKET_EVENTS, **native})
    after_import({**hooks, **{name: _lazily(path) for name, path in _LIBRARIES.items()}})
    sys.addaudithook(_audit_hook(handlers))
    names = [sys.executable, *getattr(sys, "orig_argv", [])[:1], *getattr(sys, "argv", [])[:1]]
    note_probed(sorted({wire_text(os.path.basename(name)) for name in names if name and not name.startswith("-")}))
