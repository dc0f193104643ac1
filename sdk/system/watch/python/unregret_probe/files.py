"""Turns the audit events of file operations into effects."""

from __future__ import annotations

import sys
from stat import S_ISDIR, S_ISLNK, S_ISREG

from .faults import is_own
from .notes import FOLDER
from .system import os, wire_text
from .wire import report, skipped_prefixes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

OPENS_TO_WRITE = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NO_FOLLOW = os.O_EXCL | getattr(os, "O_NOFOLLOW", 0)
_F_GETPATH = 50


def _path_of(descriptor: int) -> str:
    if sys.platform == "linux":
        return os.readlink(f"/proc/self/fd/{descriptor}")
    if sys.platform == "win32":
        # The file was reported when it was opened for writing.
        return ""
    import fcntl

    return os.fsdecode(fcntl.fcntl(descriptor, _F_GETPATH, bytes(1024)).rstrip(b"\0"))


def _resolve(name: Any, folder: int | None = None, follow: bool = False) -> tuple[str, int]:
    """The path with no link above its last name, and the mode of what is there, or 0. An empty path names nothing."""
    try:
        path = _path_of(name) if isinstance(name, int) else os.fsdecode(name)
        if folder is not None and folder >= 0:
            path = os.path.join(_path_of(folder), path)
        parent, last = os.path.split(path)
        if follow or last in ("", ".", ".."):
            path = path and os.path.realpath(path)
        else:
            path = os.path.join(os.path.realpath(parent), last)
    except (OSError, ValueError):
        return "", 0
    try:
        return path, os.lstat(path).st_mode
    except FileNotFoundError:
        return path, 0
    except OSError:
        return "", 0


def _is_skipped(path: str, recursive: bool) -> bool:
    prefixes = skipped_prefixes()
    if recursive and any(not skip and prefix.startswith(path + os.sep) for prefix, skip in list(prefixes.items())):
        return False
    while path and path not in prefixes:
        path = path.rpartition(os.sep)[0]
    return prefixes.get(path or os.sep, False)


def _report(does: str, path: str, recursive: bool = False) -> None:
    text = wire_text(path)
    if os.path.isabs(path) and not _is_skipped(text, recursive):
        report({"does": does, "path": text, "recursive": recursive or None}, path)


def _create(name: Any, folder: int | None = None) -> None:
    path, mode = _resolve(name, folder)
    if not mode and os.access(os.path.dirname(path), os.F_OK):
        _report("create", path)


def _open_folders() -> list[int]:
    folders = []
    for descriptor in map(int, os.listdir("/dev/fd") if os.open in os.supports_dir_fd else []):
        try:
            if S_ISDIR(os.fstat(descriptor).st_mode):
                folders.append(descriptor)
        except OSError:
            pass
    return folders


def _open(name: Any, text_mode: str | None, flags: int) -> None:
    if isinstance(name, int) or (isinstance(name, str) and name.startswith(FOLDER + os.sep)):
        return
    # The event of `os.open` lacks its `dir_fd`, so a relative name may be in any folder that is open.
    folders = _open_folders() if text_mode is None and not os.path.isabs(name) else []
    for folder in [None, *folders]:
        path, mode = _resolve(name, folder, not flags & _NO_FOLLOW)
        if not mode and flags & os.O_CREAT:
            _create(path)
        elif S_ISREG(mode) and flags & OPENS_TO_WRITE & ~os.O_CREAT and not flags & os.O_EXCL:
            _report("replace" if flags & os.O_TRUNC else "write", path)


def _truncate(name: Any, _length: int) -> None:
    path, mode = _resolve(name, follow=True)
    if S_ISREG(mode):
        _report("replace", path)


def _is_in_rmtree() -> bool:
    frame: Any = sys._getframe()
    while frame and is_own(frame):
        frame = frame.f_back
    return bool(frame and frame.f_code.co_name.startswith("_rmtree_") and frame.f_globals.get("__name__") == "shutil")


def _remove(name: Any, folder: int) -> None:
    if not _is_in_rmtree():
        path, mode = _resolve(name, folder)
        if mode:
            _report("remove", path)


def _remove_tree(name: Any, folder: int | None = None) -> None:
    path, mode = _resolve(name, folder)
    if S_ISDIR(mode):
        _report("remove", path, True)


def _rename(old_name: Any, new_name: Any, old_folder: int, new_folder: int) -> None:
    source, mode = _resolve(old_name, old_folder)
    target, replaced = _resolve(new_name, new_folder)
    if mode and source != target:
        _report("move", source, S_ISDIR(mode))
        _report("replace" if replaced else "create", target, S_ISDIR(mode))


def _attributes(name: Any, folder: int | None = None) -> None:
    """The events do not tell whether a link is followed."""
    path, mode = _resolve(name, folder)
    if mode:
        _report("attributes", path)
    if S_ISLNK(mode):
        path, mode = _resolve(path, follow=True)
        if mode and not S_ISLNK(mode):
            _report("attributes", path)


def _open_sqlite(database: Any) -> None:
    name, options = os.fsdecode(database), []
    if name.startswith("file:"):
        location, _, query = name[5:].partition("#")[0].partition("?")
        options = query.split("&")
        if location.startswith("//"):
            location = "/" + location[2:].partition("/")[2]
        plain, *escaped = os.fsencode(location).split(b"%")
        name = os.fsdecode(plain + b"".join([bytes([int(part[:2], 16)]) + part[2:] for part in escaped]))
    if name not in ("", ":memory:") and not {"mode=ro", "mode=memory", "immutable=1", "vfs=memdb"} & set(options):
        _open(name, "r+", os.O_RDWR | os.O_CREAT)


def _open_dbm(name: Any, flag: str = "r", *_: Any) -> None:
    """GDBM and NDBM raise no event, and choose a suffix themselves."""
    for suffix in ("", ".db", ".dir", ".pag") if flag[0] != "r" else ():
        _open(os.fsdecode(name) + suffix, "r+", os.O_RDWR | os.O_CREAT)


def hook_dbm(module: Any) -> None:
    from .patching import observe

    observe(module, "open", _open_dbm)


TREE_EVENTS: dict[str, Callable[..., None]] = {"shutil.rmtree": _remove_tree}
FILE_EVENTS: dict[str, Callable[..., None]] = {
    "open": _open,
    "os.truncate": _truncate,
    "os.remove": _remove,
    "os.rmdir": _remove,
    "os.rename": _rename,
    "os.mkdir": lambda name, _mode, folder: _create(name, folder),
    "os.symlink": lambda _target, name, folder: _create(name, folder),
    "os.link": lambda _source, name, _source_folder, folder: _create(name, folder),
    "os.chmod": lambda name, _mode, folder: _attributes(name, folder),
    "os.chown": lambda name, _user, _group, folder: _attributes(name, folder),
    "os.utime": lambda name, _times, _nanoseconds, folder: _attributes(name, folder),
    "os.chflags": lambda name, _flags: _attributes(name),
    "os.setxattr": lambda name, *_: _attributes(name),
    "os.removexattr": lambda name, *_: _attributes(name),
    "sqlite3.connect": _open_sqlite,
}
