"""Reports the programs that this one starts, and keeps the probe in a Python that gets an environment without it."""

from __future__ import annotations

import sys

from .notes import FOLDER, KERNEL, note_blind_spot
from .patching import callers_local, observe
from .system import os, wire_text
from .wire import report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Mapping

# Names the variables that a parent added only for the child's probe, which takes them out again.
_ADDED = "UNREGRET_WATCH_ADDED"
# Programs whose effects only a probe sees, and those that may start such a program.
_PYTHON = ("python", "pythonw")
_RUNTIMES = (*_PYTHON, "node", "sh", "bash", "zsh", "dash", "env")

_probe_folder = ""


def hide_added_variables(probe_folder: str) -> None:
    global _probe_folder
    _probe_folder = probe_folder
    for name in os.environ.pop(_ADDED, "").split():
        _, separator, own = os.environ[name].partition(os.pathsep)
        if name == "PYTHONPATH" and separator:
            os.environ[name] = own
        else:
            del os.environ[name]


def _variables(env: Mapping[Any, Any] | None) -> dict[str, str]:
    return {os.fsdecode(name): os.fsdecode(value) for name, value in (os.environ if env is None else env).items()}


def _has_probe(env: dict[str, str]) -> bool:
    """A sitecustomize in an earlier folder would take the probe's place."""
    for folder in env.get("PYTHONPATH", "").split(os.pathsep):
        if folder.replace("/", os.sep) == _probe_folder.replace("/", os.sep):
            return "UNREGRET_WATCH" in env
        if os.access(os.path.join(folder, "sitecustomize.py"), os.F_OK):
            break
    return False


def _runtime(files: list[str], args: list[Any]) -> str:
    """What runs the first of these files that exists. A Python that ignores PYTHONPATH is `isolated`."""
    file = next((file for file in files if os.access(file, os.X_OK)), "")
    words = [file, *map(os.fsdecode, args[1:])]
    if _name(file) not in _RUNTIMES and os.access(file, os.R_OK) and not file.endswith(os.sep):
        try:
            with open(file, "rb", 0) as script:
                line = os.fsdecode(script.read(256).partition(b"\n")[0])
        except OSError:
            line = ""
        if line.startswith("#!"):
            words = [word for word in line[2:].split() if _name(word) != "env"] or words
    if _name(words[0]) not in _PYTHON:
        return _name(words[0])
    option = ""
    for word in words[1:]:
        if option[-1:] not in ("W", "X") and (not word.startswith("-") or option[-1:] in ("c", "m")):
            break
        option = (
            word if word.startswith("-") and word[1:2] not in "-" and (word[1] not in "WXcm" or not word[2:]) else ""
        )
        if set(option) & set("IES"):
            return "isolated"
    return "python"


def _name(file: str) -> str:
    return os.path.basename(file).replace(".exe", "").rstrip("0123456789.t" if "python" in file else "")


def _with_probe(env: dict[str, str]) -> dict[str, str]:
    own = [env["PYTHONPATH"]] if env.get("PYTHONPATH") else []
    added = {"PYTHONPATH": os.pathsep.join([_probe_folder, *own])}
    if "UNREGRET_WATCH" not in env:
        added.update({"UNREGRET_WATCH": FOLDER, **({"UNREGRET_WATCH_KERNEL": "1"} if KERNEL else {})})
    return {**env, **added, _ADDED: " ".join(added)}


def _environment_for(files: list[str], args: list[Any], env: dict[str, str], can_add: bool) -> dict[str, str] | None:
    """Another environment, if the child needs one to be watched. Only a Python's probe can hide that from its program."""
    runtime = _runtime(files, args)
    if runtime == "isolated":
        note_blind_spot()
    elif runtime in _RUNTIMES and not _has_probe(env):
        if runtime == "python" and can_add:
            return _with_probe(env)
        note_blind_spot()
    return None


def _fork_exec(
    args: Any, files: Any, close: bool, keep: Any, cwd: Any, listed: Any, *rest: Any
) -> tuple[Any, ...] | None:
    env = _variables(None if listed is None else dict(each.split(b"=", 1) for each in listed))
    paths = [os.path.join(os.fsdecode(cwd or ""), os.fsdecode(file)) for file in files]
    other = _environment_for(paths, args, env, True)
    if other is None:
        return None
    return (args, files, close, keep, cwd, [os.fsencode(f"{name}={value}") for name, value in other.items()], *rest)


def _posix_spawn(popen: Any, args: Any, file: Any, env: Any, *rest: Any) -> tuple[Any, ...] | None:
    other = _environment_for([os.fsdecode(file)], args, _variables(env), True)
    return None if other is None else (popen, args, file, other, *rest)


def hook_fork_exec(module: Any) -> None:
    observe(module, "fork_exec", _fork_exec)


def hook_subprocess(module: Any) -> None:
    observe(module.Popen, "_posix_spawn", _posix_spawn)
    # A .pth file may have imported subprocess before the probe started.
    if getattr(module, "_fork_exec", None):
        module._fork_exec = sys.modules["_posixsubprocess"].fork_exec


def _report_run(file: Any, args: list[Any], cwd: Any, env: Any) -> None:
    variables = {wire_text(name): wire_text(value) for name, value in _variables(env).items()}
    try:
        folder = os.path.realpath(os.fsdecode(cwd or "."))
    except FileNotFoundError:
        folder = os.sep
    report(
        {"does": "run", "argv": [*map(wire_text, [file, *args[1:]])], "cwd": wire_text(folder), "env": variables}, file
    )


def _popen(file: Any, args: Any, cwd: Any, env: Any) -> None:
    # On Windows the arguments are one line by now.
    if isinstance(args, str):
        note_blind_spot()
    else:
        _report_run(file, list(args), cwd, env)


def _run_directly(file: Any, args: Any, env: Any) -> None:
    if isinstance(file, int):
        return note_blind_spot()
    # subprocess has reported its own child, and `execvp` tries each folder of PATH.
    if type(callers_local("self")).__module__ != "subprocess" and (
        os.access(file, os.X_OK) or not os.path.dirname(file)
    ):
        _environment_for([os.fsdecode(file)], list(args), _variables(env), False)
        _report_run(file, list(args), None, env)


CHILD_EVENTS: dict[str, Callable[..., None]] = {
    "subprocess.Popen": _popen,
    "os.exec": _run_directly,
    "os.posix_spawn": _run_directly,
    "os.spawn": lambda _mode, file, args, env: _run_directly(file, args, env),
    "os.system": lambda line: (
        _run_directly("/bin/sh", ["sh", "-c", line], None) if os.name == "posix" else note_blind_spot()
    ),
}
