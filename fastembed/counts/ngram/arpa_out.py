"""Writing ARPA files."""

from functools import partial

import numpy as np

from fastembed._core.arpa_out import INTEGER, SPARE, Formatting
from fastembed._core.keys import KeyTable
from fastembed._core.ngram_trie import Trie
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import Path, name_of, suffixes


def is_arpa(path: Path) -> bool:
    return suffixes(name_of(path))[0] == ".arpa"


def check_exportable(smoothing: str | None) -> None:
    if smoothing in ("mle", "add-k"):
        raise ValueError(
            f"an ARPA file describes a model that backs off, which {smoothing!r} does not: "
            "use smoothing='kneser-ney', or save it in fastembed's own format"
        )


def write_arpa(trie: Trie, path: Path, workers: int) -> None:
    _check_words(trie.keys)
    text, offsets = trie.keys.arrays()
    names = text.tobytes() + bytes(SPARE)
    job, other = (Formatting(trie, names, offsets, workers) for _ in range(2))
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


def _check_words(keys: KeyTable) -> None:
    text, offsets = keys.arrays()
    wrong = (text == 32) | (text == 9) | (text == 10) | (text == 13)
    wrong[:-1] |= (text[:-1] == 0xED) & (text[1:] >= 0xA0)  # a lone surrogate
    holders = np.searchsorted(offsets, np.flatnonzero(wrong), "right") - 1
    for word in keys.tolist(np.append(holders, np.flatnonzero(np.diff(offsets) == 0))[:1]):
        raise ValueError(
            f"an ARPA file cannot hold the word {word!r}: its words are valid Unicode, and are "
            "not empty, and have no space, tab or line end"
        )
    for word in keys.tolist(np.flatnonzero(text[offsets[:-1]] == INTEGER)):
        if keys.find(str(word)) >= 0:
            raise ValueError(f"an ARPA file cannot tell the word {word} from the word '{word}'")
