"""What the start of a vector file says about its rows, and what is wrong with a row."""

import re
from typing import NamedTuple

from fastembed.vectors.contents import LARGEST_VECTOR

NUMBER = re.compile(rb"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
BOM = b"\xef\xbb\xbf"
MODEL_FILE = re.compile(rb'.{4}\x00{4}\{"', re.DOTALL)
# The magic number; or, in the oldest files, three small settings.
FASTTEXT_FILE = re.compile(rb"\xba\x16\x4f\x2f|.{2}\x00{2}.\x00{3}.{2}\x00{2}", re.DOTALL)
OTHER_FILES = {
    FASTTEXT_FILE.pattern: "a fastText model: open it with fastembed.load_facebook_vectors()",
    MODEL_FILE.pattern: "a model file: open it with fastembed.load()",
    rb"\x80[\x02-\x05]": (
        "a pickle, such as gensim saves, and loading it could run code: open it with gensim, and "
        "export its vectors with wv.save_word2vec_format()"
    ),
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": (
        "compressed: end its name with .gz, .bz2, .xz or .zst, whichever it is"
    ),
    rb"PK\x03\x04": "a zip archive: unpack it",
    rb"\x93NUMPY": "a NumPy array: pass it, with its keys, to KeyedVectors.from_arrays()",
    rb"\xff\xfe|\xfe\xff|\d\x00|\x00\d": "UTF-16: pass encoding='utf-16'",
}


class Layout(NamedTuple):
    size: int
    promised: int | None
    """The rows that the header promises, if there is a header."""
    binary: bool
    keyed: bool
    start: int
    """The bytes before the first row."""


def layout_of(name: str, head: bytes, binary: bool | None, no_header: bool, keyed: bool) -> Layout:
    """From the first bytes. With `binary=None`, they also tell binary from text."""
    for signature, kind in OTHER_FILES.items():
        if re.match(signature, head, re.DOTALL):
            raise ValueError(f"{name} is {kind}")
    start = len(BOM) if head.startswith(BOM) else 0
    header = None if no_header or not keyed else HEADER.match(head, start)
    if header is None:
        if binary:
            raise ValueError(
                f"{name} does not start with a header such as '1000 300', as a binary file must: "
                "for text, pass binary=False"
            )
        return Layout(_size_of_first_row(name, head[start:], keyed), None, False, keyed, start)
    promised, size, rows = int(header[1]), int(header[2]), head[header.end() :]
    if not 1 <= size <= LARGEST_VECTOR:
        raise ValueError(f"{name}, line 1: a vector has 1 to {LARGEST_VECTOR:,} values, not {size}")
    seems_binary = _seems_binary(rows, size)
    if binary is not None and seems_binary not in (None, binary):
        kind = "binary" if seems_binary else "text"
        raise ValueError(f"{name} is a {kind} file: pass binary={seems_binary}")
    return Layout(size, promised, bool(binary or seems_binary), keyed, header.end())


def _seems_binary(rows: bytes, size: int) -> bool | None:
    """None if the first row is neither good text nor clearly binary."""
    line = rows.lstrip().partition(b"\n")[0]
    first_vector = rows.partition(b" ")[2][: 4 * size]
    has_controls = re.search(rb"[\x00-\x08\x0e-\x1f]", first_vector)
    if _last_numbers(line.split()[1:]) >= size and (size > 1 or not has_controls):
        return False
    in_line = first_vector.partition(b"\n")[0]
    is_text = in_line.decode("utf-8", "ignore").encode()[: len(in_line) - 3] == in_line[:-3]
    return True if has_controls or not is_text else None


def _last_numbers(fields: list[bytes]) -> int:
    others = (i for i, field in enumerate(reversed(fields)) if not NUMBER.fullmatch(field))
    return next(others, len(fields))


def _size_of_first_row(name: str, text: bytes, keyed: bool) -> int:
    fields = text.lstrip().partition(b"\n")[0].split()
    size = _last_numbers(fields[keyed:])
    if not fields:
        raise ValueError(f"{name} is empty")
    if not 1 <= size <= LARGEST_VECTOR:
        line = 1 + text.count(b"\n", 0, len(text) - len(text.lstrip()))
        expected = "a header such as '1000 300', or a key and its numbers" if keyed else "numbers"
        raise ValueError(
            f"{name}, line {line}: expected {expected}, with spaces or tabs between them, "
            f"not {_shown(b' '.join(fields[:8]))}"
        )
    return size


def flaw_in(row: bytes, layout: Layout) -> str:
    """Why the parser refused a row."""
    if layout.binary:
        return "the vector holds NaN or infinity, or the header's vector size is wrong"
    fields = row.split()[layout.keyed :]
    values = fields[-layout.size :] if layout.keyed else fields
    for field in values:
        if not NUMBER.fullmatch(field) or abs(float(field)) > 3.4028235e38:
            return f"{_shown(field)} is not a finite float32 such as -0.25"
    source = "the first row has" if layout.promised is None else "the header promises"
    flaw = f"{len(fields)} value{'s' * (len(fields) != 1)}, but {source} {layout.size}"
    if layout.keyed and len(fields) == layout.size + 1:
        return f"{flaw}. If {_shown(b' '.join(row.split()[:2]))} is one key, join it with '_'"
    if layout.promised is None and layout.size == 1 and layout.keyed:
        return f"{flaw}. If the first line is a header, leave out no_header="
    return flaw


def _shown(text: bytes) -> str:
    return repr(text[:60].decode("utf-8", "replace"))
