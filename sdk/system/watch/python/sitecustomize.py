"""Starts unregret's probe, and then makes way for the user's own sitecustomize.

Every Python that a watched call starts loads this file, so it is also valid Python 2.
"""

import os
import sys

_folder = os.path.dirname(__file__)

if sys.version_info >= (3, 8) and sys.implementation.name == "cpython":
    # The install may be read-only, and the probe has a cache of its own.
    _setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        __import__("unregret_probe")
    except Exception:
        pass
    sys.dont_write_bytecode = _setting
    sys.modules.pop("unregret_probe", None)

sys.path[:] = [entry for entry in sys.path if entry != _folder]
sys.path_importer_cache.pop(_folder, None)

# If the user has none, site.py ignores the ImportError, as it would without this file.
_this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
