"""MySQL's logins, and the other databases that statements name: PyMySQL and mysqlclient."""

from __future__ import annotations

import re
from weakref import WeakKeyDictionary

from .logins import NO_DATABASE, announce, login_effect, report_database, text
from .patching import observe
from .sockets import socket_address
from .system import os
from .tls import tls_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_COM_INIT_DB, _COM_QUERY = 2, 3
_NAME = r"(`(?:[^`]|``)+`|[\w$]+)"
_STRING = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_DATABASE = rf"\b(?:use(?!\s+(?:index|key)\b)|database|schema)\b\s*(?:if\s+(?:not\s+)?exists\b\s*)?{_NAME}"
_BEFORE_TABLE = (
    "from|into|update|insert|replace|ignore|table|join|truncate|exists|call|view|trigger|procedure|function|to"
)
# Strings are matched too, so that what is in them is passed over.
_IN_STATEMENT = re.compile(rf"{_STRING}|{_DATABASE}|\b(?:{_BEFORE_TABLE})\b\s*{_NAME}\s*\.", re.I | re.S)
_IN_LIST = re.compile(rf"{_DATABASE}|{_NAME}\s*\.", re.I)
_VERB = re.compile(r"\s*(?:(select|show|set)|(drop|rename))\b", re.I)
_SYSTEM_DATABASES = ("information_schema", "performance_schema")

_logins: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()


def _report_named(connection: Any, query: Any) -> None:
    statement = text(query) or ""
    verb = _VERB.match(statement)
    if connection not in _logins or (verb and verb[1] and ";" not in statement):
        return
    for names in (_IN_LIST if verb and verb[2] else _IN_STATEMENT).findall(statement):
        name = names[0] or names[1]
        name = name[1:-1].replace("``", "`") if name.startswith("`") else name
        if name and name.lower() not in _SYSTEM_DATABASES:
            report_database(_logins[connection], name)


def _pymysql_command(connection: Any, command: int, sql: Any) -> None:
    """Every command passes here, and the first comes once the login has worked."""
    if connection not in _logins and connection._sock:
        tls = tls_settings(getattr(connection._sock, "context", None))
        settings = {
            "ssl": "" if tls else None,
            "ssl-ca": tls.get("cacert"),
            "ssl-cert": tls.get("cert"),
            "ssl-key": tls.get("key"),
        }
        address = socket_address(connection.unix_socket or (connection.host, connection.port))
        login = login_effect("mysql", address, connection.user, connection.password, settings)
        report_database(login, text(connection.db) or NO_DATABASE)
        _logins[connection] = login
    if command == _COM_QUERY:
        _report_named(connection, sql)
    elif command == _COM_INIT_DB and connection in _logins:
        report_database(_logins[connection], text(sql))


def hook_pymysql(module: Any) -> None:
    announce("mysql")
    observe(module.Connection, "_execute_command", _pymysql_command)


def _mysqlclient_connected(_result: None, connection: Any, *args: Any, **named: Any) -> None:
    given = {**dict(zip(("host", "user", "password", "database", "port", "unix_socket"), args)), **named}
    ssl = given["ssl"] if isinstance(given.get("ssl"), dict) else {}
    files = {
        "defaults-file": given.get("read_default_file"),
        **{f"ssl-{name}": ssl.get(name) for name in ("ca", "cert", "key")},
    }
    settings = {name: os.path.abspath(os.path.expanduser(file)) for name, file in files.items() if file}
    host, _, way = connection.get_host_info().partition(" via ")
    address = socket_address((host.lower(), connection.port))
    if "TCP" not in way and given.get("unix_socket"):
        address = socket_address(given["unix_socket"])
    elif "TCP" not in way:
        settings["protocol"] = "socket"
    login = login_effect("mysql", address, given.get("user"), given.get("password", given.get("passwd")), settings)
    database = given.get("database", given.get("db"))
    # An option file may name the database.
    is_unknown = not database and (given.get("read_default_file") or given.get("read_default_group"))
    _logins[connection] = login
    report_database(login, None if is_unknown else text(database) or NO_DATABASE)


def hook_mysqlclient(module: Any) -> None:
    def selecting(connection: Any, database: Any) -> None:
        report_database(_logins[connection], text(database))

    announce("mysql")
    observe(module.Connection, "__init__", after=_mysqlclient_connected)
    observe(module.Connection, "query", _report_named)
    observe(module.Connection, "select_db", selecting)
