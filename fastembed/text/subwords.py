"""Character n-grams, hashed into buckets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.subwords import Hasher, buckets_of
from fastembed.runtime.checks import flag, whole
from fastembed.runtime.resources import worker_count
from fastembed.text.vocabulary import Key

LONGEST_GRAM = 255
MOST_BUCKETS = 2**31 - 1


@dataclass(frozen=True)
class Subwords:
    """Which n-grams of "<word>" stand for a word, exactly as in Facebook's fastText.

    An integer key is spelled by its digits, and "</s>" has no n-grams.

    Args:
        min_n: the fewest characters in an n-gram.
        max_n: the most. If it is 0 or below `min_n`, there are no n-grams, and `bucket` becomes 0.
        bucket: how many rows the n-grams share; 0 for no n-grams.
        jamo: count a Hangul syllable as its two or three letters, as Unicode decomposes it.
    """

    min_n: int = 3
    max_n: int = 6
    bucket: int = 2_000_000
    jamo: bool = False

    def __post_init__(self) -> None:
        min_n = whole("min_n", self.min_n, 0, LONGEST_GRAM)
        max_n = whole("max_n", self.max_n, 0, LONGEST_GRAM)
        bucket = whole("bucket", self.bucket, 0, MOST_BUCKETS) * (max_n >= max(1, min_n))
        vars(self).update(min_n=min_n, max_n=max_n, bucket=bucket, jamo=flag("jamo", self.jamo))

    def buckets(
        self, keys: KeyTable, workers: int | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """`offsets` and `buckets`: key i has `buckets[offsets[i]:offsets[i + 1]]`."""
        return Hasher(self, keys, worker_count(workers)).hash()

    def of(self, word: Key) -> NDArray[np.int32]:
        """The buckets of one word."""
        return buckets_of(self, word)
