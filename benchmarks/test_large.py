"""Each model on 150 million tokens, or on `--corpus`, beside the first tenth of that text."""

import sys
import time
from functools import partial

import pytest

import fastembed as fe
from benchmarks import synthetic
from benchmarks.memory import PrivatePeak, limit_private

TOKENS, ONE_OFF_TOKENS = 150_000_000, 30_000_000
LIMIT = 1.5e9  # bytes of private memory
MODULES = [f"fastembed.models.{name}" for name in ("word2vec", "glove", "vectorizers", "ngram")]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


# Each job gives the tokens or cells that it went through, and the size of what it made.
def corpus(path, workers):
    text = fe.Corpus(path, workers=workers)
    return text.n_tokens, {"keys": len(text.table), "words": len(text.vocabulary(5))}


def word2vec(path, workers):
    model = fe.Word2Vec(path, sg=1, epochs=1, workers=workers)
    return model.corpus_total_words, {"words": len(model.wv), "loss": model.history[-1]}


def glove(path, workers):
    model = fe.GloVe(path, epochs=3, workers=workers)
    cells = model.cooccurrence._cells.stored
    return cells, {"words": len(model.wv), "stored cells": cells, "loss": model.history[-1]}


def tfidf(path, workers):
    text = fe.Corpus(path, workers=workers)
    matrix = fe.TfidfVectorizer(min_df=2, n_jobs=workers).fit_transform(text)
    return text.n_tokens, {"terms": matrix.shape[1], "cells": matrix.nnz}


def ngram(path, workers):
    text = fe.Corpus(path, workers=workers)
    model = fe.NgramModel(text, order=3, workers=workers)
    return text.n_tokens, {"n-grams": sum(model._summary()["counts"])}


def observed(job, path, workers, limit=None):
    if limit:
        limit_private(limit)
    peak, started = PrivatePeak(), time.perf_counter()
    units, sizes = job(path, workers)
    seconds = time.perf_counter() - started
    return {"ns a unit": 1e9 * seconds / units, "private MB": peak.megabytes(), **sizes}


@pytest.fixture(scope="module")
def texts(pytestconfig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    whole = pytestconfig.getoption("corpus") or synthetic.write(folder / "whole.txt", TOKENS)
    with open(whole, "rb") as file:
        (folder / "tenth.txt").write_bytes(file.read(whole.stat().st_size // 10) + file.readline())
    yield {"a tenth": folder / "tenth.txt", "whole": whole}
    for path in folder.iterdir():
        path.unlink()


@pytest.mark.parametrize("size", ["a tenth", "whole"])
@pytest.mark.parametrize("job", [corpus, word2vec, glove, tfidf, ngram])
def test_growth(measure, texts, threads, job, size):
    run = partial(observed, job, texts[size], threads)
    measure(f"large: {job.__name__}", f"fastembed, {size}", run, quality=dict, imports=MODULES)


@pytest.mark.parametrize("job", [word2vec, glove, ngram])
def test_within_a_limit(measure, texts, threads, job):
    run = partial(observed, job, texts["whole"], threads, LIMIT)
    tool = f"fastembed, in {LIMIT / 1e9} GB"
    imports = [f"fastembed.models.{job.__name__}"]
    measure(f"large: {job.__name__}", tool, run, quality=dict, imports=imports)


def our_vocabulary(path, workers):
    model = fe.Word2Vec(workers=workers)
    model.build_vocab(path)
    return model.corpus_total_words, {"words": len(model.wv)}


def gensim_vocabulary(path, workers):
    from gensim.models import Word2Vec

    model = Word2Vec(workers=workers)
    model.build_vocab(corpus_file=str(path))
    return model.corpus_total_words, {"words": len(model.wv)}


@pytest.mark.parametrize("tool", ["fastembed", "gensim"])
def test_one_off_tokens(measure, tmp_path, threads, tool):
    path = synthetic.write(tmp_path / "text.txt", 2 * ONE_OFF_TOKENS, unique=0.5)
    job = our_vocabulary if tool == "fastembed" else gensim_vocabulary
    title = f"large: a vocabulary, among {ONE_OFF_TOKENS:,} tokens that occur once"
    run = partial(observed, job, path, threads)
    measure(title, tool, run, quality=dict, imports=[f"{tool}.models.word2vec"])
    path.unlink()
