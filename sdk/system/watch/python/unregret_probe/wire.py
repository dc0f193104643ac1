"""Reports effects to the watch, and holds the program until it answers.

Each report has a connection of its own. So the program never finds a descriptor that it did not open, and threads,
forks and signal handlers need no lock. `_socket` is what gevent and test plug-ins leave unpatched.
"""

from __future__ import annotations

import _socket
import sys
from time import monotonic, sleep

from .faults import ForProgram, hide_frames
from .json_lines import decode, encode
from .notes import FOLDER, append
from .system import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

SILENCE_SECONDS = 10
_RETRY_SECONDS = 0.01
_PEEK_SECONDS = 0.001
# The watch cannot take back a prefix between reports, so those that it adds are trusted only for this long.
_ADDED_PREFIX_SECONDS = 1
_EPERM = 1
_SO_NOSIGPIPE = 0x1022
_NO_SIGNAL = getattr(_socket, "MSG_NOSIGNAL", 0)


class Connection(_socket.socket):
    """A type of its own, by which the audit hook tells the probe's connections from the program's."""


_setup: dict[str, Any] = {}
_added: tuple[float, dict[str, bool]] = (0, {})
_is_off = False


def _give_up() -> None:
    global _is_off
    _is_off = True
    append("off", b"")


def skipped_prefixes() -> dict[str, bool]:
    """Whether to leave out the effects at or below each prefix."""
    if not _setup and not _is_off:
        try:
            with open(os.path.join(FOLDER, "setup.json"), "rb", 0) as file:
                _setup.update(decode(file.read()))
        except OSError:
            _give_up()
    prefixes: dict[str, bool] = _added[1] if monotonic() < _added[0] else _setup.get("skip", {})
    return prefixes


def report(effect: dict[str, Any], subject: Any = None) -> None:
    """Returns once the program may go on. If the watch refuses, the program gets a PermissionError about `subject`."""
    skipped_prefixes()
    if _is_off or os.access(os.path.join(FOLDER, "off"), os.F_OK):
        return
    request = encode({"watch": FOLDER, "pid": os.getpid()}) + encode({"id": 1, "effect": effect})
    try:
        refusal = _exchange(request)
    except Exception as error:
        hide_frames(error)
        # Only a signal handler runs the program's code in here.
        if error.__traceback__:
            raise ForProgram(error) from None
        _give_up()
        return
    if refusal:
        raise ForProgram(PermissionError(_EPERM, refusal, *([] if subject is None else [subject])))


def _exchange(request: bytes) -> str | None:
    if sys.platform == "win32":
        return _exchange_by_pipe(request)
    connection = Connection(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(SILENCE_SECONDS)
        if sys.platform == "darwin":
            connection.setsockopt(_socket.SOL_SOCKET, _SO_NOSIGPIPE, 1)
        _connect(connection)
        connection.sendall(request, _NO_SIGNAL)
        return _await_answer(lambda: connection.recv(65536))
    finally:
        connection.close()


def _exchange_by_pipe(request: bytes) -> str | None:
    """Windows has a named pipe in place of the socket. `open` would raise the audit event that the probe listens to."""
    if sys.platform != "win32":
        raise NotImplementedError
    import _winapi

    def receive() -> bytes:
        for _ in range(int(SILENCE_SECONDS / _PEEK_SECONDS)):
            if _winapi.PeekNamedPipe(pipe)[0]:
                return bytes(_winapi.ReadFile(pipe, 65536)[0])
            sleep(_PEEK_SECONDS)
        raise TimeoutError

    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    while True:
        _winapi.WaitNamedPipe(_setup["socket"], SILENCE_SECONDS * 1000)
        try:
            pipe = _winapi.CreateFile(_setup["socket"], access, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
            break
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
    try:
        _winapi.WriteFile(pipe, request)
        return _await_answer(receive)
    finally:
        _winapi.CloseHandle(pipe)


def _connect(connection: Connection) -> None:
    """With a time-out set, a full backlog fails at once."""
    for _ in range(int(SILENCE_SECONDS / _RETRY_SECONDS)):
        try:
            return connection.connect(_setup["socket"])
        except BlockingIOError:
            sleep(_RETRY_SECONDS)
    raise TimeoutError


def _await_answer(receive: Callable[[], bytes]) -> str | None:
    global _added
    rest = b""
    while True:
        data = receive()
        if not data:
            raise EOFError
        *lines, rest = (rest + data).split(b"\n")
        for message in map(decode, filter(None, lines)):
            if "skip" in message:
                kept = {} if message.get("reset") else skipped_prefixes()
                _added = (monotonic() + _ADDED_PREFIX_SECONDS, {**kept, **message["skip"]})
            if "id" in message:
                refusal: str | None = message.get("refuse")
                return refusal
