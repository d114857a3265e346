"""Finding and opening what a path names: local or remote, compressed or not."""

import errno
import glob
import io
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from fastembed.runtime.extras import needs_extra
from fastembed.storage.scratch import scratch_errors, scratch_name

Path = str | os.PathLike[str]

COMPRESSIONS = (".bz2", ".gz", ".xz", ".zst")


def name_of(path: Path) -> str:
    return os.path.expanduser(os.fsdecode(path))


def is_url(name: str) -> bool:
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", name)) and not os.path.exists(name)


def suffixes(name: str) -> tuple[str, str]:
    """The endings that give the format and the compression: (".jsonl", ".gz"). Either may be ""."""
    name = name.partition("?")[0] if name.startswith(("http://", "https://")) else name
    stem, last = os.path.splitext(name.lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSIONS else (last, "")


def is_plain(name: str) -> bool:
    return not is_url(name) and not suffixes(name)[1]


def expand(path: Path) -> list[str]:
    """The files that a file, folder, glob or URL stands for, in a fixed order."""
    name = name_of(path)
    if is_url(name):
        return [name]
    matches = [name] if os.path.exists(name) else glob.glob(name, recursive=True)
    files = {file for match in matches for file in _files_under(match)}
    if not files:
        cause = "No files in" if matches else "No such file, folder or match for"
        shown = name if len(name) < 300 else name[:300] + "..."
        raise FileNotFoundError(errno.ENOENT, cause, shown)
    return sorted(files)


def _files_under(name: str) -> Iterator[str]:
    if not os.path.isdir(name):
        yield name
        return
    for entry in list(os.scandir(name)):
        if not entry.name.startswith("."):
            yield from _files_under(entry.path) if entry.is_dir() else [entry.path]


def open_url(name: str, mode: str) -> IO[bytes]:
    import smart_open

    with needs_extra("remote", f"opening {name}"):
        return smart_open.open(name, mode, compression=suffixes(name)[1] or "disable")


def check_packages(name: str) -> None:
    """Raise now if writing to `name` would need a package that is missing."""
    if is_url(name):
        from smart_open.transport import get_transport

        with needs_extra("remote", f"opening {name}"):
            get_transport(name.partition("://")[0])
    if suffixes(name)[1]:
        through_compression(io.BytesIO(), "wb", name).close()


def through_compression(file: IO[bytes], mode: str, name: str) -> IO[bytes]:
    """An open file, through the compression that `name` ends in, if any."""
    if is_plain(name):
        return file
    from smart_open.compression import compression_wrapper

    with needs_extra("remote", f"opening {name}"):
        return compression_wrapper(file, mode, suffixes(name)[1])


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    name = name_of(path)
    with ExitStack() as stack:
        file = None if is_url(name) else stack.enter_context(open(name, "rb"))
        try:
            stream = open_url(name, "rb") if file is None else through_compression(file, "rb", name)
            yield stack.enter_context(stream)
        except Exception as error:
            # Each decompressor has errors of its own, and none of them names the file.
            from_reader = ValueError | TypeError | LookupError | ImportError | MemoryError
            if is_plain(name) or isinstance(error, from_reader):
                raise
            raise OSError(f"{name} cannot be read, or is damaged: {error}") from error


@contextmanager
def plain_copy(path: Path) -> Iterator[str]:
    """The name of a local, uncompressed file with the same content."""
    if is_plain(name_of(path)):
        yield name_of(path)
        return
    with scratch_name() as name:
        with open(name, "wb", buffering=0) as copy:
            for block in _blocks_of(path):
                with scratch_errors():
                    while block:
                        block = block[copy.write(block) :]
        yield name


def _blocks_of(path: Path) -> Iterator[bytes]:
    """A generator, so that the file is not blamed for the errors of whoever takes them."""
    with open_input(path) as stream:
        yield from iter(lambda: stream.read(1 << 20), b"")
