"""From counts to a model: smoothing, pruning and logarithms."""

import logging
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.ngram_smooth import Additive, KneserNey, Smoothing, compact, counts_of_counts
from fastembed._core.ngram_trie import NEVER, START, Level, Trie
from fastembed.counts.ngram.counting import Nodes, Order, cuts_of
from fastembed.counts.ngram.settings import MARKERS, Settings
from fastembed.runtime.progress import Progress

logger = logging.getLogger(__name__)

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
PIECE = 1 << 18
NO_WORDS, NO_VALUES = np.empty(0, np.int32), np.empty(0, np.float32)
NO_NODES = np.empty(0, np.uint32)


def estimate(
    keys: KeyTable, orders: Iterable[Order], settings: Settings, workers: int, progress: Progress
) -> Trie:
    levels: list[Level] = []
    for current in orders:
        if not levels:
            known = np.diff(current.bounds) > settings.prune[0]
            known[: len(MARKERS)] = True
            choices = int(np.count_nonzero(known)) - 1  # <s> is never predicted
            if choices < len(MARKERS):
                raise ValueError(
                    f"prune leaves no word: none occurs over {settings.prune[0]} times"
                )
            current.probabilities.fill(1 / choices)
        backoffs = _smooth(current, len(levels) + 1, choices, settings, workers)
        if levels:
            levels[-1] = levels[-1]._replace(backoffs=backoffs, starts=current.parents)
        levels.append(Level(current.words, current.probabilities, NO_VALUES, NO_NODES))
        progress.reach(len(levels))
        del current

    levels[0] = levels[0]._replace(words=NO_WORDS)
    levels[0].probabilities[START] = 1  # as ARPA files have it
    if settings.prune[-1]:
        _drop_pruned(levels, known, settings.prune)
        keys = keys.take(np.flatnonzero(known))
    for level in levels:
        _to_logarithms(level.probabilities, settings)
        _to_logarithms(level.backoffs, settings)
    unseen = {"kneser-ney": None, "mle": NEVER, "add-k": -math.log10(choices)}
    return Trie(keys, levels, unseen[settings.smoothing])


def _smooth(
    current: Order, length: int, choices: int, settings: Settings, workers: int
) -> NDArray[np.float32]:
    """Sets the probabilities of one order, and returns the weights of its contexts."""
    kneser_ney = settings.smoothing == "kneser-ney"
    counts = current.preceded if kneser_ney else None
    if counts is None:
        counts = np.diff(current.bounds)
    if length == 1:
        counts[START] = 0
    arrays = current.parents, current.bounds, counts, current.probabilities
    spared = len(MARKERS) if length == 1 else 0
    arguments = *arrays, cuts_of(current.parents), settings.prune[length - 1], spared, workers
    job: Smoothing
    if kneser_ney:
        job = KneserNey(discounts(counts, length), *arguments)
    else:
        job = Additive(settings.k, choices, *arguments)
    job.run()
    return job.backoffs


def discounts(counts: Nodes, length: int) -> tuple[float, ...]:
    """For counts of 1, 2, and 3 or more: equation 26 of Chen and Goodman (1998)."""
    n = (0, *counts_of_counts(counts))
    if all(n[1:4]):
        y = n[1] / (n[1] + 2 * n[2])
        found = tuple(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))
        if min(found) > 1e-9:
            logger.info("%d-grams: discounts %.4f, %.4f and %.4f", length, *found)
            return found
    logger.info("%d-grams: too few to estimate discounts; using %s", length, FALLBACK_DISCOUNTS)
    return FALLBACK_DISCOUNTS


def _drop_pruned(levels: list[Level], known: NDArray[np.bool_], prune: tuple[int, ...]) -> None:
    """From the top down, so that a level's starts are final before they are moved."""
    numbers = (np.cumsum(known) - 1).astype(np.int32)
    for k in range(len(levels) - 1, 0, -1):
        if prune[k]:
            size = compact(levels[k], levels[k - 1].starts, numbers)
            words, probabilities, backoffs, starts = levels[k]
            values = probabilities[:size].copy(), backoffs[:size].copy()
            levels[k] = Level(words[:size].copy(), *values, starts[: size + 1].copy())
    _, probabilities, backoffs, starts = levels[0]
    if len(levels) > 1:
        backoffs, starts = backoffs[known], starts[np.append(known, True)]
    levels[0] = Level(NO_WORDS, probabilities[known], backoffs, starts)


def _to_logarithms(values: NDArray[np.float32], settings: Settings) -> None:
    with np.errstate(divide="ignore"):
        for start in range(0, len(values), PIECE):
            piece = values[start : start + PIECE]
            np.log10(piece, out=piece)
            if settings.smoothing == "mle":
                np.maximum(piece, NEVER, out=piece)
