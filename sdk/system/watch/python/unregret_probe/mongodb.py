"""MongoDB's logins, and the databases that commands write to: pymongo, with asyncio or without."""

from __future__ import annotations

import sys

from .logins import NO_DATABASE, announce, login_effect, report_database
from .patching import callers_local, observe
from .sockets import socket_address
from .tls import tls_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_POOLS = ("pymongo.pool", "pymongo.synchronous.pool", "pymongo.asynchronous.pool")
# A program that sends only these costs no backup. Any command that is not listed counts as a write.
_CHANGES_NOTHING = frozenset(
    """hello ismaster isMaster saslStart saslContinue authenticate ping buildinfo buildInfo endSessions killCursors find getMore
    count distinct explain listCollections listIndexes dbstats dbStats collstats collStats""".split()
)
_SYSTEM_DATABASES = ("admin", "$external")


def _login(connection: Any) -> dict[str, Any]:
    credentials = connection.opts._credentials
    context = connection.opts._ssl_context
    tls = tls_settings(context)
    settings = {
        "tls": context and "true",
        "tlsCAFile": tls.get("cacert"),
        "tlsCertificateKeyFile": tls.get("cert"),
        "tlsAllowInvalidCertificates": tls.get("insecure") and "true",
        "authSource": credentials and credentials.source,
        "authMechanism": credentials.mechanism if credentials and credentials.mechanism != "DEFAULT" else None,
    }
    host, port = connection.address
    address = socket_address(host if host.endswith(".sock") else (host, port))
    return login_effect(
        "mongodb", address, credentials and credentials.username, credentials and credentials.password, settings
    )


def _databases(command: Any, current: str) -> list[str | None]:
    name = next(iter(command))
    if name == "bulkWrite":
        return [None]
    if name == "renameCollection":
        return [command[side].partition(".")[0] for side in (name, "to")]
    if name == "aggregate":
        stage = (command["pipeline"] or [{}])[-1]
        into = stage.get("$out") or stage.get("$merge")
        into = into.get("into", into) if isinstance(into, dict) else into
        return [into.get("db", current) if isinstance(into, dict) else current if into else NO_DATABASE]
    return [NO_DATABASE if name in _CHANGES_NOTHING or current in _SYSTEM_DATABASES else current]


def _sending(connection: Any, command: Any) -> None:
    """Every command passes here just before it is sent. Only the caller has the database's name."""
    for database in _databases(command, callers_local("dbname", "db_name") or NO_DATABASE):
        report_database(_login(connection), database)


def hook_pymongo(_module: Any) -> None:
    announce("mongodb")
    pools = [vars(sys.modules[name]) for name in _POOLS if name in sys.modules]
    for connection in {
        pool[name] for pool in pools for name in ("Connection", "AsyncConnection", "SocketInfo") if name in pool
    }:
        observe(connection, "add_server_api", _sending)
