"""Similarities, distances and ranks between keys and between lists of keys."""

import importlib
import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastembed.runtime.extras import needs_extra
from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import Floats, as_rows, scores_of, unit
from fastembed.vectors.editing import listed
from fastembed.vectors.queries import Term
from fastembed.vectors.searching import Searching
from fastembed.vectors.store import KEY_TYPES

logger = logging.getLogger(__name__)


class Comparing(Searching):
    def similarity(self, w1: Key, w2: Key) -> np.float32:
        """The cosine of two keys."""
        return np.float32(self.contents.cosine(w1, w2))

    def distance(self, w1: Key, w2: Key) -> np.float32:
        """One less the cosine."""
        return np.float32(1 - self.contents.cosine(w1, w2))

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Floats:
        """The cosine of one vector with each row of a matrix."""
        vector, rows = np.asarray(vector_1, np.float32), as_rows("vectors_all", vectors_all)
        if vector.shape != rows.shape[1:]:
            raise ValueError(f"expected a vector of {rows.shape[1]} numbers, not {vector.shape}")
        return scores_of(vector, rows)

    def distances(self, word_or_vector: Key | ArrayLike, other_words: Iterable[Key] = ()) -> Floats:
        """One less the cosine with each of `other_words`; if there are none, with every key."""
        given: Any = word_or_vector
        vector = self.get_vector(given) if isinstance(word_or_vector, KEY_TYPES) else given
        others = listed("other_words", () if other_words is None else other_words)
        return 1 - self.cosine_similarities(
            vector, self[others] if others else self.contents.borrow()
        )

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Key]) -> Key:
        """The one of `keys_list` with the highest cosine to `key1`."""
        keys: list[Key] = list(listed("keys_list", keys_list))
        if not keys:
            raise ValueError("keys_list is empty")
        return keys[int(scores_of(self[key1], self[keys]).argmax())]

    def _closer(self, key1: Key, key2: Key) -> np.ndarray:
        (query, other), (own, row) = self.contents.stack([key1, key2], False)
        scores = scores_of(query, self.contents.borrow())
        closer = scores > (scores[row] if row >= 0 else scores_of(query, other[None]))
        if own >= 0:
            closer[own] = False
        return closer.nonzero()[0]

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are closer to `key1` than `key2` is."""
        return self.contents.index.at(self._closer(key1, key2))

    def words_closer_than(self, word1: Key, word2: Key) -> list[Key]:
        """Another name for `closer_than`."""
        return self.closer_than(word1, word2)

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self._closer(key1, key2)) + 1

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """The cosine of two keys, over the sum of the first one's `topn` highest cosines."""
        total = sum(score for _, score in self.most_similar([wa], topn=topn))
        if not total:
            raise ValueError(f"{wa!r} has no neighbours to compare with")
        return float(self.similarity(wa, wb)) / total

    def get_mean_vector(
        self,
        keys: Iterable[Term],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """The mean of some keys' vectors. `embed` does this for many texts at once.

        Args:
            keys: keys, or vectors, which are taken as they are.
            weights: one for each; the sum is divided by the sum of their absolute values.
            pre_normalize: scale each key's vector to length 1 first.
            post_normalize: scale the result to length 1.
            ignore_missing: skip an unknown key, and do not raise `KeyError`.
        """
        terms = listed("keys", keys)
        if not terms:
            raise ValueError("a mean needs at least one key")
        if weights is not None and np.shape(weights) != (len(terms),):
            raise ValueError(f"{len(terms)} keys, but weights of shape {np.shape(weights)}")
        scales = None if weights is None else np.asarray(weights, float).tolist()
        mean = self.contents.total(terms, scales, pre_normalize, ignore_missing, True)[0]
        return unit(mean) if post_normalize else mean

    def n_similarity(self, ws1: Iterable[Key], ws2: Iterable[Key]) -> np.float32:
        """The cosine between the means of two lists of keys. Unknown keys are skipped."""
        lists = listed("ws1", ws1), listed("ws2", ws2)
        if not all(lists):
            raise ZeroDivisionError("n_similarity needs two lists that are not empty")
        means = (self.get_mean_vector(keys, pre_normalize=False) for keys in lists)
        return np.float32(self.contents.cosine(*means))

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[np.float32, Key]]:
        """(score, word) for each known word, from the nearest to their mean to the furthest."""
        given = listed("words", words)
        known = [word for word in given if word in self]
        if not known:
            raise ValueError("none of the words is known")
        if len(known) < len(given):
            logger.warning("ignoring unknown words: %r", [w for w in given if w not in self])
        vectors = self.contents.stack(known, use_norm)[0]
        pairs = zip(vectors @ unit(vectors.mean(axis=0)), known, strict=True)
        return sorted(pairs, key=lambda pair: (pair[0], str(pair[1])), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The word that is furthest from the mean of them all."""
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """Word Mover's Distance between two token lists, which each need a known word.

        Args:
            document1: tokens.
            document2: tokens.
            norm: scale each vector to length 1 first.
        """
        with needs_extra("wmd", "wmdistance"):
            emd2 = importlib.import_module("ot").emd2
        from scipy.spatial.distance import cdist

        documents = listed("document1", document1), listed("document2", document2)
        bags = [Counter(token for token in tokens if token in self) for tokens in documents]
        if not all(bags):
            raise ValueError(
                f"document{1 + bool(bags[0])} has no known word, so there is no distance to it: "
                "leave out a document unless any(word in wv for word in document)"
            )
        costs = cdist(*(self.contents.stack(bag, norm)[0] for bag in bags))
        shares = (np.fromiter(bag.values(), float) / bag.total() for bag in bags)
        return float(emd2(*shares, costs, numItermax=2**31 - 1))
