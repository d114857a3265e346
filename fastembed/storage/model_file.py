"""The model file: one safetensors file, with JSON settings and a checksum in its metadata.

A *state* is a dict of JSON values, arrays and further states. Its keys hold no dots: an array is
stored under its dotted path.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from fastembed.runtime.checks import all_finite, one_of
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import Path, name_of, plain_copy

State = dict[str, Any]

FORMAT_VERSION = 1
LONGEST_HEADER = 100_000_000  # that safetensors reads
PIECE = 1 << 22  # bytes between chances for Ctrl-C
DTYPES = {
    "BOOL": "?", "U8": "u1", "I8": "i1", "U16": "<u2", "I16": "<i2", "U32": "<u4", "I32": "<i4",
    "U64": "<u8", "I64": "<i8", "F16": "<f2", "F32": "<f4", "F64": "<f8",
}  # fmt: skip
CODES = {np.dtype(dtype): code for code, dtype in DTYPES.items()}


class Stored(NamedTuple):
    kind: str
    state: State


def write_model(path: Path, kind: str, state: State) -> None:
    arrays: dict[str, np.ndarray] = {}
    header = {"kind": kind, "version": FORMAT_VERSION, "settings": _take_arrays(state, "", arrays)}
    # The widest types come first, so that every array is aligned.
    arrays = dict(sorted(arrays.items(), key=lambda item: (-item[1].itemsize, item[0])))
    try:
        layout = _layout(arrays)
        header["checksum"] = _checksum(header, arrays)
    except ValueError as error:
        raise ValueError(f"{name_of(path)} was not written: {error}") from None
    text = json.dumps({"__metadata__": {"fastembed": json.dumps(header)}, **layout}).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > LONGEST_HEADER:
        raise ValueError(
            f"{name_of(path)} was not written: its settings and text attributes take "
            f"{len(text):,} bytes, and the format allows {LONGEST_HEADER:,}"
        )
    # safetensors' own writer needs a named file, which a kill would leave behind.
    with open_output(path) as stream:
        stream.write(len(text).to_bytes(8, "little") + text)
        for array in arrays.values():
            for piece in _pieces(array):
                stream.write(piece.view(np.uint8).data)


def _layout(arrays: dict[str, np.ndarray]) -> State:
    layout, end = {}, 0
    for name, array in arrays.items():
        if array.dtype not in CODES:
            raise ValueError(f"{name} is an array of {array.dtype}, which the format lacks")
        start, end, code = end, end + array.nbytes, CODES[array.dtype]
        layout[name] = {"dtype": code, "shape": array.shape, "data_offsets": [start, end]}
    return layout


def _take_arrays(state: State, prefix: str, arrays: dict[str, np.ndarray]) -> State:
    settings = {}
    for key, value in state.items():
        if isinstance(value, np.ndarray):
            arrays[prefix + key] = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
        elif isinstance(value, dict):
            settings[key] = _take_arrays(value, f"{prefix}{key}.", arrays)
        else:
            settings[key] = value
    return settings


def _checksum(header: State, arrays: dict[str, np.ndarray]) -> int:
    """Also refuses NaN and infinity, while each piece is in cache."""
    total = zlib.crc32(json.dumps(header, sort_keys=True, allow_nan=False).encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name} {array.dtype.name} {array.shape}".encode(), total)
        for piece in _pieces(array):
            if array.dtype.kind == "f" and not all_finite(piece):
                raise ValueError(f"{name} holds NaN or infinity")
            total = zlib.crc32(piece.data, total)
    return total


def _pieces(array: np.ndarray) -> Iterator[np.ndarray]:
    flat, step = array.reshape(-1), PIECE // array.itemsize
    return (flat[start : start + step] for start in range(0, len(flat), step))


@contextmanager
def damage_in(path: Path) -> Iterator[None]:
    """Blame the file for whatever is missing or malformed."""
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as e:
        cause = f"it lacks {e}" if isinstance(e, KeyError) else e
        raise ValueError(f"{name_of(path)} is damaged: {cause}. Restore it from a copy") from None


def read_model(path: Path, mmap: str | None) -> Stored:
    one_of("mmap", mmap, (None, "r", "c"))
    with plain_copy(path) as name, open(name, "rb") as file:
        _check_container(name, name_of(path), file)
        file.seek(0)
        with damage_in(path):
            layout = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            header = json.loads(layout.pop("__metadata__")["fastembed"])
            newer = header["version"] > FORMAT_VERSION
        if newer:
            raise ValueError(
                f"{name_of(path)} has format version {header['version']}, and this fastembed "
                f"reads up to {FORMAT_VERSION}: upgrade fastembed"
            )
        with damage_in(path):
            arrays = _read_arrays(file, layout, mmap)
            if not mmap and header.pop("checksum") != _checksum(header, arrays):
                raise ValueError("its checksum does not match")
            for dotted, array in arrays.items():
                *parents, key = dotted.split(".")
                state = header["settings"]
                for parent in parents:
                    state = state[parent]
                state[key] = array
            return Stored(str(header["kind"]), header["settings"])


def _check_container(actual: str, name: str, file: IO[bytes]) -> None:
    """safetensors checks that the header is sound, and promises just what the file holds."""
    start = file.read(9)
    if start[8:] == b"{" and start[4:8] == bytes(4):
        try:
            with safe_open(actual, "numpy") as container:
                if "fastembed" in (container.metadata() or {}):
                    return
        except SafetensorError as error:
            with damage_in(name):
                raise ValueError(error) from None
    elif start[:1] == b"\x80":
        raise ValueError(
            f"{name} is a pickle, such as gensim saves, and loading it could run code. Open it "
            "with gensim, and export its vectors with wv.save_word2vec_format()"
        )
    raise ValueError(f"{name} is not a fastembed model file: expected a file written by save()")


def _read_arrays(file: IO[bytes], layout: State, mmap: str | None) -> dict[str, np.ndarray]:
    data = file.tell()
    mapped = np.asarray(np.memmap(file, np.uint8, "c" if mmap == "c" else "r")) if mmap else None
    arrays = {}
    for name, entry in layout.items():
        start, end = (data + offset for offset in entry["data_offsets"])
        if mapped is None:
            raw = np.empty(end - start, np.uint8)
            file.seek(start)
            for piece in _pieces(raw):
                file.readinto(piece.data)  # type: ignore[attr-defined]
        else:
            raw = mapped[start:end]
        arrays[name] = raw.view(DTYPES[entry["dtype"]]).reshape(entry["shape"])
    return arrays
