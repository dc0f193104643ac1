"""The watch's folder, and the notes in it from which the watch judges whether the probes saw everything."""

from __future__ import annotations

from .json_lines import encode
from .system import os

FOLDER = os.environ["UNREGRET_WATCH"].replace("/", os.sep)
KERNEL = os.environ.get("UNREGRET_WATCH_KERNEL") == "1"

_is_blind = False


def append(name: str, data: bytes) -> None:
    try:
        descriptor = os.open(os.path.join(FOLDER, name), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, data)
        finally:
            os.close(descriptor)
    except OSError:
        pass


def note_probed(names: list[str]) -> None:
    if not KERNEL:
        append("notes", encode({"probed": names, "pid": os.getpid()}))


def note_blind_spot() -> None:
    """This process may change state in a way that the probe cannot report."""
    global _is_blind
    if not KERNEL and not _is_blind:
        _is_blind = True
        append("notes", encode({"native": True}))
