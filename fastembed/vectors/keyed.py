"""The public face of the vector store, with gensim's names."""

from typing import Any, overload

import numpy as np

from fastembed.runtime.checks import one_of, optional_whole
from fastembed.storage.paths import Path
from fastembed.text.decoding import File
from fastembed.text.vocabulary import Key
from fastembed.vectors import evaluation, export, queries
from fastembed.vectors.nearest import Floats
from fastembed.vectors.queries import Neighbours, Terms
from fastembed.vectors.store import VectorStore


class KeyedVectors(VectorStore):
    """Vectors by key, and the questions that can be asked of them.

    Args:
        vector_size: the length of a vector.
        count: rows to allocate.
        dtype: always float32.
    """

    kind = "KeyedVectors"

    def similarity(self, w1: Key, w2: Key) -> np.float32:
        """The cosine of two keys."""
        return np.float32(self.get_vector(w1, norm=True).dot(self.get_vector(w2, norm=True)))

    @overload
    def most_similar(
        self, positive: Terms = ..., negative: Terms = ..., topn: int = ..., *args: Any, **kw: Any
    ) -> Neighbours: ...
    @overload
    def most_similar(
        self, positive: Terms = ..., negative: Terms = ..., *, topn: None, **kw: Any
    ) -> Floats: ...
    def most_similar(  # type: ignore[misc]
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
    ) -> Neighbours | Floats:
        """The keys with the highest cosine to the positive terms less the negative ones.

        Args:
            positive: a key or a vector, or a list of them; a pair (term, weight) sets a weight.
            negative: the same, with a weight of -1 unless one is given.
            topn: how many (key, cosine) pairs to return. The keys in the question are left out.
                None returns every key's cosine, as an array.
            clip_start: the first row to search.
            clip_end: the row before which to stop.
            restrict_vocab: search only so many rows from the top: the most frequent keys.
        """
        terms = queries.weighted(positive, 1) + queries.weighted(negative, -1)
        limit = optional_whole("restrict_vocab", restrict_vocab, 0)
        among = slice(limit) if limit else slice(clip_start, clip_end or None)
        return queries.most_similar(self, terms, topn, among)

    def analogy(self, a: Key, b: Key, c: Key, topn: int = 10) -> Neighbours:
        """`a` is to `b` as `c` is to what? The keys nearest to b - a + c.

        Args:
            topn: how many (key, cosine) pairs to return.
        """
        return self.most_similar([b, c], [a], topn)

    def evaluate_word_analogies(
        self,
        analogies: File,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str = "utf-8",
    ) -> tuple[float, list[evaluation.Section]]:
        """The accuracy on a file like `questions-words.txt`, and the answers by section.

        Args:
            analogies: headings (`: name`), each followed by lines of four words.
            restrict_vocab: use only so many of the most frequent keys.
            case_insensitive: match words in any case, taking the most frequent form.
            dummy4unknown: count a question with an unknown word as wrong, and do not skip it.
            similarity_function: how answers are found.
            encoding: the encoding of the file.
        """
        one_of("similarity_function", similarity_function, ["most_similar"])
        words = evaluation.Words(self, restrict_vocab, case_insensitive)
        return evaluation.evaluate_analogies(words, analogies, encoding, dummy4unknown)

    def evaluate_word_pairs(
        self,
        pairs: File,
        delimiter: str | None = "\t",
        encoding: str = "utf-8",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's correlation with human scores, and the percentage unknown.

        Args:
            pairs: lines of two words and a score. `#` starts a comment; one heading is allowed.
            delimiter: what separates the three; None for any white space.
            encoding: the encoding of the file.
            restrict_vocab: use only so many of the most frequent keys.
            case_insensitive: match words in any case, taking the most frequent form.
            dummy4unknown: give a pair with an unknown word the cosine 0, and do not skip it.
        """
        words = evaluation.Words(self, restrict_vocab, case_insensitive)
        return evaluation.evaluate_pairs(words, pairs, encoding, delimiter, dummy4unknown)

    def save_word2vec_format(
        self, fname: Path, *, binary: bool = False, write_header: bool = True
    ) -> None:
        """Write the vectors in word2vec's format, compressed if the name says so."""
        export.write_word2vec(self, fname, binary, write_header)
