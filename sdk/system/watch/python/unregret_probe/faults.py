"""Keeps the probe's own faults from the program, and its frames from the program's tracebacks."""

from __future__ import annotations

from .notes import note_blind_spot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


class ForProgram(Exception):
    """Carries an error that the program must get: a refusal, or what its signal handler raised while it was held."""


def shielded(observer: Callable[..., Any], args: tuple[Any, ...], named: dict[str, Any] | None = None) -> Any:
    try:
        return observer(*args, **(named or {}))
    except ForProgram as carrier:
        error: BaseException = carrier.args[0]
    except Exception:
        try:
            note_blind_spot()
        except Exception:
            pass
        return None
    raise error


def is_own(frame: Any) -> bool:
    return bool(frame.f_code.co_filename.startswith("<unregret "))


def hide_frames(error: BaseException) -> None:
    """Call it before a bare `raise`. Before Python 3.11 that statement puts the frames back."""
    trace = error.__traceback__
    while trace and is_own(trace.tb_frame):
        trace = trace.tb_next
    error.__traceback__ = trace
