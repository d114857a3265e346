"""smoke.py [MODULE...]: tries an installed fastembed, on any system, and prints what it runs on.

The modules are imported in the order given, and each runs its own threads before the next.
"""

import importlib
import json
import os
import signal
import sys
import tempfile
import warnings
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np

TOPICS, WORDS = 8, 25


def use_fastembed():
    import fastembed as fe

    random = np.random.default_rng(0)
    ids = random.integers(WORDS, size=(8000, 20)) + WORDS * random.integers(TOPICS, size=(8000, 1))
    # GloVe learns only from pairs that occur, so words of different topics must meet now and then.
    ids[:, ::10] = random.integers(TOPICS * WORDS, size=(8000, 2))
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(text := Path(folder, "text.txt"), ids, "%d")
        for model in (fe.Word2Vec(text, sg=1, sample=0, workers=2), fe.GloVe(text, workers=2)):
            model.save(Path(folder, "model.fe"))
            vectors = fe.load(Path(folder, "model.fe")).wv
            for word in vectors.index_to_key:
                assert int(vectors.most_similar(word)[0][0]) // WORDS == int(word) // WORDS


def use_sklearn():
    from sklearn.cluster import KMeans

    KMeans(2, n_init=1).fit(np.random.default_rng(0).random((5000, 2)))


def use_torch():
    import torch

    assert torch.ones(1 << 22).exp().sum() > 0


def in_a_forked_child(call):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        signal.alarm(120)
        call()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def check_files(package):
    assert "site-packages" in package.parts
    assert (package / "py.typed").exists()
    compiled = [path for path in package.rglob("*") if path.name.endswith(EXTENSION_SUFFIXES[-1])]
    names = {path.name.partition(".")[0] for path in compiled} - {"_cyutility"}
    assert names == {path.stem for path in package.rglob("*.pyi")} != set()
    for name in names:
        importlib.import_module(f"fastembed._core.{name}")


def main(*modules):
    for name in modules or ["fastembed"]:
        globals()[f"use_{name}"]()
    use_fastembed()
    if sys.platform == "linux":
        in_a_forked_child(use_fastembed)

    from threadpoolctl import threadpool_info

    import fastembed
    from fastembed._core.cpu import SUPPORTED

    check_files(Path(fastembed.__file__).parent)
    openmp = [pool["filepath"] for pool in threadpool_info() if pool["user_api"] == "openmp"]
    print(json.dumps({"instruction_sets": SUPPORTED, "openmp": openmp, "numpy": np.__version__}))


main(*sys.argv[1:])
