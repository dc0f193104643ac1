"""`os` and `os.path` as they were at start-up. The probe neither sees what a program patches there, nor calls its mocks."""

from __future__ import annotations

import os as _os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["os", "wire_text"]


def _copy(module: object, **replaced: object) -> object:
    """A module whose functions look up their globals in the copy."""
    copy = type(sys)("")
    function: Any = type(_copy)
    names = vars(copy)
    names.update(vars(module), **replaced)
    for name, value in vars(module).items():
        if isinstance(value, function) and value.__globals__ is vars(module):
            names[name] = function(value.__code__, names, name, value.__defaults__, value.__closure__)
            names[name].__kwdefaults__ = value.__kwdefaults__
    return copy


if TYPE_CHECKING:
    import os
else:
    os = _copy(_os)
    os.path = _copy(_os.path, os=os)

_IS_UTF8 = sys.getfilesystemencoding() == "utf-8"


def wire_text(name: str | bytes | os.PathLike[str]) -> str:
    """A name, an argument or a variable as the wire spells it, whatever the locale."""
    return os.fsdecode(name) if _IS_UTF8 else os.fsencode(name).decode("utf-8", "surrogateescape")
