"""What a word model's output layers say about text."""

import numpy as np
from numpy.typing import NDArray

from fastembed._core.likelihood import Likelihood
from fastembed.runtime.checks import all_finite
from fastembed.runtime.resources import worker_count
from fastembed.text.corpus import Corpus
from fastembed.training.huffman import HuffmanTree
from fastembed.training.settings import WordSettings
from fastembed.vectors.arrays import Floats

CHUNK_WORK = 1 << 22  # floats of context


def likeliest_words(hidden: Floats, outputs: Floats, topn: int) -> tuple[NDArray[np.intp], Floats]:
    """The top rows of the softmax over all words, and their probabilities."""
    logits = _finite(outputs @ hidden)
    odds = np.exp(logits - logits.max())
    top = np.argpartition(-logits, min(topn, len(logits) - 1))[:topn]
    top = top[np.lexsort((top, -logits[top]))]
    return top, odds[top] / odds.sum()


def _finite(values: np.ndarray) -> np.ndarray:
    if not all_finite(values):
        raise ValueError("the weights hold NaN or infinity")
    return values


def log_probabilities(
    corpus: Corpus,
    rows: NDArray[np.int32],
    weights: tuple[Floats, Floats],
    tree: HuffmanTree,
    settings: WordSettings,
) -> Floats:
    """For each document, with `rows` giving the row of each of the corpus's keys, or -1."""
    _, ids, offsets = corpus.encoded
    text = rows[ids]
    offsets = offsets - np.searchsorted(np.flatnonzero(text < 0), offsets)
    text = text[text >= 0]

    # Pieces end where a document or a chunk does, so one long document uses every thread.
    step = max(1, min(2048, CHUNK_WORK // (settings.window * settings.vector_size)))
    chunks = np.append(np.arange(0, len(text), step), len(text))
    edges = np.union1d(offsets, chunks)
    owners = np.searchsorted(offsets, edges[:-1], "right") - 1
    pieces = np.stack([edges[:-1], edges[1:], offsets[owners], offsets[owners + 1]], axis=1)
    inputs, nodes = (np.ascontiguousarray(matrix, np.float32) for matrix in weights)
    cuts, threads = np.searchsorted(edges, chunks), worker_count(settings.workers)
    job = Likelihood(settings, inputs, nodes, tree, text, pieces, cuts, threads)
    job.run()
    return np.bincount(owners, _finite(job.scores), len(corpus)).astype(np.float32)
