"""The levels of a trie, as arrays and in a model file."""

import numpy as np

from fastembed._core.ngram_trie import Level, Trie
from fastembed.runtime.checks import real
from fastembed.storage.model_file import State
from fastembed.storage.saved import keys_state, stored_array, stored_keys

NO_WORDS, NO_VALUES = np.empty(0, np.int32), np.empty(0, np.float32)
NO_STARTS = np.empty(0, np.uint32)
MOST_NARROW = 2**32 - 1


def starts_type(children: int) -> type[np.unsignedinteger]:
    return np.uint32 if children <= MOST_NARROW else np.uint64


def trie_state(trie: Trie) -> State:
    levels = {str(k): level._asdict() for k, level in enumerate(trie.levels)}
    return {"keys": keys_state(trie.keys), "levels": levels, "unseen": trie.unseen}


def stored_trie(state: State) -> Trie:
    levels = [_stored_level(state["levels"][str(k)]) for k in range(len(state["levels"]))]
    unseen = None if state["unseen"] is None else real("unseen", state["unseen"])
    return Trie(stored_keys(state["keys"]), levels, unseen)


def _stored_level(state: State) -> Level:
    starts = np.uint64 if state["starts"].dtype == np.uint64 else np.uint32
    kinds = zip(Level._fields, (np.int32, np.float32, np.float32, starts), strict=True)
    return Level(*(stored_array(state, name, kind, None) for name, kind in kinds))
