"""Stanford GloVe's files: a vocabulary as text, and binary records of co-occurrences."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from fastembed._core.keys import KeyTable
from fastembed.counts.cells import Cells
from fastembed.counts.runs import Runs
from fastembed.runtime.progress import Progress
from fastembed.storage.paths import Path, name_of, open_input
from fastembed.text.decoding import numbered_lines
from fastembed.text.vocabulary import Vocabulary

RECORD = np.dtype([("row", "<i4"), ("column", "<i4"), ("value", "<f8")])
MOST_RECORDS = 1 << 21  # sorted at once, between chances for Ctrl-C


def vocabulary_text(words: Vocabulary) -> bytes:
    keys = list(map(str, words.table.tolist()))
    for key in keys:
        if not key or set(key) & set(" \t\r\n\0"):
            raise ValueError(f"Stanford's vocabulary file cannot hold the key {key!r}")
    if len(set(keys)) < len(keys):
        raise ValueError("Stanford's vocabulary file cannot tell integer keys from their digits")
    lines = (f"{key} {count}\n" for key, count in zip(keys, words.counts.tolist(), strict=True))
    return "".join(lines).encode()


def write_records(stream: IO[bytes], cells: Cells) -> None:
    for first, starts, columns, values in cells.checked().blocks():
        rows = np.repeat(np.arange(first, first + len(starts) - 1), np.diff(starts))
        stream.write(np.rec.fromarrays([rows + 1, columns + 1, values], RECORD).data)
        if cells.half:
            off = rows != columns
            mirrored = [columns[off] + 1, rows[off] + 1, values[off]]
            stream.write(np.rec.fromarrays(mirrored, RECORD).data)


def read_vocabulary(path: Path, encoding: str, errors: str) -> Vocabulary:
    keys, counts = KeyTable(), []
    for number, line in numbered_lines(path, encoding, errors):
        # A key may hold any other white space, such as a no-break space.
        fields = [field for field in line.replace("\t", " ").split(" ") if field]
        place = f"{name_of(path)}, line {number}"
        if len(fields) != 2 or not (fields[1].isdecimal() and len(fields[1]) < 19):
            raise ValueError(f"{place}: expected a word and its count, not {line[:80]!r}")
        if keys.find(fields[0]) >= 0:
            raise ValueError(f"{place}: {fields[0]!r} is listed twice")
        keys.add(fields[0])
        counts.append(int(fields[1]))
    if not counts:
        raise ValueError(f"{name_of(path)} is empty: expected a word and its count on each line")
    return Vocabulary(keys, counts)


def read_records(path: Path, words: int, memory: int, threads: int) -> Cells:
    """In any order. The records of one cell are added up."""
    from scipy import sparse

    with Runs(words, memory // 4) as runs:
        for records in _pieces(path, words, max(words, min(MOST_RECORDS, memory // 128))):
            places = records["row"] - 1, records["column"] - 1
            run = sparse.csr_array((records["value"], places), (words, words))
            runs.append(run.indices, run.data)
            runs.end_run(np.diff(run.indptr))
        return runs.total(False, 1, memory, threads, Progress().reach)


def _pieces(path: Path, words: int, size: int) -> Iterator[np.ndarray]:
    name, read = name_of(path), 0
    with open_input(path) as stream:
        while data := stream.read(size * RECORD.itemsize):
            records = np.frombuffer(data, RECORD, len(data) // RECORD.itemsize)
            _check(records, words, name, read)
            read += len(records)
            if len(data) % RECORD.itemsize:
                raise ValueError(f"{name} is cut short: it ends inside record {read + 1:,}")
            yield records
    if not read:
        raise ValueError(f"{name} is empty: it has no records")


def _check(records: np.ndarray, words: int, name: str, before: int) -> None:
    valid = (records["value"] > 1e-100) & (records["value"] < 1e100)
    for field in ("row", "column"):
        valid &= (records[field] >= 1) & (records[field] <= words)
    if not valid.all():
        at = int(valid.argmin())
        raise ValueError(
            f"{name}, record {before + at + 1:,}: {records[at].item()} is not two ids from 1 to "
            f"{words:,} and a positive count. Expected the output of Stanford's cooccur or "
            "shuffle, with the vocabulary that it was made from"
        )
