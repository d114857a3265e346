"""The quality of word vectors, measured in one way for every tool."""

import statistics
from contextlib import suppress
from pathlib import Path
from typing import Any

import fastembed as fe

SIMILARITY_SETS = ("wordsim353", "simlex999", "men3000", "rare-words")


def word_quality(test_sets: Path, vectors: Any) -> dict[str, float]:
    """For our vectors, gensim's, or the path of a binary word2vec file."""
    if not test_sets.is_dir():
        return {}
    if isinstance(vectors, Path):
        from gensim.models import KeyedVectors

        vectors = KeyedVectors.load_word2vec_format(vectors, binary=True, unicode_errors="replace")
    wv = fe.KeyedVectors.from_arrays(vectors.index_to_key, vectors.vectors)
    scores = {
        "analogy%": 100 * wv.evaluate_word_analogies(test_sets / "questions-words.txt", 30_000)[0]
    }
    with suppress(ValueError):  # a corpus in another language knows none of the pairs
        each = {
            n: float(wv.evaluate_word_pairs(test_sets / f"{n}.tsv")[1][0]) for n in SIMILARITY_SETS
        }
        scores |= {"similarity": statistics.mean(each.values()), **each}
    return scores
