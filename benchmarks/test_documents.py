"""Centroids beside a loop over gensim, and sparse search beside scikit-learn's."""

from functools import partial

import numpy as np
import pytest

import fastembed as fe
from benchmarks.test_vectorizers import CORPORA, each_corpus, some_texts_in, texts_in

SIZE, TOPN = 100, 10


def with_vectors(path, tool):
    texts = some_texts_in(path)
    keys = fe.Corpus(texts).vocabulary(2).keys
    rows = np.random.default_rng(0).standard_normal((len(keys), SIZE), np.float32)
    if tool == "fastembed":
        return texts, fe.KeyedVectors.from_arrays(keys, rows)
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(SIZE)
    vectors.add_vectors(keys, rows)
    return texts, vectors


def our_centroids(threads, prepared):
    texts, vectors = prepared
    model = fe.CentroidVectorizer(vectors, tokenize="whitespace", n_jobs=threads)
    return model.fit_transform(texts)


def gensim_centroids(threads, prepared):
    texts, vectors = prepared
    return np.array([vectors.get_mean_vector(t.split() or [""], None, False) for t in texts])


def magnitude(rows):
    return {"sum of magnitudes": float(np.abs(rows).sum())}


@pytest.mark.parametrize("tool", ["fastembed", "gensim"])
@each_corpus
def test_centroids(measure, data, threads, corpus, tool):
    measure(
        f"centroids, part of the {corpus}",
        tool,
        partial(our_centroids if tool == "fastembed" else gensim_centroids, threads),
        prepare=partial(with_vectors, data(CORPORA[corpus]), tool),
        quality=magnitude,
        imports=["fastembed.models.centroids"],
    )


def tfidf_of(path):
    return fe.TfidfVectorizer(min_df=2).fit_transform(texts_in(path))


def our_search(threads, queries, matrix):
    return fe.nearest(matrix[:queries], matrix, TOPN, workers=threads)[1]


def sklearn_search(threads, queries, matrix):
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=TOPN, metric="cosine", n_jobs=threads).fit(matrix)
    return 1 - search.kneighbors(matrix[:queries])[0]


@pytest.mark.parametrize("tool", ["fastembed", "scikit-learn"])
@pytest.mark.parametrize("queries", [1, 1000])
@each_corpus
def test_sparse_search(measure, data, threads, corpus, queries, tool):
    measure(
        f"the {TOPN} nearest {corpus} by TF-IDF, for {queries:,} of them",
        tool,
        partial(our_search if tool == "fastembed" else sklearn_search, threads, queries),
        prepare=partial(tfidf_of, data(CORPORA[corpus])),
        quality=magnitude,
        imports=["fastembed.vectors.nearest", "sklearn.neighbors"],
    )
