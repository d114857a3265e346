"""Text in pieces that threads can take apart from each other."""

from collections.abc import Iterable, Iterator


def whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only after line ends. The text ends in one."""
    held: list[bytes] = []
    for piece in pieces:
        if cut := piece.rfind(b"\n") + 1:
            yield b"".join([*held, piece[:cut]])
            held = []
        held.append(piece[cut:])
