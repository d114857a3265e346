"""Signals, forks, threads and separate processes."""

import copy
from concurrent.futures import ThreadPoolExecutor

import pytest

import fastembed as fe
from tests.models.test_word2vec import SENTENCES, SMALL, same


def test_one_seed_and_one_worker_repeat_across_processes(python):
    script = """
import zlib, fastembed as fe
text = [[f"w{i * j % 97}" for i in range(30)] for j in range(300)]
print(zlib.crc32(fe.Word2Vec(text, workers=1, hs=1).wv.vectors))
"""
    assert python(script, PYTHONHASHSEED="1") == python(script, PYTHONHASHSEED="2")


INTERRUPT = """
import itertools, os, signal, sys, threading, time
import numpy as np, fastembed as fe

def interrupt():
    global sent
    sent = time.monotonic()
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
text = fe.Corpus(np.random.default_rng(0).integers(300, size=(1, 2_000_000)))
model = fe.Word2Vec(sg=1, vector_size=1001, window=200, negative=50, sample=0, alpha=1e-4)
model.build_vocab(text)
before = model.wv.vectors.copy()
threading.Timer(0.3, interrupt).start()
try:
    model.train(text) if sys.argv[1] == "training" else fe.Corpus(itertools.repeat("a b c"))
except KeyboardInterrupt:
    assert time.monotonic() - sent < 1
    assert model.wv.vectors.flags.c_contiguous and abs(model.wv.vectors - before).max() < 0.5
    assert np.diag(np.corrcoef(model.wv.vectors, before), 300).min() > 0.05
    print(len(model.wv.most_similar(5)))
"""


@pytest.mark.parametrize("job", ["training", "reading"])
def test_ctrl_c_stops_a_job_and_leaves_usable_weights(python, job):
    assert python(INTERRUPT, job) == "10"


FORK = """
import os, signal, sys
import numpy as np

def ours():
    import fastembed as fe
    fe.Word2Vec(np.random.default_rng(0).integers(99, size=(999, 99)), workers=2, epochs=1)

def sklearn():
    from sklearn.cluster import KMeans
    KMeans(2, n_init=1).fit(np.random.default_rng(0).random((5000, 2)))

def system_openmp():
    import ctypes, ctypes.util
    body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
    ctypes.CDLL(ctypes.util.find_library("gomp")).GOMP_parallel(body, None, 2, 0)

for name in sys.argv[1:]:
    globals()[name]()
if os.fork() == 0:
    signal.alarm(30)
    ours()
    os._exit(0)
print(os.wait()[1])
"""


@pytest.mark.parametrize("before", ["ours", "ours sklearn", "sklearn ours", "system_openmp"])
def test_training_works_in_a_forked_child(python, before):
    assert python(FORK, *before.split()) == "0"


def test_python_threads_train_at_once():
    expected = fe.Word2Vec(SENTENCES, **SMALL)
    shared = copy.deepcopy(expected)
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(lambda _: fe.Word2Vec(SENTENCES, **SMALL), range(8)))
        list(pool.map(shared.train, [SENTENCES] * 4))
    assert all(same(model, expected) for model in models)
    for _ in range(4):
        expected.train(SENTENCES)
    assert same(shared, expected)


def test_another_thread_sees_the_right_rows_during_training():
    model = fe.Word2Vec(**SMALL)
    model.build_vocab([*SENTENCES, ["untrained"]])
    expected, text = model.wv["untrained"], fe.Corpus(SENTENCES * 5)
    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(lambda: [model.train(text, epochs=1) for _ in range(10)])
        while not training.done():
            assert (model.wv["untrained"] == expected).all()
    training.result()
