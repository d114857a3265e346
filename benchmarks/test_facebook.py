"""Facebook's .bin, beside gensim: the corpus's words, and 2,000,000 buckets of 100 dimensions."""

from functools import partial

import pytest

import fastembed as fe
from fastembed.vectors.facebook import as_facebook_model, write_facebook

IMPORTS = {"fastembed": ["fastembed.vectors.facebook"], "gensim": ["gensim.models.fasttext"]}


@pytest.fixture(scope="module")
def path(data, tmp_path_factory):
    """The weights are random: their values do not change the work."""
    words = fe.Corpus(data("wiki.txt")).vocabulary(min_count=5)
    wv = fe.FastTextKeyedVectors(100, 3, 6, 2_000_000)
    wv.index_to_key, wv.expandos["count"] = words.keys, words.counts
    wv.resize_vectors()
    target = tmp_path_factory.mktemp("facebook") / "model.bin"
    write_facebook(target, as_facebook_model(wv))
    yield target
    target.unlink()


def load(tool, path):
    if tool == "fastembed":
        return fe.load_facebook_vectors(path)
    from gensim.models.fasttext import load_facebook_vectors

    return load_facebook_vectors(str(path))


def sums(wv):
    return {
        "seen": float(abs(wv.vectors).sum(dtype=float)),
        "unseen": float(abs(wv["xyzzy"]).sum()),
    }


@pytest.mark.parametrize("tool", IMPORTS)
def test_load(measure, path, tool):
    measure("load a .bin", tool, partial(load, tool, path), imports=IMPORTS[tool], quality=sums)
