"""Writing a file so that a kill or a full disk leaves the old one whole."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from fastembed.storage.paths import Path, is_plain, is_url, name_of, open_url, through_compression


def check_output(path: Path) -> None:
    """Raise now what writing to `path` would raise after a long job."""
    name = name_of(path)
    if _is_replaceable(name):
        os.remove(_create_beside(name))


def _is_replaceable(name: str) -> bool:
    """Not a URL, pipe or device, which can only be written to."""
    if os.path.isdir(name) or not os.path.basename(name):
        raise IsADirectoryError(errno.EISDIR, "Expected a file name, not a folder", name)
    return not is_url(name) and (os.path.isfile(name) or not os.path.exists(name))


def _create_beside(name: str) -> str:
    target = os.path.realpath(name)
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
    folder, base = os.path.split(target)
    temporary = os.path.join(folder, f".{base[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        mode = os.stat(target).st_mode & 0o666 if os.path.exists(target) else 0o666
        os.close(os.open(temporary, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode))
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None
    return temporary


@contextmanager
def _replacing(name: str) -> Iterator[str]:
    """A new file that takes the place of `name`, with its permissions, if all goes well."""
    target, temporary = os.path.realpath(name), _create_beside(name)
    try:
        mode = stat.S_IMODE(os.stat(target if os.path.exists(target) else temporary).st_mode)
        yield temporary
        with open(temporary, "rb+") as written:
            os.fsync(written.fileno())
        os.chmod(temporary, mode)
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            os.remove(temporary)
        if isinstance(error, OSError) and error.errno and error.filename in (None, temporary):
            error.filename = name
        raise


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


@contextmanager
def output_name(path: Path) -> Iterator[str]:
    """As `open_output`, for a library that writes to a file name."""
    name = name_of(path)
    if _is_replaceable(name) and is_plain(name):
        with _replacing(name) as temporary:
            yield temporary
        return
    with tempfile.TemporaryDirectory() as folder:
        yield os.path.join(folder, "output")
        with open(os.path.join(folder, "output"), "rb") as written, open_output(name) as stream:
            shutil.copyfileobj(written, stream)
