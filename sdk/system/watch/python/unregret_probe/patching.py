"""Observes calls of a library's functions, from the moment when the program imports it."""

from __future__ import annotations

import sys

from .faults import hide_frames, is_own, shielded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_Method: Any = type((lambda: None).__get__(0))


class Observed:
    """Stands in for a function. To `inspect`, mocks and pickle it is that function, also if that is a coroutine."""

    def __init__(
        self, function: Any, before: Callable[..., Any] | None, after: Callable[..., None] | None = None
    ) -> None:
        """`before` may return other positional arguments. `after` gets the result, and then the arguments."""
        self._function, self._before, self._after = function, before, after
        self.__doc__, self.__module__ = function.__doc__, getattr(function, "__module__", "")

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        try:
            if self._before:
                args = shielded(self._before, args, named) or args
            result = self._function(*args, **named)
            if self._after:
                shielded(self._after, (result, *args), named)
            return result
        except BaseException as error:
            hide_frames(error)
            raise

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None or not hasattr(self._function, "__get__") else _Method(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)

    __class__: Any = property(lambda self: type(self._function))

    def __reduce_ex__(self, _protocol: object) -> Any:
        return self._function.__qualname__ if hasattr(self._function, "__code__") else self._function.__reduce__()

    def __repr__(self) -> str:
        return repr(self._function)


def observe(
    owner: Any, name: str, before: Callable[..., Any] | None = None, after: Callable[..., None] | None = None
) -> None:
    setattr(owner, name, Observed(getattr(owner, name), before, after))


def callers_local(*names: str, depth: int = 1) -> Any:
    """The first of these variables that is set in the nearest `depth` frames of the program."""
    frame: Any = sys._getframe()
    while frame and is_own(frame):
        frame = frame.f_back
    while frame and depth:
        for name in names:
            if name in frame.f_code.co_varnames and frame.f_locals.get(name) is not None:
                return frame.f_locals[name]
        frame, depth = frame.f_back, depth - 1
    return None


def after_import(hooks: dict[str, Callable[[Any], None]]) -> None:
    """Calls each hook with its module, as soon as that is loaded.

    importlib tells this function of its own about each module that it has loaded. A finder would show in sys.meta_path,
    and its frames in the tracebacks of imports.
    """
    importlib: Any = sys.modules["_frozen_importlib"]
    verbose_message = importlib._verbose_message

    def loaded(message: str, *args: Any, **named: Any) -> None:
        verbose_message(message, *args, **named)
        if message == "import {!r} # {!r}" and args[0] in hooks:
            shielded(hooks[args[0]], (sys.modules.get(args[0]),))

    importlib._verbose_message = loaded
    for name in [name for name in hooks if name in sys.modules]:
        shielded(hooks[name], (sys.modules[name],))
