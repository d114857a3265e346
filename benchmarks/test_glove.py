"""Counting and GloVe beside Stanford's programs, and PPMI beside SciPy and scikit-learn."""

import re
import subprocess
import time
from collections import Counter
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import fastembed as fe
from benchmarks.quality import word_quality
from fastembed._core.cpu import SUPPORTED
from fastembed.counts.cooccurrence import memory_limit
from fastembed.training.tiles import Tiles, group_count

SIZE, MIN_COUNT, GLOVE_WINDOW, PPMI_WINDOW, X_MAX, EPOCHS = 100, 5, 10, 5, 10, 15
OURS = ["fastembed.models.glove", "fastembed.models.ppmi", "fastembed.counts.svd"]
CAPS = {"fastembed": None, "fastembed, max_memory 256 MB": 256e6}


def our_glove(path, workers, memory=None):
    settings = {"x_max": X_MAX, "max_memory": memory, "seed": None, "workers": workers}
    model = fe.GloVe(path, SIZE, GLOVE_WINDOW, MIN_COUNT, EPOCHS, **settings)
    return lambda: (model.wv, {"cost": model.history[-1]})


def our_counts(path, workers, memory):
    """Up to shuffled records, as Stanford's three steps are."""
    counts = fe.Cooccurrence(path, GLOVE_WINDOW, MIN_COUNT, max_memory=memory, workers=workers)
    cells, memory = counts._cells, memory_limit(counts.max_memory)
    Tiles.of(
        cells, group_count(cells, SIZE, memory, workers), memory, np.random.default_rng(), workers
    )
    return lambda: (None, {"million cells": counts.matrix.nnz / 1e6})


def stanford_counts(path, programs, folder):
    """Each program reads what the one before wrote."""
    words, cells, shuffled = (folder / name for name in ("vocab.txt", "cells", "shuffled"))
    windows = ["-vocab-file", words, "-window-size", GLOVE_WINDOW]
    for source, output, name, *options in (
        (path, words, "vocab_count", "-min-count", MIN_COUNT),
        (path, cells, "cooccur", "-memory", 4, *windows),
        (cells, shuffled, "shuffle", "-memory", 4),
    ):
        with open(source, "rb") as stdin, open(output, "wb") as stdout:
            command = [programs.resolve() / name, "-verbose", "0", *map(str, options)]
            subprocess.run(command, stdin=stdin, stdout=stdout, cwd=folder, check=True)
    cells.unlink()
    return lambda: (None, {"million cells": shuffled.stat().st_size / 16e6})


def stanford_glove(path, workers, programs, folder):
    started = time.perf_counter()
    stanford_counts(path, programs, folder)
    counting = time.perf_counter() - started
    options = {"input-file": "shuffled", "vocab-file": "vocab.txt", "save-file": "vectors"}
    options |= {
        "vector-size": SIZE,
        "x-max": X_MAX,
        "iter": EPOCHS,
        "threads": workers,
        "binary": 1,
    }
    flags = [str(x) for name, value in options.items() for x in (f"-{name}", value)]
    command = [programs.resolve() / "glove", *flags]
    log = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr

    def result():
        keys = [
            line.split()[0].decode() for line in (folder / "vocab.txt").read_bytes().splitlines()
        ]
        both = np.fromfile(folder / "vectors.bin").reshape(2, len(keys), SIZE + 1)
        vectors = SimpleNamespace(index_to_key=keys, vectors=both.sum(axis=0)[:, :SIZE])
        cost = float(re.findall(r"cost: ([\d.]+)", log)[-1])
        return vectors, {"cost": cost, "counting s": counting}

    return result


def our_ppmi(path, workers):
    model = fe.PPMI(path, SIZE, PPMI_WINDOW, MIN_COUNT, seed=None, workers=workers)
    return lambda: (model.wv, {"sum of singular values": float(model.singular_values.sum())})


def scipy_ppmi(path, workers):
    """In float32 and with 5 iterations, as ours."""
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    started = time.perf_counter()
    with open(path, encoding="utf-8") as file:
        lines = [line.split() for line in file]
    counts = Counter(word for line in lines for word in line)
    keys = [word for word, count in counts.most_common() if count >= MIN_COUNT]
    rows, gap = {word: i for i, word in enumerate(keys)}, [-1] * PPMI_WINDOW
    ids = [i for line in lines for i in [rows[word] for word in line if word in rows] + gap]
    ids, pairs = np.array(ids, np.int32), 0
    for distance in range(1, PPMI_WINDOW + 1):
        a, b = ids[:-distance], ids[distance:]
        kept = (a >= 0) & (b >= 0)
        cells = np.ones(kept.sum(), np.float32), (a[kept], b[kept])
        pairs = pairs + sparse.csr_array(cells, (len(keys), len(keys)))
    matrix = pairs + pairs.T
    totals = matrix.sum(axis=1)
    contexts = totals**0.75 / (totals**0.75).sum()
    expected = np.repeat(totals, np.diff(matrix.indptr)) * contexts[matrix.indices]
    matrix.data = np.maximum(0, np.log(matrix.data / expected))
    matrix.eliminate_zeros()
    counting = time.perf_counter() - started
    u, s, _ = randomized_svd(matrix, SIZE, n_iter=5, random_state=None)
    vectors = SimpleNamespace(index_to_key=keys, vectors=u * np.sqrt(s))
    return lambda: (vectors, {"sum of singular values": float(s.sum()), "counting s": counting})


def judge(test_sets, result):
    """A job returns a function, so that what only the judging needs is not timed."""
    vectors, figures = result()
    return figures if vectors is None else figures | word_quality(test_sets, vectors)


@pytest.fixture
def run(measure, data, test_sets):
    def run(job, tool, function, *arguments, imports=OURS, **options):
        task = partial(function, data("wiki.txt"), *arguments)
        measure(job, tool, task, quality=partial(judge, test_sets), imports=imports, **options)

    return run


@pytest.mark.parametrize("tool", CAPS)
def test_counting(run, threads, tool):
    run("co-occurrence counting", tool, our_counts, threads, CAPS[tool])


def test_counting_by_stanford(run, peer, tmp_path):
    run("co-occurrence counting", "Stanford", stanford_counts, peer("glove"), tmp_path)


@pytest.mark.parametrize("tool", CAPS)
def test_training(run, threads, tool):
    run("glove", tool, our_glove, threads, CAPS[tool])


def test_training_by_stanford(run, threads, peer, tmp_path):
    run("glove", "Stanford", stanford_glove, threads, peer("glove"), tmp_path)


@pytest.mark.parametrize("isa", SUPPORTED[1:])
def test_instruction_set(run, threads, isa):
    run("glove", f"fastembed, {isa}", our_glove, threads, environment={"FASTEMBED_ISA": isa})


def test_ppmi(run, threads):
    run("ppmi", "fastembed", our_ppmi, threads)


def test_ppmi_by_scipy(run, threads):
    run("ppmi", "SciPy, scikit-learn", scipy_ppmi, threads, imports=["sklearn.utils.extmath"])
