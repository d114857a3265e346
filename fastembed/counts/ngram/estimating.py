"""From a corpus to a model: count in shards, smooth each, and weave them into a trie."""

import logging
import math

import numpy as np

from fastembed._core.ngram_shards import HUB_SHELF, Shards, Smoothing
from fastembed._core.ngram_trie import NEVER, START, Level, Trie
from fastembed._core.ngram_weave import Weaving
from fastembed.counts.ngram.counting import (
    count_hubs,
    count_shards,
    deal,
    parts_of,
    words_of,
    work_cuts,
)
from fastembed.counts.ngram.levels import NO_STARTS, NO_VALUES, NO_WORDS, starts_type
from fastembed.counts.ngram.room import Room, shedding
from fastembed.counts.ngram.routing import Plan, plan_for
from fastembed.counts.ngram.settings import Settings
from fastembed.runtime.progress import Progress
from fastembed.runtime.resources import memory_limit
from fastembed.text.corpus import Corpus

logger = logging.getLogger(__name__)

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


def estimate(corpus: Corpus, settings: Settings, workers: int, progress: Progress) -> Trie:
    """Takes `progress` from 0 to 100."""
    keys, words, text = words_of(corpus, settings.prune[0])
    choices, memory = len(keys) - 1, memory_limit(settings.max_memory)  # <s> is never predicted
    plan = plan_for(text, words, settings.order, memory, workers)
    room = Room(memory - plan.working_bytes)
    slab = text.places * (1 + settings.order // 8)  # some tens of them for each shelf, at most
    shards = Shards(
        plan.routes, words, choices, settings, lambda least: room.array(max(least, slab), np.uint8)
    )
    childless, unseen = {
        "kneser-ney": (1, None),
        "mle": (0, NEVER),
        "add-k": (1 / choices, -math.log10(choices)),
    }[settings.smoothing]
    with shedding():
        rounds = deal(text, plan, room, workers, progress)
        count_shards(shards, plan, rounds, progress)
        count_hubs(shards, plan, words, workers)
        _smooth(shards, plan, settings, progress)
        return Trie(keys, _weave(shards, childless, room, workers, progress), unseen)


def _smooth(shards: Shards, plan: Plan, settings: Settings, progress: Progress) -> None:
    if settings.smoothing == "kneser-ney":
        for length, rare in enumerate(shards.blocks["rare"].sum(axis=1).tolist(), 1):
            shards.set_discounts(length, discounts(rare, length))
    for hubs in plan.generations:
        Smoothing(shards, plan.above, hubs, plan.hub_workers).run()
    Smoothing(shards, plan.above, plan.shards, plan.shard_workers).run(progress.part(65, 15))
    shards.shelves[HUB_SHELF].clear()


def discounts(rare: list[int], length: int) -> tuple[float, ...]:
    """For counts of 1, 2, and 3 or more, from how many are 1 to 4: Chen and Goodman's eq. 26."""
    n = (0, *rare)
    if all(n[1:4]):
        y = n[1] / (n[1] + 2 * n[2])
        found = tuple(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))
        if min(found) > 1e-9:
            logger.info("%d-grams: discounts %.4f, %.4f and %.4f", length, *found)
            return found
    logger.info("%d-grams: too few to estimate discounts; using %s", length, FALLBACK_DISCOUNTS)
    return FALLBACK_DISCOUNTS


def _weave(
    shards: Shards, childless: float, room: Room, workers: int, progress: Progress
) -> list[Level]:
    sizes = shards.blocks["nodes"].sum(axis=1).tolist()
    levels: list[Level] = []
    parents = np.zeros(1, np.uint32)  # the route of the empty context
    for length, size in enumerate(sizes, 1):
        starts = room.array(len(parents) + 1, starts_type(size))
        words, probabilities = room.array(size, np.int32), room.array(size, np.float32)
        routes = room.array(size if length < len(sizes) else 0, np.uint32)
        children = words, probabilities, routes
        cuts = work_cuts(len(parents), parts_of(size, workers), length == 2)
        report = progress.part(80 + 20 * (length - 1) / len(sizes), 20 / len(sizes))
        Weaving(shards, length, parents, starts, children, childless, cuts, workers).weave(report)
        shards.shelves[HUB_SHELF + length].clear()
        if levels:
            levels[-1] = levels[-1]._replace(backoffs=parents.view(np.float32), starts=starts)
        levels.append(Level(words if levels else NO_WORDS, probabilities, NO_VALUES, NO_STARTS))
        parents = routes
    levels[0].probabilities[START] = 0  # as ARPA files have it
    return levels
