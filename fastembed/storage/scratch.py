"""Temporary files without names, which are private and cannot outlive the process."""

import mmap
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

DESCRIPTORS = "/proc/self/fd"


def _folder() -> str:
    # Python would pass over a TMPDIR that it cannot use, and fill some other disk.
    return os.environ.get("TMPDIR") or tempfile.gettempdir()


@contextmanager
def scratch_errors() -> Iterator[None]:
    """For writing to a `scratch_file`: an error says which disk it was, and how to change it."""
    try:
        yield
    except OSError as error:
        remedy = f"{error.strerror} for temporary data (TMPDIR chooses the folder)"
        raise OSError(error.errno, remedy, _folder()) from error


def scratch_file() -> IO[bytes]:
    return tempfile.TemporaryFile(dir=_folder())


def scratch_map(size: int) -> mmap.mmap:
    """Zeroed bytes in a scratch file. Its space is taken now: later, a full disk is a crash."""
    with scratch_errors(), scratch_file() as file:
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
        else:
            file.writelines(bytes(min(1 << 20, size - at)) for at in range(0, size, 1 << 20))
            file.flush()
        return mmap.mmap(file.fileno(), size)


@contextmanager
def scratch_name() -> Iterator[str]:
    """A name by which this process alone can open a new scratch file.

    Without Linux's /proc it lies in a private folder, which a kill leaves behind.
    """
    with ExitStack() as stack:
        with scratch_errors():
            if os.path.isdir(DESCRIPTORS):
                name = f"{DESCRIPTORS}/{stack.enter_context(scratch_file()).fileno()}"
            else:
                # Windows cannot delete a file that is still mapped.
                folder = tempfile.TemporaryDirectory(dir=_folder(), ignore_cleanup_errors=True)
                name = os.path.join(stack.enter_context(folder), "scratch")
        yield name
