"""The truncated SVD of a TF-IDF matrix, beside scikit-learn's randomized SVD."""

import json
from functools import partial

import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from fastembed.counts.svd import truncated_svd

RANK = 200


@pytest.fixture(scope="module")
def tfidf(data, tmp_path_factory):
    source, path = data("wiki.jsonl"), tmp_path_factory.mktemp("svd") / "tfidf.npz"
    with open(source, encoding="utf-8") as lines:
        texts = (json.loads(line)["text"] for line in lines) if source.suffix == ".jsonl" else lines
        sparse.save_npz(path, TfidfVectorizer(min_df=2).fit_transform(texts), compressed=False)
    return path


def load(path, dtype):
    return sparse.load_npz(path).astype(dtype)


def singular_values(result):
    return {"sum of singular values": float(result[1].sum()), "last": float(result[1][-1])}


@pytest.mark.parametrize("tool", ["fastembed", "scikit-learn"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_svd(measure, tfidf, threads, dtype, tool):
    if tool == "fastembed":
        run = partial(truncated_svd, rank=RANK, seed=None, workers=threads)
    else:
        run = partial(randomized_svd, n_components=RANK, n_iter=5, random_state=None)
    prepare = partial(load, tfidf, dtype)
    measure(f"truncated SVD, {dtype}", tool, run, prepare=prepare, quality=singular_values)
