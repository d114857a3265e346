"""Writing a file so that a kill or a full disk leaves the old one whole."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from fastembed.storage.paths import (
    Path,
    check_packages,
    is_url,
    name_of,
    open_url,
    through_compression,
)
from fastembed.storage.scratch import DESCRIPTORS


def check_output(path: Path) -> None:
    """Raise now what writing to `path` would raise after a long job."""
    name = name_of(path)
    check_packages(name)
    if _is_replaceable(name):
        with _beside(name):
            pass


def _is_replaceable(name: str) -> bool:
    """Not a URL, pipe or device, which can only be written to."""
    if os.path.isdir(name) or not os.path.basename(name):
        raise IsADirectoryError(errno.EISDIR, "Expected a file name, not a folder", name)
    return not is_url(name) and (os.path.isfile(name) or not os.path.exists(name))


@contextmanager
def _beside(name: str) -> Iterator[tuple[str, Callable[[], None]]]:
    """A new file in the folder of `name`, and a function that puts it in its place.

    Where the system allows, it gets no name before that, so a kill leaves nothing.
    """
    target = os.path.realpath(name)
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
    folder, base = os.path.split(target)
    temporary = actual = os.path.join(folder, f".{base[:40]}.{os.urandom(6).hex()}.tmp")
    mode = os.stat(target).st_mode & 0o666 if os.path.exists(target) else 0o666
    descriptor = _open_nameless(folder, mode)

    def replace() -> None:
        if descriptor is not None:
            # Given any src_dir_fd, Python links the file and not the symbolic link to it.
            os.link(actual, temporary, src_dir_fd=descriptor)
        os.replace(temporary, target)

    try:
        if descriptor is None:
            os.close(os.open(temporary, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode))
        else:
            actual = f"{DESCRIPTORS}/{descriptor}"
        yield actual, replace
    except OSError as error:
        if error.errno and error.filename in (None, actual, temporary):
            error.filename = name
        raise
    finally:
        if descriptor is not None:
            os.close(descriptor)
        with suppress(OSError):
            os.remove(temporary)


def _open_nameless(folder: str, mode: int) -> int | None:
    if sys.platform == "linux" and os.path.isdir(DESCRIPTORS):
        with suppress(OSError):  # not every file system can
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


@contextmanager
def _replacing(name: str) -> Iterator[str]:
    """A new file that takes the place of `name`, with its permissions, if all goes well."""
    with _beside(name) as (temporary, replace):
        mode = stat.S_IMODE(os.stat(name if os.path.exists(name) else temporary).st_mode)
        yield temporary
        with open(temporary, "rb+") as written:
            os.fsync(written.fileno())
        os.chmod(temporary, mode)
        replace()


@contextmanager
def open_output(path: Path) -> Iterator[IO[bytes]]:
    """A binary stream, compressed as the name says."""
    name = name_of(path)
    if is_url(name):
        with open_url(name, "wb") as stream:
            yield stream
    elif _is_replaceable(name):
        with _replacing(name) as temporary, _open_local(temporary, name) as stream:
            yield stream
    else:
        with _open_local(name, name) as stream:
            yield stream


@contextmanager
def _open_local(actual: str, name: str) -> Iterator[IO[bytes]]:
    # By descriptor, or gzip would record the temporary name.
    with (
        open(actual, "wb") as named,
        open(named.fileno(), "wb", closefd=False) as file,
        through_compression(file, "wb", name) as stream,
    ):
        yield stream
