"""Reports the databases that a login may write to, each once in a process."""

from __future__ import annotations

from .faults import shielded
from .json_lines import encode
from .system import os
from .wire import report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# In place of a database's name: the program is connected, and has not chosen one to write to.
NO_DATABASE = ""

_announced: set[str] = set()
_reported: set[tuple[int, bytes]] = set()


def announce(engine: str) -> None:
    """Tells the watch that this process, and each fork of it, reports its logins to such servers."""
    if engine not in _announced:
        _announced.add(engine)
        effect = {"does": "client", "engine": engine}
        report(effect)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: shielded(report, (effect,)))


def text(value: Any) -> str | None:
    """Libraries take text or bytes, and an empty value for none."""
    return (
        (value.decode("utf-8", "surrogateescape") if isinstance(value, (bytes, bytearray)) else str(value))
        if value
        else None
    )


def login_effect(
    engine: str, address: dict[str, Any], user: Any, password: Any, settings: dict[str, Any]
) -> dict[str, Any]:
    login = {"user": text(user), "password": text(password), "settings": settings}
    return {"does": "database", "engine": engine, "address": address, **login}


def report_database(login: dict[str, Any], database: str | None) -> None:
    """None stands for all the databases of the server."""
    effect = {**login, "database": database}
    key = os.getpid(), encode(effect)
    # Other threads report too until the first has its answer, so none writes before the database is saved.
    if key not in _reported:
        report(effect)
        _reported.add(key)
