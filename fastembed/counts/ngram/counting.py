"""Counting the n-grams of a corpus into a trie, an order at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.ngram_count import Bracketing, Extension, Linking
from fastembed._core.ngram_trie import END, MOST_NODES, UNKNOWN
from fastembed.counts.ngram.settings import MARKERS
from fastembed.text.corpus import Corpus

Nodes = NDArray[np.uint32]

CHUNK = 1 << 16
NO_BARRIER = -1


@dataclass
class Order:
    """The distinct n-grams of one length, in the order of the trie."""

    parents: Nodes
    """Where the n-grams of each context begin."""
    words: NDArray[np.int32]
    bounds: Nodes
    """N-gram i occurs bounds[i + 1] - bounds[i] times."""
    probabilities: NDArray[np.float32]
    """Comes holding those of each n-gram's suffix, and must be left holding its own."""
    preceded: Nodes | None = None
    """By how many distinct words, or how often if it starts a sentence. None at the top order."""


def cuts_of(bounds: NDArray[np.integer], size: int = CHUNK) -> NDArray[np.int64]:
    """Cuts the groups between `bounds` into runs of about `size` items."""
    marks = np.arange(size, int(bounds[-1]), size).astype(bounds.dtype)
    cuts = np.unique(np.concatenate([[0], np.searchsorted(bounds, marks), [len(bounds) - 1]]))
    # A job of one chunk cannot be stopped, so a long one gets an empty second.
    return np.append(cuts, cuts[-1]) if len(cuts) == 2 and bounds[-1] > 16 * CHUNK else cuts


def bracketed(corpus: Corpus, workers: int) -> tuple[KeyTable, NDArray[np.int32]]:
    """The model's keys, and the corpus in their ids with markers around each sentence."""
    table, ids, offsets = corpus.encoded
    if not corpus.n_tokens:
        raise ValueError("the corpus has no words")
    if corpus.n_tokens + 2 * len(corpus) > MOST_NODES:
        raise ValueError(f"an n-gram model takes at most {MOST_NODES:,} words and sentence markers")
    ordinary = corpus.counts > 0
    for marker in MARKERS:
        if (id_ := table.find(marker)) >= 0 and ordinary[id_]:
            ordinary[id_] = False
            if marker != MARKERS[UNKNOWN]:
                document = np.searchsorted(offsets, np.argmax(ids == id_), "right")
                raise ValueError(
                    f"sentence {document:,} of the corpus holds {marker}, which n-gram models "
                    "reserve and add themselves: remove it from the text"
                )
    rows = np.where(ordinary, np.cumsum(ordinary) + len(MARKERS) - 1, UNKNOWN).astype(np.int32)
    job = Bracketing(ids, offsets, rows, workers)
    job.run()
    return table.take(np.flatnonzero(ordinary), after=KeyTable(MARKERS)), job.text


def count_orders(text: NDArray[np.int32], words: int, order: int, workers: int) -> Iterator[Order]:
    """Unigrams first. What is no longer needed is dropped at once, to keep the peak low."""
    parts = min(workers, 1 + len(text) // max(4 * words, CHUNK))
    part = -(-len(text) // parts)
    places, bounds = _places_by_word(text, words, part, workers)
    firsts, suffixes = np.arange(words + 1, dtype=np.uint32), np.zeros(words, np.uint32)
    parents, last_words = np.array([0, words], np.uint32), np.arange(words, dtype=np.int32)
    current = Order(parents, last_words, bounds, np.empty(words, np.float32))
    for length in range(2, order + 1):
        job = Extension(text, places, bounds, cuts_of(bounds, part), words, END, workers)
        current.preceded = job.tally()
        yield current
        current.preceded = None
        if length == order:
            del text, places
        places, bounds, new_suffixes, new_firsts, _ = job.deal(placing=length < order)
        del job
        above = firsts, suffixes, current.words, current.probabilities
        below = new_firsts, new_suffixes
        linking = Linking(above, below, current.parents, cuts_of(new_firsts), workers)
        linking.run()
        parents, last_words, probabilities = linking.result
        current = Order(parents, last_words, bounds, probabilities)
        firsts, suffixes = below
        del linking, above, below, new_suffixes
    del suffixes
    yield current


def _places_by_word(
    text: NDArray[np.int32], words: int, part: int, workers: int
) -> tuple[Nodes, Nodes]:
    """The unigrams are the extension of the empty n-gram, which is at every place."""
    everywhere = np.arange(2, len(text) + 1, dtype=np.uint32)
    bounds = np.append(np.arange(0, len(everywhere), part), len(everywhere)).astype(np.uint32)
    job = Extension(text, everywhere, bounds, cuts_of(bounds, part), words, NO_BARRIER, workers)
    job.tally()
    places, *_, word_bounds = job.deal(placing=True)
    return places, word_bounds
