"""Files and streams as text: decoded, without a BOM, and with every line ending in LF."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any

from fastembed._core.split import sound_middle
from fastembed.storage.paths import Path, name_of, open_input
from fastembed.text.tokenizers import to_utf8

File = Path | IO[Any]

READ_SIZE = 1 << 18  # small enough that the decoded copies stay in cache


def file_name(file: File) -> str:
    if isinstance(file, str | os.PathLike):
        return name_of(file)
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else "the stream"


def read_text(file: File, encoding: str = "utf-8", errors: str = "strict") -> Iterator[str]:
    """The whole text, in pieces that end anywhere. The last line always has its line end."""
    decoder = _Decoder(file_name(file), encoding, errors)
    with _opened(file) as stream:
        yield from filter(None, map(decoder.text, _reads(stream, decoder.name)))
    yield from filter(None, [decoder.end()])


def read_utf8(file: File, encoding: str = "utf-8", errors: str = "strict") -> Iterator[bytes]:
    """The same pieces as `read_text`, in UTF-8."""
    decoder = _Decoder(file_name(file), encoding, errors)
    with _opened(file) as stream:
        yield from filter(None, map(decoder.utf8, _reads(stream, decoder.name)))
    yield from filter(None, [to_utf8(decoder.end())])


def _opened(file: File) -> AbstractContextManager[IO[Any]]:
    return open_input(file) if isinstance(file, str | os.PathLike) else nullcontext(file)


def _reads(stream: IO[Any], name: str) -> Iterator[str | bytes]:
    try:
        while data := stream.read(READ_SIZE):
            yield data
    except UnicodeError as error:
        raise ValueError(f"{name}: {error}. Give open() the right encoding= or errors=") from None


class _Decoder:
    def __init__(self, name: str, encoding: str, errors: str) -> None:
        self.name, self._encoding = name, encoding
        self._is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        self._codec = codecs.getincrementaldecoder(encoding)(errors)
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._position, self._last = 0, ""

    def text(self, data: str | bytes, final: bool = False) -> str:
        self._position += len(data)
        try:
            text = data if isinstance(data, str) else self._codec.decode(data, final)
        except UnicodeError as error:
            raise _undecodable(self.name, self._encoding, self._position, error) from None
        text = self._newlines.decode(text, final)
        text = text if self._last else text.removeprefix("\ufeff")
        self._last = text[-1:] or self._last
        return text

    def utf8(self, data: str | bytes) -> bytes:
        """Decoding is serial and slower than splitting, so bytes that it would keep go round it."""
        if not self._is_utf8 or type(data) is not bytes:
            return to_utf8(self.text(data))
        start, end = sound_middle(data)
        head = to_utf8(self.text(data[:start]))
        self._position += end - start
        self._last = chr(data[end - 1]) if end else self._last
        middle: bytes | memoryview = memoryview(data)[start:end]
        if b"\r" in data:
            middle = data[start:end].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return b"".join([head, middle, to_utf8(self.text(data[end:]))])

    def end(self) -> str:
        text = self.text(b"", final=True)
        return text if self._last in ("", "\n") else text + "\n"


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
