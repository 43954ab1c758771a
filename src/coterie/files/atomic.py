"""Files that appear whole or not at all."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

_OPEN_FILES = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only if the block ends without error."""
    if _is_stream(path):
        with Path(path).open("ab") as stream:
            yield stream
        return
    require_writable(path)
    target = Path(path).resolve()
    try:
        scratch = TemporaryDirectory(prefix=".coterie-", dir=target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    with scratch as folder:
        draft = Path(folder, "draft")
        with draft.open("xb") as file:
            if target.exists():
                _copy_owner(target, draft)
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def require_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a read-only file, which a rename would replace all the same, and root could write."""
    target = Path(path)
    if target.is_file() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "It is read-only", os.fspath(path))


@contextmanager
def locked(path: str | os.PathLike[str], on_waiting: Callable[[], None]) -> Iterator[None]:
    """One process at a time reads, changes and replaces a file. The lock is a hidden file by it."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve(strict=True)
    require_writable(path)
    lock = FileLock(target.with_name(f".{target.name}.lock"), mode=target.stat().st_mode & 0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_waiting()
        lock.acquire()
    try:
        _copy_owner(target, Path(lock.lock_file))
        yield
    finally:
        lock.release()


def _is_stream(path: str | os.PathLike[str]) -> bool:
    """A pipe or a device has no old content, and what the shell has opened is not ours to drop."""
    return os.fspath(path).startswith(_OPEN_FILES) or (
        Path(path).exists() and not Path(path).is_file()
    )


def _copy_owner(source: Path, target: Path) -> None:
    """As far as this user may: only root can give a file away."""
    status = source.stat()
    for owner in (-1, status.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(target, owner, status.st_gid, follow_symlinks=False)
