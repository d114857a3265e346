"""Every call that KeyedVectors shares with gensim's, on a tiny store and on a large one.

Most take microseconds, so they are timed in this process, and each test prints a table of its own.
gensim's norms are cached before the clock starts.
"""

import inspect
import itertools
import logging
import pickle
import re
import timeit

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors
from threadpoolctl import threadpool_limits

import fastembed as fe

pytestmark = pytest.mark.filterwarnings("ignore:Call to deprecated", "ignore:Adding single")

SHAPES = {"tiny": (50, 20), "large": (60_000, 128)}
BATCH, BATCHES = 0.005, 5  # seconds; the best batch counts, and a slow call is made once

CALLS = """
wv["w7"]
wv[7]
wv[ten]
"w7" in wv
"nowhere" in wv
len(wv)
wv.vectors
wv.vector_size
wv.has_index_for("w7")
wv.get_index("w7")
wv.get_index("nowhere", -1)
wv.get_vector("w7")
wv.get_vector("w7", norm=True)
wv.word_vec("w7")
wv.get_vecattr("w7", "count")
wv.set_vecattr("w7", "count", 3)
wv.allocate_vecattrs()
wv.get_mean_vector(ten)
wv.get_normed_vectors()
wv.fill_norms(force=True); wv.norms
wv.init_sims()
wv.similarity("w7", "w8")
wv.distance("w7", "w8")
wv.distances("w7")
wv.distances("w7", ten)
wv.cosine_similarities(vector, matrix)
wv.n_similarity(ten, other)
wv.wmdistance(ten, other)
wv.doesnt_match(ten)
wv.rank_by_centrality(ten)
wv.most_similar_to_given("w7", other)
wv.most_similar("w7")
wv.most_similar(["w7", "w8"], ["w9"])
wv.most_similar("w7", topn=None)
wv.most_similar("w7", topn=1000)
wv.most_similar("w7", restrict_vocab=1000)
wv.most_similar_cosmul(["w7", "w8"], ["w9"])
wv.similar_by_key("w7")
wv.similar_by_word("w7")
wv.similar_by_vector(vector)
wv.relative_cosine_similarity("w7", "w8")
wv.rank("w7", "w8")
wv.closer_than("w7", "w8")
wv.words_closer_than("w7", "w8")
wv.vectors_for_all(ten)
wv.evaluate_word_analogies(analogies)
wv.evaluate_word_pairs(pairs)
pickle.loads(pickle.dumps(wv))
wv.save(saved)
type(wv).load(saved)
wv.save_word2vec_format(binary, binary=True)
type(wv).load_word2vec_format(binary, binary=True)
wv.save_word2vec_format(text)
type(wv).load_word2vec_format(text)
wv.intersect_word2vec_format(text)
type(wv)(len(vector)).add_vectors(keys, matrix)
wv["w7"] = vector
wv.unit_normalize_all()
wv.sort_by_descending_frequency()
wv.key_to_index["w7"]
wv.index_to_key[7]
wv.resize_vectors()
wv.add_vector(next(new), vector)
""".strip().splitlines()

SUBWORD_CALLS = """
wv["w7"]
wv["unseen"]
"unseen" in wv
wv.buckets_word[7]
wv.similarity("w7", "unseen")
wv.get_sentence_vector(["w7", "unseen", "words"])
wv.most_similar("unseen")
wv.vectors_for_all(["w7", "unseen", "words"])
wv.adjust_vectors()
""".strip().splitlines()


def test_no_call_is_left_out():
    methods = {name for name, _ in inspect.getmembers(KeyedVectors, inspect.isroutine)}
    shared = {name for name in methods if hasattr(fe.KeyedVectors, name) and name[0] != "_"}
    timed = set(re.findall(r"\.(\w+)\(", "".join(CALLS)))
    assert shared - timed == {"log_accuracy", "log_evaluate_word_pairs"}


def seconds(call, names):
    timer = timeit.Timer(call, globals=names)
    once = timer.timeit(1)
    if once > 20 * BATCH:
        return once
    number = 1 + int(BATCH / timer.timeit(1))
    return min(timer.repeat(BATCHES, number)) / number


def names_for(wv, matrix, folder):
    """What the calls refer to."""
    keys = [f"w{i}" for i in range(len(matrix))]
    folder.mkdir()
    fours = (" ".join(keys[i : i + 4]) for i in range(20))
    (folder / "analogies").write_text("\n".join([": all", *fours]))
    (folder / "pairs").write_text("".join(f"w{i}\tw{i + 1}\t{i}\n" for i in range(40)))
    wv.expandos["count"] = np.arange(len(keys), 0, -1)
    wv.vectors_lockf = np.ones(len(keys), np.float32)
    wv.wmdistance(keys[:2], keys[2:4])
    wv.evaluate_word_pairs(str(folder / "pairs"))
    files = {name: str(folder / name) for name in ("analogies", "pairs", "saved", "binary", "text")}
    words = {
        "keys": keys,
        "ten": keys[:10],
        "other": keys[10:20],
        "new": map(str, itertools.count()),
    }
    return {"wv": wv, "matrix": matrix, "vector": matrix[3], "pickle": pickle, **files, **words}


@pytest.fixture
def compare(size, threads, tmp_path, monkeypatch, capsys, caplog):
    def run(calls, make):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        caplog.set_level(logging.ERROR)
        matrix, times = np.random.default_rng(0).standard_normal(SHAPES[size], np.float32), []
        for tool in ("fastembed", "gensim"):
            wv = make(tool, [f"w{i}" for i in range(len(matrix))], matrix.copy())
            names = names_for(wv, matrix, tmp_path / tool)
            with threadpool_limits(threads, "blas"):
                times.append([seconds(call, names) for call in calls])
        with capsys.disabled():
            print(f"\n{f'{SHAPES[size]}, microseconds':<56}{'fastembed':>12}{'gensim':>14}")
            for call, ours, theirs in zip(calls, *times, strict=True):
                print(f"{call:<56}{1e6 * ours:12,.2f}{1e6 * theirs:14,.2f}{theirs / ours:9.2f}x")

    return run


def plain(tool, keys, matrix):
    if tool == "fastembed":
        return fe.KeyedVectors.from_arrays(keys, matrix)
    wv = KeyedVectors(matrix.shape[1])
    wv.add_vectors(keys, matrix)
    return wv


def with_subwords(tool, keys, matrix):
    kind = fe.FastTextKeyedVectors if tool == "fastembed" else FastTextKeyedVectors
    wv = kind(matrix.shape[1], 3, 6, 2 * len(keys))
    wv.index_to_key, wv.key_to_index = keys, {key: row for row, key in enumerate(keys)}
    wv.resize_vectors()
    return wv


@pytest.mark.parametrize("size", SHAPES)
def test_keyed_vectors(compare):
    compare(CALLS, plain)


@pytest.mark.parametrize("size", SHAPES)
def test_subword_vectors(compare):
    compare(SUBWORD_CALLS, with_subwords)
