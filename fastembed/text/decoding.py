"""Files and streams as text: decoded, without a BOM, and with every line ending in LF."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from typing import IO, Any

from fastembed.storage.paths import Path, name_of, open_input

File = Path | IO[Any]

READ_SIZE = 1 << 18  # small enough that the decoded copies stay in cache


def file_name(file: File) -> str:
    if isinstance(file, str | os.PathLike):
        return name_of(file)
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else "the stream"


def read_text(file: File, encoding: str = "utf-8", errors: str = "strict") -> Iterator[str]:
    """The whole text, in pieces that end anywhere. The last line always has its line end."""
    if isinstance(file, str | os.PathLike):
        with open_input(file) as stream:
            yield from _decode(stream, name_of(file), encoding, errors)
    else:
        yield from _decode(file, file_name(file), encoding, errors)


def _decode(stream: IO[Any], name: str, encoding: str, errors: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    position, last, more = 0, "", True
    while more:
        try:
            data = stream.read(READ_SIZE)
        except UnicodeError as error:
            raise ValueError(
                f"{name}: {error}. Give open() the right encoding= or errors="
            ) from None
        position, more = position + len(data), bool(data)
        try:
            text = data if isinstance(data, str) else decoder.decode(data, final=not more)
        except UnicodeError as error:
            raise _undecodable(name, encoding, position, error) from None
        text = newlines.decode(text, final=not more)
        if text := text if last else text.removeprefix("\ufeff"):
            last = text[-1]
            yield text
    if last not in ("", "\n"):
        yield "\n"


def _undecodable(name: str, encoding: str, read: int, error: UnicodeError) -> ValueError:
    place, cause = "", str(error)
    if isinstance(error, UnicodeDecodeError):
        place = f", byte {read - len(error.object) + error.start}"
        cause = f"0x{error.object[error.start]:02x}: {error.reason}"
    return ValueError(
        f"{name}{place}: not valid {encoding} ({cause}). "
        "Name the file's encoding with encoding=, or pass errors='replace'"
    )


def lines_of(pieces: Iterable[str]) -> Iterator[str]:
    """The lines, without their ends, of what `read_text` gives."""
    start: list[str] = []
    for piece in pieces:
        first, *lines = piece.split("\n")
        start.append(first)
        if lines:
            yield "".join(start)
            start = [lines.pop()]
            yield from lines


def numbered_lines(
    file: File, encoding: str = "utf-8", errors: str = "strict"
) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number from 1."""
    lines = enumerate(lines_of(read_text(file, encoding, errors)), 1)
    return ((number, line) for number, line in lines if line and not line.isspace())
