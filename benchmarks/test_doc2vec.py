"""Doc2Vec on the articles beside gensim, judged by how well the vectors tell the subject."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import fastembed as fe

JOBS = {"dbow": {"dm": 0}, "dm": {"dm": 1}}
IMPORTS = {"fastembed": ["fastembed.models.doc2vec"], "gensim": ["gensim.models"]}
INFERRED = 1000


def train(tool, settings, path):
    """With gensim's defaults, which are ours, and in its fastest mode."""
    if tool == "fastembed":
        return fe.Doc2Vec(path, seed=None, **settings)
    from gensim.models import Doc2Vec

    return Doc2Vec(corpus_file=str(path), seed=os.getpid(), **settings)


def subject_accuracy(records, vectors):
    """Of a linear classifier, over five folds."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.preprocessing import normalize

    with open(records, encoding="utf-8") as lines:
        subjects = [(json.loads(line)["subjects"] or ["."])[0].split(".")[0] for line in lines]
    vectors = normalize(vectors - vectors.mean(axis=0))
    classifier, folds = LogisticRegression(C=10, max_iter=500), KFold(5)
    scores = cross_val_score(classifier, vectors, subjects[: len(vectors)], cv=folds)
    return {"subject accuracy%": 100 * scores.mean()}


def trained_accuracy(records, model):
    return subject_accuracy(records, model.dv.vectors)


@pytest.mark.parametrize("tool", IMPORTS)
@pytest.mark.parametrize("job", JOBS)
def test_file_to_vectors(measure, data, threads, job, tool):
    run = partial(train, tool, JOBS[job] | {"workers": threads}, data("wiki_articles.txt"))
    quality = partial(trained_accuracy, data("wiki.jsonl"))
    measure(f"doc2vec {job}", tool, run, quality=quality, imports=IMPORTS[tool])


def model_and_articles(tool, settings, path):
    """Both tools get the same weights, trained on the articles that are not to be inferred."""
    corpus = fe.Corpus(path)
    model = fe.Doc2Vec(corpus[INFERRED:], **settings)
    if tool == "gensim":
        from gensim.models import Doc2Vec

        ours, model = model, Doc2Vec(**settings)
        model.build_vocab_from_freq(
            dict(zip(ours.wv.index_to_key, ours.wv.expandos["count"], strict=True))
        )
        rows = [ours.wv.get_index(word) for word in model.wv.index_to_key]
        model.wv.vectors, model.syn1neg = ours.wv.vectors[rows], ours.syn1neg[rows]
    return model, list(corpus[:INFERRED])


def infer(threads, prepared):
    model, articles = prepared
    if hasattr(model, "infer_vectors"):
        return model.infer_vectors(articles)
    with ThreadPoolExecutor(threads) as pool:  # gensim releases the GIL for part of the work
        return np.stack(list(pool.map(model.infer_vector, articles)))


@pytest.mark.parametrize("tool", IMPORTS)
@pytest.mark.parametrize("job", JOBS)
def test_inference(measure, data, threads, job, tool):
    settings = JOBS[job] | {"workers": threads}
    prepare = partial(model_and_articles, tool, settings, data("wiki_articles.txt"))
    quality = partial(subject_accuracy, data("wiki.jsonl"))
    measure(f"infer {job}", tool, partial(infer, threads), prepare=prepare, quality=quality)
