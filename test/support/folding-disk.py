"""A FUSE pass-through that keeps names as they were made, and finds them in any case and Unicode form, as a Mac's disk does.

    folding-disk.py FOLDER MOUNTPOINT [--like-linux]

With --like-linux, renaming an entry to another spelling of its name does nothing, as on ext4 with casefold.
"""
import ctypes
import os
import sys
import unicodedata

import fusepy

AT_FDCWD, AT_SYMLINK_NOFOLLOW = -100, 0x100
libc = ctypes.CDLL(None, use_errno=True)
folder, mountpoint = map(os.fsencode, sys.argv[1:3])


def fold(name):
    return unicodedata.normalize('NFD', os.fsdecode(name)).casefold()


def find(path):
    found = folder + path.encode('latin-1')
    if os.path.lexists(found):
        return found
    found = folder
    for name in filter(None, path.encode('latin-1').split(b'/')):
        if not os.path.lexists(found + b'/' + name) and os.path.isdir(found):
            name = next((other for other in os.listdir(found) if fold(other) == fold(name)), name)
        found += b'/' + name
    return found


def on_path(call, **options):
    return lambda _, path, *rest: call(find(path), *rest, **options)


def making(call):
    def make(path, *rest):
        result = call(path, *rest)
        os.lchown(path, *fusepy.fuse_get_context()[:2])
        return result

    return on_path(make)


def on_descriptor(call):
    return lambda _, path, *rest: call(*rest)


class Disk(fusepy.Operations):
    use_ns = flag_utime_omit_ok = flag_nullpath_ok = True
    chmod, rmdir, unlink = map(on_path, [os.chmod, os.rmdir, os.unlink])
    mkdir, mknod = making(os.mkdir), making(os.mknod)
    open, chown = on_path(os.open), on_path(os.lchown)
    listxattr, removexattr = (on_path(call, follow_symlinks=False) for call in [os.listxattr, os.removexattr])
    read = on_descriptor(lambda size, offset, descriptor: os.pread(descriptor, size, offset))
    write = on_descriptor(lambda data, offset, descriptor: os.pwrite(descriptor, data, offset))
    release = on_descriptor(os.close)
    create = making(lambda path, mode: os.open(path, os.O_RDWR | os.O_CREAT, mode))
    truncate = on_path(lambda path, length, descriptor=None: os.truncate(path, length))
    readlink = on_path(lambda path: os.readlink(path).decode('latin-1'))
    symlink = making(lambda path, target: os.symlink(target.encode('latin-1'), path))
    link = on_path(lambda path, other: os.link(find(other), path, follow_symlinks=False))
    readdir = on_path(lambda path, _: ['.', '..', *(name.decode('latin-1') for name in os.listdir(path))])
    getxattr = on_path(lambda path, name: os.getxattr(path, name, follow_symlinks=False))
    setxattr = on_path(lambda path, name, value, flags: os.setxattr(path, name, value, flags, follow_symlinks=False))

    def getattr(self, path, descriptor=None):
        stats = os.fstat(descriptor) if descriptor else os.lstat(find(path))
        fields = {name: getattr(stats, name) for name in 'st_mode st_ino st_nlink st_uid st_gid st_size st_blocks'.split()}
        return fields | {name: getattr(stats, name + '_ns') for name in ['st_atime', 'st_mtime', 'st_ctime']}

    def statfs(self, path):
        stats = os.statvfs(folder)
        return {name: getattr(stats, name) for name in 'f_bsize f_frsize f_blocks f_bfree f_bavail f_namemax'.split()}

    def rename(self, old, new):
        source, target = find(old), find(new)
        if source == target and '--like-linux' not in sys.argv:
            target = os.path.dirname(target) + b'/' + os.path.basename(new).encode('latin-1')
        os.rename(source, target)


class Mount(fusepy.FUSE):
    def utimens(self, path, times):
        """fusepy cannot say that one of the two times is to stay as it is."""
        failed = libc.utimensat(AT_FDCWD, find(path.decode('latin-1')), times, AT_SYMLINK_NOFOLLOW)
        return -ctypes.get_errno() if failed else 0


os.umask(0)
Mount(
    Disk(), os.fsdecode(mountpoint), encoding='latin-1', foreground=True, nothreads=True, big_writes=True, hard_remove=True,
    allow_other=True, default_permissions=True, use_ino=True, entry_timeout=0, attr_timeout=0, negative_timeout=0,
)
