"""What the targets share."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any


def read_or_refused(read: Callable[..., Any], path: Path, data: bytes, **options: Any) -> Any:
    """What a reader makes of the data; None if it refuses, with a message that names the file."""
    path.write_bytes(data)
    try:
        return read(path, **options)
    except ValueError as error:
        if str(path) not in str(error):
            raise
        return None


def lines_of(text: str) -> list[str]:
    """Without a BOM, and ended by LF, CRLF or CR."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


@contextmanager
def quietly() -> Iterator[None]:
    """Without warnings, or the progress bars that a file can ask for."""
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        yield
