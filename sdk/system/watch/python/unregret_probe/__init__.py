"""Loads the probe's modules out of the program's sight.

They are not in sys.modules and have builtins of their own, so mocks and fake file systems do not reach them. Their code
has no file name, so coverage tools leave it out. It is cached beside the watch's folder.
"""

import builtins
import marshal
import os
import sys

_HERE = os.path.dirname(__file__)
_Module = type(sys)
_modules: "dict[str, object]" = {}


def _compile(name: str) -> bytes:
    with open(os.path.join(_HERE, name + ".py"), "rb") as file:
        # `warnings` and `logging` pass over frames with "importlib._bootstrap" in this name when they look for a caller.
        return marshal.dumps(compile(file.read(), f"<unregret {name}, as importlib._bootstrap>", "exec", optimize=2))


def _compiled(cache: str) -> "dict[str, bytes]":
    stamp = (_HERE, os.stat(__file__).st_ctime_ns)
    try:
        with open(cache, "rb") as file:
            found, code = marshal.loads(file.read())
        if found == stamp:
            return dict(code)
    except (OSError, EOFError, ValueError):
        pass
    names = [name[:-3] for name in os.listdir(_HERE) if name.endswith(".py") and name != "__init__.py"]
    compiled = {name: _compile(name) for name in names}
    try:
        with open(f"{cache}.{os.getpid()}", "wb") as draft:
            draft.write(marshal.dumps((stamp, compiled)))
        os.replace(draft.name, cache)
    except OSError:
        pass
    return compiled


def _load(name: str) -> object:
    if name not in _modules:
        module = _Module(name)
        vars(module).update(__builtins__=_builtins, __package__="")
        exec(marshal.loads(_code[name]), vars(module))
        _modules.setdefault(name, module)
    return _modules[name]


def _import(
    name: str, _globals: object = None, _locals: object = None, names: "tuple[str, ...]" = (), level: int = 0
) -> object:
    """`from .module import name` gives one of the probe's modules. Any other import is an ordinary one."""
    return _load(name) if level else _real_import(name, None, None, names)


# These two also run later, when a coverage tool may be tracing.
for _function in (_load, _import):
    _function.__code__ = _function.__code__.replace(co_filename="<unregret loader>")

_real_import = builtins.__import__
_builtins = dict(vars(builtins), __import__=_import)
_watch = os.environ["UNREGRET_WATCH"]
if os.path.isdir(_watch):
    _code = _compiled(os.path.join(os.path.dirname(_watch), f"probe.{sys.implementation.cache_tag}"))
    getattr(_load("start"), "start")(os.path.dirname(_HERE))
