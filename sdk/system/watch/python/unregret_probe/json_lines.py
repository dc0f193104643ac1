"""Lines of JSON. Importing `json` would cost each start more than all of the probe does."""

from __future__ import annotations

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def _json(value: Any) -> str:
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{%s}" % ",".join([f"{_json(key)}:{_json(each)}" for key, each in value.items() if each is not None])
    if isinstance(value, list):
        return "[%s]" % ",".join(map(_json, value))
    return str(value).lower() if isinstance(value, bool) else str(int(value))


def encode(message: dict[str, Any]) -> bytes:
    """Leaves out the fields that are None."""
    return _json(message).encode() + b"\n"


def decode(line: bytes) -> Any:
    options: Any = _Options
    return make_scanner(options)(line.decode("utf-8", "surrogateescape").lstrip(), 0)[0]
