"""TF-IDF beside scikit-learn's. Equal `terms`, `cells` and `sum` show that the work is the same."""

import importlib
import json
from functools import partial

import pytest

import fastembed as fe

MODULES = {
    "fastembed": "fastembed.models.vectorizers",
    "scikit-learn": "sklearn.feature_extraction.text",
}
CORPORA = {"articles": "wiki.jsonl", "reviews": "ko_reviews.tsv"}
TERMS = {"words": (1, 1), "bigrams": (1, 2)}
CALLS = 2000
SOME = 3_000_000  # characters of a corpus, for the settings in which scikit-learn takes minutes
SETTINGS = {
    "char": {"analyzer": "char", "ngram_range": (1, 3)},
    "char_wb": {"analyzer": "char_wb", "ngram_range": (2, 4)},
    "folded": {"strip_accents": "unicode", "stop_words": "english"},
    "pattern": {"token_pattern": r"\w+(?:'\w+)?"},
    "preprocessor": {"preprocessor": str.upper},
    "tokenizer": {"tokenizer": str.split, "token_pattern": None},
    "analyzer": {"analyzer": str.split},
}

each_tool = pytest.mark.parametrize("tool", MODULES)
each_corpus = pytest.mark.parametrize("corpus", CORPORA)
each_kind_of_term = pytest.mark.parametrize("terms", TERMS)


def texts_in(path):
    with open(path, encoding="utf-8") as lines:
        if path.suffix == ".jsonl":
            return [json.loads(line)["text"] for line in lines]
        return [line.rstrip("\n").split("\t")[-1] for line in lines]


def some_texts_in(path):
    texts = texts_in(path)
    return texts[: max(1, len(texts) * SOME // sum(map(len, texts)))]


def vectorizer(tool, threads, terms="words", name="TfidfVectorizer", **settings):
    own = {"n_jobs": threads} if tool == "fastembed" else {}
    cls = getattr(importlib.import_module(MODULES[tool]), name)
    return cls(**{"min_df": 2, "ngram_range": TERMS[terms]} | own | settings)


def fit_transform(model, texts):
    return model.fit_transform(texts)


def describe(matrix):
    return {"terms": matrix.shape[1], "cells": matrix.nnz, "sum": float(matrix.sum())}


def fitted(model, path):
    texts = texts_in(path)
    return model.fit(texts), texts


def transform(prepared):
    model, texts = prepared
    return model.transform(texts)


def fitted_on_some(model, path):
    """And short documents that it has not seen: up to 20 words each."""
    texts = texts_in(path)
    cut = len(texts) // 10
    short = [" ".join(text.split(maxsplit=20)[:20]) for text in texts[cut : cut + CALLS]]
    model.fit(texts[:cut]).transform(short[:1])
    return model, short


def transform_each(prepared):
    model, texts = prepared
    return [model.transform([text]) for text in texts]


def describe_all(rows):
    return {"cells": sum(row.nnz for row in rows), "sum": float(sum(row.sum() for row in rows))}


@each_tool
@each_kind_of_term
@each_corpus
def test_fit_transform(measure, data, threads, corpus, terms, tool):
    measure(
        f"TF-IDF fit_transform, {corpus}, {terms}",
        tool,
        partial(fit_transform, vectorizer(tool, threads, terms)),
        prepare=partial(texts_in, data(CORPORA[corpus])),
        quality=describe,
        imports=[MODULES[tool]],
    )


@each_tool
@each_kind_of_term
@each_corpus
def test_transform(measure, data, threads, corpus, terms, tool):
    prepare = partial(fitted, vectorizer(tool, threads, terms), data(CORPORA[corpus]))
    job = f"TF-IDF transform, {corpus}, {terms}"
    measure(job, tool, transform, prepare=prepare, quality=describe)


@each_tool
@pytest.mark.parametrize("name", ["TfidfVectorizer", "CountVectorizer"])
@each_corpus
def test_one_short_document(measure, data, threads, corpus, name, tool):
    prepare = partial(fitted_on_some, vectorizer(tool, threads, name=name), data(CORPORA[corpus]))
    job = f"{name}, {CALLS:,} calls of one short document, {corpus}"
    measure(job, tool, transform_each, prepare=prepare, quality=describe_all)


@each_tool
@pytest.mark.parametrize("setting", SETTINGS)
@each_corpus
def test_other_settings(measure, data, threads, corpus, setting, tool):
    measure(
        f"TF-IDF fit_transform, part of the {corpus}, {setting}",
        tool,
        partial(fit_transform, vectorizer(tool, threads, **SETTINGS[setting])),
        prepare=partial(some_texts_in, data(CORPORA[corpus])),
        quality=describe,
        imports=[MODULES[tool]],
    )


def split_texts_in(path, tool):
    corpus = fe.Corpus(some_texts_in(path), tokenize="words")
    return corpus if tool == "fastembed" else list(corpus)


@each_tool
@each_corpus
def test_text_that_is_split_already(measure, data, threads, corpus, tool):
    """We are given a Corpus, and scikit-learn the same tokens as lists."""
    settings = {} if tool == "fastembed" else {"analyzer": iter}
    measure(
        f"TF-IDF fit_transform, part of the {corpus}, split already",
        tool,
        partial(fit_transform, vectorizer(tool, threads, **settings)),
        prepare=partial(split_texts_in, data(CORPORA[corpus]), tool),
        quality=describe,
        imports=[MODULES[tool]],
    )
