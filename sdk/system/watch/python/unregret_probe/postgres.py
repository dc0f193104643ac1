"""PostgreSQL's logins, and the databases that statements create or drop: psycopg2, psycopg and asyncpg."""

from __future__ import annotations

import gc
import re

from .logins import announce, login_effect, report_database, text
from .patching import Observed, observe
from .sockets import socket_address
from .system import os
from .tls import tls_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These statements cannot share a query with others, so only a query's start needs a look.
_ON_DATABASE = r"(?:\s|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*(?:create|drop)\s+database\s+(?:if\s+exists\s+)?"
_STATEMENT = re.compile(_ON_DATABASE + r'(?:"((?:[^"]|"")+)"|([\w$]+)|%)', re.I)
_START_LENGTH = 1000
_FILES = ("sslrootcert", "sslcert", "sslkey", "passfile")
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")


def _report_named(query: Any, login: Any, connection: Any) -> None:
    found = _STATEMENT.match(text(query[:_START_LENGTH]) or "")
    if found and found.lastindex:
        report_database(login(connection), found[1].replace('""', '"') if found[1] else found[2].lower())


def _libpq_login(connection: Any) -> dict[str, Any]:
    info = connection.info
    given = info.get_parameters() if hasattr(info, "get_parameters") else info.dsn_parameters
    settings = {name: os.path.abspath(given[name]) for name in _FILES if os.access(given.get(name, ""), os.F_OK)}
    if given.get("sslmode", "prefer") != "prefer":
        settings["sslmode"] = given["sslmode"]
    is_socket = info.host.startswith(("/", "@"))
    address = socket_address(f"{info.host}/.s.PGSQL.{info.port}" if is_socket else (info.host, info.port))
    return login_effect("postgres", address, info.user, info.password, settings)


def _libpq_connected(connection: Any, *_: Any, **_named: Any) -> None:
    report_database(_libpq_login(connection), connection.info.dbname)


def _psycopg2_execute(cursor: Any, query: Any = "", vars: Any = None) -> None:
    if cursor.connection.autocommit and not cursor.connection.closed:
        written = query.as_string(cursor) if hasattr(query, "as_string") else query
        if isinstance(written, (str, bytes)) and _STATEMENT.match(text(written[:_START_LENGTH]) or ""):
            _report_named(cursor.mogrify(written, vars), _libpq_login, cursor.connection)


def hook_psycopg2(module: Any) -> None:
    announce("postgres")
    observe(module, "_connect", after=_libpq_connected)
    # A type that is written in C takes no attributes, and a subclass would show. So change the table behind it.
    methods = gc.get_referents(vars(module.cursor))[0]
    methods["execute"] = Observed(methods["execute"], _psycopg2_execute)


def hook_psycopg(module: Any) -> None:
    def executing(cursor: Any, query: Any, **_named: Any) -> None:
        _report_named(query.query, _libpq_login, cursor.connection)

    announce("postgres")
    observe(
        module.BaseConnection, "__init__", after=lambda _result, connection, *_, **_named: _libpq_connected(connection)
    )
    observe(module.Cursor.__base__, "_maybe_prepare_gen", executing)


def _asyncpg_login(connection: Any) -> dict[str, Any]:
    params = connection._params
    tls = tls_settings(connection._transport.get_extra_info("sslcontext"))
    settings = {"sslrootcert": tls.get("cacert"), "sslcert": tls.get("cert"), "sslkey": tls.get("key")}
    if tls and params.sslmode is not None and _SSL_MODES[params.sslmode] != "prefer":
        settings["sslmode"] = _SSL_MODES[params.sslmode]
    password = None if callable(params.password) else params.password
    return login_effect("postgres", socket_address(connection._addr), params.user, password, settings)


def hook_asyncpg(module: Any) -> None:
    def connected(_result: None, connection: Any, *_: Any, **_named: Any) -> None:
        report_database(_asyncpg_login(connection), connection._params.database)

    def executing(connection: Any, query: Any, *_: Any, **_named: Any) -> None:
        _report_named(query, _asyncpg_login, connection)

    announce("postgres")
    observe(module.Connection, "__init__", after=connected)
    observe(module.Connection, "execute", executing)
    observe(module.Connection, "_get_statement", executing)
