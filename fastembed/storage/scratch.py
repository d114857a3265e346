"""Temporary files without names, which are private and cannot outlive the process."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO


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
