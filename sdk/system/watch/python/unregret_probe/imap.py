"""Reports imaplib's commands that change mail, with the messages that each one acts on."""

from __future__ import annotations

import _socket
import re
from weakref import WeakKeyDictionary

from .logins import announce, text
from .patching import observe
from .sockets import own_ports
from .tls import tls_settings
from .wire import report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_READS = frozenset(
    "CAPABILITY NOOP CHECK LOGOUT LIST LSUB STATUS SEARCH SORT THREAD UNSELECT IDLE ID ENABLE NAMESPACE".split()
)
_ON_MESSAGES = ("STORE", "COPY", "MOVE", "FETCH")
_MARKS_AS_READ = re.compile(r"\b(?:BODY|BINARY)\[|\bRFC822(?:\.TEXT)?(?![.\w])", re.I)
# A program that has worked on this many results of a search, one by one, is taken to go on through the next batch.
_LOOP_LENGTH = 3
_BATCH = 500


class _Session:
    """What the probe knows of one connection."""

    def __init__(self) -> None:
        self.login: dict[str, Any] = {}
        self.authenticator: Any = None
        self.folder: str | None = None
        self.is_read_only = False
        self.is_asking = False
        # The results of the last search that are not reported yet, whether they are UIDs, and how many were worked on.
        self.found: list[str] = []
        self.found_uids = False
        self.worked_on = 0


_sessions: WeakKeyDictionary[Any, _Session] = WeakKeyDictionary()
_answers: WeakKeyDictionary[Any, bytes] = WeakKeyDictionary()


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith('"') else word


def _login(imap: Any, session: _Session) -> dict[str, Any]:
    answer = text(_answers.get(session.authenticator)) if session.authenticator else None
    if answer and "\0" in answer:
        _, user, password = answer.split("\0")
        return {"user": user, "password": password}
    bearer = re.search(r"(?:user|\ba)=([^\x01,]+).*auth=Bearer ([^\x01]+)", answer or "", re.S)
    if bearer:
        return {"user": bearer[1], "password": bearer[2], "bearer": True}
    # `login_cram_md5` keeps the login in these attributes.
    return session.login or {
        "user": text(getattr(imap, "user", None)),
        "password": text(getattr(imap, "password", None)),
    }


def _ask(imap: Any, session: _Session, name: str, *args: str) -> list[bytes]:
    """Sends a read on the program's own connection, and leaves no trace in imaplib. No server renumbers during it."""
    kept = imap.untagged_responses, imap.tagnum, imap.literal, imap.debug
    imap.untagged_responses, imap.literal, imap.debug, session.is_asking = {}, None, 0, True
    try:
        status, _ = imap._simple_command(name, *args)
        answers: list[bytes] = imap.untagged_responses.pop(name, [])
        if status != "OK":
            raise imap.error(status)
        return answers
    finally:
        for kind, unasked in imap.untagged_responses.items():
            kept[0].setdefault(kind, []).extend(unasked)
        imap.untagged_responses, imap.tagnum, imap.literal, imap.debug = kept
        session.is_asking = False


def _uids_of(imap: Any, session: _Session, numbers: str) -> str:
    """Only this connection knows what its numbers mean, since it may not have heard yet of what others expunged."""
    answers = _ask(imap, session, "FETCH", numbers, "(UID)") if numbers else []
    return ",".join(re.findall(r"\bUID (\d+)", text(b" ".join(answers)) or ""))


def _with_batch(session: _Session, messages: str, by_uid: bool) -> str:
    """Saving a loop's messages at once spares a login for each."""
    if by_uid != session.found_uids or messages not in session.found:
        return messages
    session.worked_on += 1
    if session.worked_on < _LOOP_LENGTH:
        return messages
    start = max(session.found.index(messages) - _BATCH // 2, 0)
    batch = session.found[start : start + _BATCH]
    del session.found[start : start + _BATCH]
    return ",".join(batch)


def _uids_at_stake(imap: Any, session: _Session, name: str, args: list[str], by_uid: bool) -> str | None:
    try:
        if name in ("EXPUNGE", "CLOSE") and not by_uid:
            return _uids_of(
                imap, session, ",".join(b" ".join(_ask(imap, session, "SEARCH", "DELETED")).decode().split())
            )
        if name not in (*_ON_MESSAGES, "EXPUNGE") or not args:
            return None
        messages = _with_batch(session, args[0], by_uid)
        return messages if by_uid else _uids_of(imap, session, messages)
    except imap.error:
        return None


def _follow(imap: Any, session: _Session, name: str, args: list[str], by_uid: bool) -> bool:
    """Keeps up with the connection's state. Returns whether the command may change mail."""
    if name == "LOGIN":
        session.login = {"user": _unquoted(args[0]), "password": _unquoted(args[1])}
    elif name == "AUTHENTICATE":
        session.authenticator = getattr(imap.literal, "__self__", None)
    elif name in ("SELECT", "EXAMINE"):
        session.folder, session.is_read_only, session.found = _unquoted(args[0]), name == "EXAMINE", []
    elif name == "SEARCH":
        session.found_uids = by_uid
    if imap.state not in ("AUTH", "SELECTED") or name in _READS or name in ("SELECT", "EXAMINE"):
        return False
    if session.is_read_only and name in ("FETCH", "STORE", "EXPUNGE", "CLOSE"):
        return False
    return name != "FETCH" or bool(_MARKS_AS_READ.search(" ".join(args)))


def _commanding(imap: Any, *given: Any) -> None:
    session = _sessions.setdefault(imap, _Session())
    # A test's own server, or its stand-in for a socket, may answer only what it expects.
    if session.is_asking or not isinstance(imap.sock, _socket.socket) or imap.port in own_ports:
        return
    words = [text(word) or "" for word in given if word is not None]
    by_uid = words[0].upper() == "UID"
    name, args = words[by_uid].upper(), words[by_uid + 1 :]
    changes = _follow(imap, session, name, args, by_uid)
    if not changes and name != "LOGIN" and name != "AUTHENTICATE":
        return
    context = getattr(imap.sock, "context", None)
    tls = tls_settings(context)
    effect = {
        "does": "imap",
        "address": {"host": imap.host or "localhost", "port": int(imap.port)},
        "tls": "none" if context is None else "starttls" if imap._tls_established else "implicit",
        "insecure": tls.get("insecure"),
        "cacert": tls.get("cacert"),
    }
    if not changes:
        return report({**effect, "command": "NOOP"})
    uids = _uids_at_stake(imap, session, name, args, by_uid)
    if uids != "":
        report({**effect, **_login(imap, session), "folder": session.folder, "command": " ".join(words), "uids": uids})


def _receiving(imap: Any, kind: str, data: Any) -> None:
    session = _sessions.get(imap)
    if kind == "SEARCH" and session and not session.is_asking:
        session.found, session.worked_on = (text(data) or "").split(), 0


def hook_imaplib(module: Any) -> None:
    announce("imap")
    observe(module.IMAP4, "_command", _commanding)
    observe(module.IMAP4, "_append_untagged", _receiving)
    observe(module._Authenticator, "encode", lambda authenticator, answer: _answers.__setitem__(authenticator, answer))
