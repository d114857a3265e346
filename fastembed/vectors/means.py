"""Documents as the means of their words' vectors."""

import os
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastembed._core.means import Means
from fastembed.runtime.resources import worker_count
from fastembed.text.corpus import Corpus, check_split
from fastembed.text.reading import Encoded
from fastembed.text.sources import first_document, known
from fastembed.text.tokenizers import Tokenize
from fastembed.vectors.arrays import Floats, as_rows, finite, unit
from fastembed.vectors.contents import Contents

Texts = Corpus | Iterable[Any]
"""Raw texts, token lists, a 2-D integer array or a `Corpus`."""


def mean_vectors(
    corpus: Corpus,
    rows: ArrayLike,
    vectors: ArrayLike,
    weights: ArrayLike | None = None,
    workers: int | None = None,
) -> Floats:
    """For each document, sum(w * vector) / sum(|w|) over its known tokens; zero if there are none.

    Args:
        corpus: the documents.
        rows: for each key of the corpus, its row of `vectors` or -1, as `corpus.rows_in` gives.
        vectors: a vector in each row.
        weights: w for each row of `vectors`; by default, 1.
        workers: threads; by default, every usable core.
    """
    keys, ids, offsets = corpus.encoded
    matrix, rows = as_rows("vectors", vectors), np.asarray(rows)
    if rows.shape != (len(keys),) or rows.max(initial=-1) >= len(matrix):
        raise ValueError("rows must give a row of vectors, or -1, for each key of the corpus")
    scales = None if weights is None else np.ascontiguousarray(weights, np.float32)
    if scales is not None and scales.shape != (len(matrix),):
        raise ValueError(f"{len(matrix):,} vectors, but weights of shape {scales.shape}")
    places = np.maximum(rows, -1).astype(np.int32)
    job = Means(ids, offsets, places, matrix, scales, worker_count(workers))
    job.run()
    return finite(job.result)


def embed(
    contents: Contents, corpus: Corpus, unit_words: bool, unit_means: bool, workers: int | None
) -> Floats:
    rows, vectors = contents.resolve(corpus.table, workers)
    if unit_words:
        found = np.flatnonzero(rows >= 0)
        vectors = unit(vectors[rows[found]])
        rows[found] = np.arange(len(found))
    means = mean_vectors(corpus, rows, vectors, None, workers)
    return unit(means) if unit_means else means


def corpus_for(texts: Texts, tokenize: Tokenize | None, workers: int | None = None) -> Corpus:
    """Many texts for a trained model, split as its own text was. No file is ever opened.

    Args:
        texts: raw texts, token lists, a 2-D integer array or a `Corpus`.
        tokenize: the model's tokenizer; None if it is unknown, which refuses raw text.
        workers: threads; by default, every usable core.
    """
    if isinstance(texts, Corpus):
        return check_split(texts, tokenize)
    if isinstance(texts, str):
        raise TypeError("expected many texts, not one str: pass [text], or Corpus(path) for a file")
    if isinstance(texts, np.ndarray) and texts.ndim == 2:
        return Corpus(texts, workers=workers, progress=False)
    first, items = first_document([texts] if isinstance(texts, os.PathLike) else texts)
    if isinstance(first, os.PathLike):
        raise TypeError("expected texts, not a path: pass Corpus(path) to read a file")
    if not isinstance(first, str):
        return Corpus(items, workers=workers, progress=False)
    # Corpus refuses texts that all name files, which here are just texts. An empty one goes first.
    keys, ids, offsets = Corpus(
        chain([""], items), tokenize=known(tokenize), workers=workers, progress=False
    ).encoded
    encoded = Encoded(keys, ids[offsets[1] :], offsets[1:] - offsets[1])
    return Corpus.from_encoded(encoded, tokenize, workers)
