"""Writing ARPA files."""

import re
from functools import partial

import numpy as np

from fastembed._core.arpa_out import Formatting
from fastembed._core.keys import KeyTable
from fastembed._core.ngram_trie import Trie
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import Path, name_of, suffixes

UNWRITABLE = re.compile("[ \t\n\r\ud800-\udfff]")
SPARE = bytes(16)


def is_arpa(path: Path) -> bool:
    return suffixes(name_of(path))[0] == ".arpa"


def check_exportable(smoothing: str | None) -> None:
    if smoothing in ("mle", "add-k"):
        raise ValueError(
            f"an ARPA file describes a model that backs off, which {smoothing!r} does not: "
            "use smoothing='kneser-ney', or save it in fastembed's own format"
        )


def write_arpa(trie: Trie, path: Path, workers: int) -> None:
    names = _names(trie.keys)
    offsets = np.append(0, np.flatnonzero(np.frombuffer(names, np.uint8) == ord(" ")) + 1)
    job, other = (Formatting(trie, names + SPARE, offsets, workers) for _ in range(2))
    sizes = [len(level.probabilities) for level in trie.levels]
    with open_output(path) as stream:
        header = "".join(f"ngram {k}={size}\n" for k, size in enumerate(sizes, 1))
        stream.write(f"\\data\\\n{header}".encode())
        for level, size in enumerate(sizes):
            stream.write(f"\n\\{level + 1}-grams:\n".encode())
            done = job.load(level, 0)
            job.run()
            while done < size:
                done = other.load(level, done)
                other.run(meanwhile=partial(job.write, stream))
                job, other = other, job
            job.write(stream)
        stream.write(b"\n\\end\\\n")


def _names(keys: KeyTable) -> bytes:
    """Each word with a space after it. Integers are written in decimal."""
    words = keys.tolist()
    names = list(map(str, words))
    if not all(names) or UNWRITABLE.search("".join(names)):
        bad = next(name for name in names if not name or UNWRITABLE.search(name))
        raise ValueError(
            f"an ARPA file cannot hold the word {bad!r}: its words are valid Unicode, and are "
            "not empty, and have no space, tab or line end"
        )
    if names != words:
        for word in words:
            if isinstance(word, int) and keys.find(str(word)) >= 0:
                raise ValueError(f"an ARPA file cannot tell the word {word} from the word '{word}'")
    return " ".join([*names, ""]).encode()
