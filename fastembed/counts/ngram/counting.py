"""From a corpus to the counts of each shard and hub."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.ngram_routes import Dealing, Text
from fastembed._core.ngram_shards import (
    COUNTS_SHELF,
    HubCounting,
    ShardCounting,
    Shards,
    WordCounting,
)
from fastembed._core.ngram_trie import UNKNOWN
from fastembed.counts.ngram.room import Room
from fastembed.counts.ngram.routing import Plan
from fastembed.counts.ngram.settings import MARKERS
from fastembed.runtime.progress import Progress
from fastembed.text.corpus import Corpus
from fastembed.text.vocabulary import by_falling_count

SMALLEST_PART = 1 << 16
PARTS_PER_WORKER = 8
MOST_ROUNDS = 16
SEARCHED = 1 << 22  # tokens at once, for one that must be named


class Words(NamedTuple):
    keys: KeyTable
    """The markers, and the words that are not pruned, by falling count."""
    size: int
    """With the pruned words, which are numbered last."""
    text: Text


class Round(NamedTuple):
    """Some shards, whose records are dropped together once they are counted."""

    routes: range
    records: list[NDArray[np.int32]]


def words_of(corpus: Corpus, threshold: int) -> Words:
    table, ids, offsets = corpus.encoded
    if not corpus.n_tokens:
        raise ValueError("the corpus has no words")
    ordinary = corpus.counts > 0
    for marker in MARKERS:
        if (id_ := table.find(marker)) >= 0 and ordinary[id_]:
            ordinary[id_] = False
            if marker != MARKERS[UNKNOWN]:
                raise ValueError(
                    f"sentence {np.searchsorted(offsets, _first(ids, id_), 'right'):,} of the "
                    f"corpus holds {marker}, which n-gram models reserve and add themselves: "
                    "remove it from the text"
                )
    numbered = by_falling_count(corpus.counts, ordinary)
    kept = numbered[: np.count_nonzero(ordinary & (corpus.counts > threshold))]
    if not len(kept):
        raise ValueError(f"prune leaves no word: none occurs over {threshold} times")
    rows, size = np.full(len(table), UNKNOWN, np.int32), len(MARKERS) + len(numbered)
    rows[numbered] = np.arange(len(MARKERS), size, dtype=np.int32)
    return Words(table.take(kept, after=KeyTable(MARKERS)), size, Text(ids, offsets, rows))


def _first(ids: NDArray[np.int32], wanted: int) -> int:
    start = next(i for i in range(0, len(ids), SEARCHED) if wanted in ids[i : i + SEARCHED])
    return start + int(np.argmax(ids[start : start + SEARCHED] == wanted))


def parts_of(size: int, workers: int) -> int:
    """Few, since each part has a cursor for every route."""
    return min(1 + size // SMALLEST_PART, PARTS_PER_WORKER * workers)


def work_cuts(size: int, parts: int, by_word: bool) -> NDArray[np.int64]:
    """The first words take most work, as they are the most frequent."""
    return (size * np.linspace(0, 1, parts + 1) ** (4 if by_word else 1)).astype(np.int64)


def deal(text: Text, plan: Plan, room: Room, workers: int, progress: Progress) -> list[Round]:
    """Takes `progress` from 0 to 20."""
    job = Dealing(text, plan.routes, parts_of(text.places, workers), workers)
    sizes, order = job.measure(progress.part(0, 5)), plan.routes.order
    count = min(1 + len(plan.shards) // (16 * plan.shard_workers), MOST_ROUNDS)
    cuts = np.linspace(plan.shards.start, plan.shards.stop, count + 1).astype(int).tolist()
    rounds = []
    for first, end in pairwise(cuts):
        ends = np.cumsum(sizes[first:end]).tolist()
        records = room.array(ends[-1] * order, np.int32).reshape(-1, order)
        rounds.append(Round(range(first, end), [records[a:b] for a, b in pairwise([0, *ends])]))
    of_hubs = [np.empty((0, order), np.int32)] * plan.shards.start
    job.deal(of_hubs + [shard for _, held in rounds for shard in held], progress.part(5, 15))
    return rounds


def count_shards(shards: Shards, plan: Plan, rounds: list[Round], progress: Progress) -> None:
    """Empties `rounds`. Takes `progress` from 20 to 65."""
    share = 45 / len(rounds)
    for number in range(len(rounds)):
        routes, records = rounds.pop(0)
        report = progress.part(20 + number * share, share)
        ShardCounting(records, shards, plan.above, routes, plan.shard_workers).run(report)


def count_hubs(shards: Shards, plan: Plan, words: int, workers: int) -> None:
    for hubs in reversed(plan.generations[1:]):
        HubCounting(shards, plan.above, hubs, plan.hub_workers).run()
    WordCounting(shards, work_cuts(words, parts_of(8 * words, workers), True), workers).count()
    shards.shelves[COUNTS_SHELF].clear()
