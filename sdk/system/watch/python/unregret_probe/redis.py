"""Redis's logins, and the numbered databases that commands reach: redis-py, with asyncio or without."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from .faults import shielded
from .logins import NO_DATABASE, announce, login_effect, report_database, text
from .patching import observe
from .sockets import socket_address
from .system import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A program that sends only these costs no backup. Any command that is not listed counts as a write.
_CHANGES_NOTHING = frozenset(
    """AUTH HELLO CLIENT PING INFO COMMAND CLUSTER SENTINEL READONLY SELECT MULTI EXEC WATCH UNWATCH PUBLISH SUBSCRIBE PSUBSCRIBE
    DBSIZE KEYS SCAN EXISTS TYPE TTL PTTL GET MGET HGET HMGET HGETALL LLEN LRANGE SCARD SMEMBERS ZCARD ZRANGE XLEN XRANGE""".split()
)
# Where a command has the numbers of further databases.
_NUMBERS = {"MOVE": slice(2, 3), "SWAPDB": slice(1, 3)}

# By connection: the database that a command has selected, and those that are reported.
_selected: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
_reported: WeakKeyDictionary[Any, set[str | None]] = WeakKeyDictionary()


def _login(connection: Any) -> dict[str, Any]:
    address = socket_address(getattr(connection, "path", None) or (connection.host, int(connection.port)))
    settings = {}
    if hasattr(connection, "certfile"):
        files = {"cacert": connection.ca_certs, "cert": connection.certfile, "key": connection.keyfile}
        settings = {"tls": "true", **{name: os.path.abspath(file) for name, file in files.items() if file}}
    holder = getattr(connection, "credential_provider", None) or connection
    return login_effect(
        "redis", address, getattr(holder, "username", None), getattr(holder, "password", None), settings
    )


def _number(word: Any) -> str:
    return text(word) or "0"


def _databases(connection: Any, words: Any) -> list[str | None]:
    name = (text(words[0]) or "").partition(" ")[0].upper()
    if name == "SELECT" and len(words) == 2:
        _selected[connection] = _number(words[1])
    if name in _CHANGES_NOTHING:
        return [NO_DATABASE]
    if name == "FLUSHALL":
        return [None]
    others = words[_NUMBERS.get(name, slice(0))]
    if name == "COPY":
        others = [number for option, number in zip(words[3:], words[4:]) if (text(option) or "").upper() == "DB"]
    # A connection that is opened again is back in its first database.
    return [_number(connection.db), *filter(None, [_selected.get(connection)]), *map(_number, others)]


def _sending(connection: Any, *words: Any, **_named: Any) -> None:
    # A subclass with no socket, such as fakeredis's, reaches no server.
    socket = getattr(connection, "_sock", None) or getattr(connection, "_writer", None)
    if not words or type(socket).__module__.startswith(("fakeredis", "unittest")):
        return
    reported = _reported.setdefault(connection, set())
    for database in _databases(connection, words):
        if database not in reported:
            report_database(_login(connection), database)
            reported.add(database)


def _packing(connection: Any, commands: Any) -> tuple[Any, ...]:
    """A pipeline's commands may be an iterator, which the library must get whole even after a fault in here."""
    listed = list(commands)
    for words in listed:
        shielded(_sending, (connection, *words))
    return connection, listed


def hook_redis(module: Any) -> None:
    announce("redis")
    connection = getattr(module, "AbstractConnection", module.Connection)
    observe(connection, "send_command", _sending)
    observe(connection, "pack_commands", _packing)
