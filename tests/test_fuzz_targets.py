"""A short, seeded run of each fuzz target, and every input that once made one fail."""

import importlib
import random

import numpy as np
import pytest

from fuzz import TARGETS, model_state
from fuzz.common import quietly
from tests.subjects import SUBJECTS, TEXT

TRIES = 150


def damaged(data, draw):
    at, other = draw.randrange(len(data)), draw.randrange(len(data))
    insert = draw.choice([b"", draw.randbytes(1), data[other : other + draw.randint(1, 9)]])
    return data[:at] + insert + data[at + draw.randint(0, 2) :]


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_small_changes_to_them_pass(name, tmp_path):
    target, draw = importlib.import_module(f"fuzz.{name}"), random.Random(0)
    seeds = list(target.seeds())
    for seed in draw.choices(seeds, k=TRIES):
        target.check(seed, tmp_path)
        target.check(damaged(seed, draw), tmp_path)


def filled(value):
    return lambda array: np.full_like(array, value)


FOUND = [
    ("Corpus", "keys.bytes", np.flip),
    ("Word2Vec", "train_count", lambda _: None),
    ("Word2Vec", "total_train_time", lambda _: ""),
    ("Word2Vec", "settings.sample", lambda _: 1e308),
    ("FrozenPhrases", "scores", filled(np.inf)),
    ("Cooccurrence", "cells.values", filled(5e-324)),
    ("PPMI", "values", filled(np.nan)),
    ("CountVectorizer", "parameters.dtype", lambda _: True),
    ("CountVectorizer", "parameters.dtype", lambda _: {}),
    ("CountVectorizer", "parameters.n_jobs", lambda _: np.zeros(3)),
    ("TfidfVectorizer", "idf", filled(1e308)),
    ("CentroidVectorizer", "component", filled(3e38)),
    ("LSA", "idf_", filled(1e308)),
    ("LSA", "by_word", filled(np.nan)),
    ("LDA", "alpha", filled(1e308)),
    ("LDA", "alpha", filled(5e-324)),
    ("LDA", "by_word", filled(0)),
    ("LDA", "by_word", filled(np.nan)),
]


@pytest.mark.parametrize(("kind", "place", "change"), FOUND)
def test_a_model_file_that_once_gave_nonsense(kind, place, change, tmp_path):
    state, (*above, name) = SUBJECTS[kind].make(TEXT.raw, 1)._state(), place.split(".")
    parent = model_state.at(state, above)
    parent[name] = change(parent[name])
    mmap = model_state.write(tmp_path / "model", kind, state, None)
    with quietly():
        model_state.use(kind, tmp_path / "model", mmap, TEXT)
