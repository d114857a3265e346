"""Choosing hubs and shards (see csrc/ngram/routes.h). The model does not depend on them."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastembed._core.ngram_routes import HUB, Routes, Text
from fastembed._core.ngram_shards import COUNTING_BYTES
from fastembed._core.ngram_trie import END

SAMPLES = 32  # for each shard; a context with half as many is a hub
SMALLEST_SHARD, LARGEST_SHARD = 1 << 12, 1 << 24
MOST_SHARDS = 1 << 14  # dealing writes to all at once
UNEVENNESS = 3  # the largest shard, over the size that is aimed at
WORD_BYTES = 64  # what a thread needs for each word after a hub


@dataclass(frozen=True)
class Plan:
    routes: Routes
    above: NDArray[np.uint32]
    """The parent of each hub, and the hub of each shard."""
    shard_workers: int
    hub_workers: int
    working_bytes: int
    """The most that those threads need."""

    @property
    def shards(self) -> range:
        return range(len(self.routes.hubs), self.routes.size)

    @property
    def generations(self) -> list[range]:
        """The hubs of each length, the shortest first."""
        ends = np.cumsum(np.bincount(self.routes.hubs["length"])).tolist()
        return [range(start, end) for start, end in pairwise([0, *ends])]


def plan_for(text: Text, words: int, order: int, memory: int, workers: int) -> Plan:
    """Threads get up to half of `memory` to work in. If that is too little, there are fewer."""
    place_bytes = UNEVENNESS * COUNTING_BYTES
    # Small shards are counted in cache, but many are slow to deal and to weave.
    size = min(8 * math.isqrt(text.places), memory // (2 * workers * place_bytes))
    size = min(max(size, SMALLEST_SHARD, text.places // MOST_SHARDS), LARGEST_SHARD)
    needs = size * place_bytes, words * WORD_BYTES
    for_shards, for_hubs = (max(1, min(workers, memory // (2 * need))) for need in needs)
    hubs = _hubs(text, order, text.places // size)
    owners = np.repeat(np.arange(len(hubs)), hubs["shards"])
    above = np.concatenate([[0], hubs["key"][1:] >> 32, owners]).astype(np.uint32)
    working = max(for_shards * needs[0], for_hubs * needs[1])
    return Plan(Routes(hubs, order), above, for_shards, for_hubs, working)


def _hubs(text: Text, order: int, shards: int) -> NDArray[np.void]:
    """The frequent contexts of a sample, by length and then by key."""
    places = np.random.default_rng(0).integers(text.places, size=shards * SAMPLES)
    records = text.records(np.sort(places), order)
    owners, going = np.zeros(len(records), np.int64), np.arange(len(records))
    keys, count = [np.array([-1])], 1
    while len(going) and len(keys) < order:
        words = records[going, -1 - len(keys)]
        found, which, sizes = np.unique(
            owners[going] << 32 | words, return_inverse=True, return_counts=True
        )
        frequent = sizes >= SAMPLES // 2
        moved = frequent[which]
        owners[going[moved]] = count + np.cumsum(frequent)[which[moved]] - 1
        going = going[moved & (words != END)]
        keys.append(found[frequent])
        count += len(keys[-1])

    hubs, key = np.zeros(count, HUB), np.concatenate(keys)
    hubs["key"], hubs["length"] = key, np.repeat(np.arange(len(keys)), list(map(len, keys)))
    hubs["closed"] = (hubs["length"] == order - 1) | (key & 0xFFFFFFFF == END)
    hubs["children"] = np.bincount(key[1:] >> 32, minlength=count)
    hubs["shards"] = np.maximum(1, -(-np.bincount(owners, minlength=count) // SAMPLES))
    hubs["first_child"] = 1 + np.cumsum(hubs["children"]) - hubs["children"]
    hubs["first_shard"] = count + np.cumsum(hubs["shards"]) - hubs["shards"]
    return hubs
