"""Remembers the files that a TLS context was given, so that a backup can trust and present the same certificates."""

from __future__ import annotations

from _weakref import ref

from .patching import observe
from .system import os, wire_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The public authorities, as libraries bring them along.
_PUBLIC_BUNDLE = "cacert.pem"
_BUNDLERS = ("certifi", "botocore")

_files: dict[Any, dict[str, str]] = {}


def _remember(context: Any, **files: Any) -> None:
    known = _files.setdefault(ref(context, lambda gone: _files.pop(gone, None)), {})
    known.update({name: wire_text(os.path.abspath(file)) for name, file in files.items() if file})


def _trusts(_result: None, context: Any, cafile: Any = None, *_: Any, **_named: Any) -> None:
    folder, name = os.path.split(os.fsdecode(cafile or ""))
    if name != _PUBLIC_BUNDLE or os.path.basename(folder) not in _BUNDLERS:
        _remember(context, cacert=cafile)


def _presents(_result: None, context: Any, certfile: Any, keyfile: Any = None, *_: Any, **_named: Any) -> None:
    _remember(context, cert=certfile, key=keyfile or certfile)


def hook_ssl(module: Any) -> None:
    observe(module.SSLContext, "load_verify_locations", after=_trusts)
    observe(module.SSLContext, "load_cert_chain", after=_presents)


def tls_settings(context: Any) -> dict[str, Any]:
    """`cacert`, `cert`, `key` and `insecure`, as far as they apply. Empty without a context."""
    if context is None:
        return {}
    return {
        "cacert": os.environ.get("SSL_CERT_FILE"),
        **_files.get(ref(context), {}),
        "insecure": not context.verify_mode or None,
    }
