"""Word2Vec and GloVe on local clusters of one-thread workers, beside one thread with no cluster.

Quality and bytes hold for any number of cores. Time does only with a core for each worker.
"""

import logging
from functools import partial

import pytest

import fastembed as fe
from benchmarks.quality import word_quality

distributed = pytest.importorskip("distributed")

JOBS = {
    "sg": ("Word2Vec", {"sg": 1}),
    "cbow": ("Word2Vec", {}),
    "sg-hs": ("Word2Vec", {"sg": 1, "hs": 1, "negative": 0}),
    "cbow-hs": ("Word2Vec", {"hs": 1, "negative": 0}),
    "glove": ("GloVe", {}),
}


class Traffic(logging.Handler):
    """Keeps the last epoch's, since the first has extra rounds."""

    def __init__(self):
        super().__init__()
        self.figures = {}
        logger = logging.getLogger("fastembed.distributed.rounds")
        logger.addHandler(self)
        logger.setLevel(logging.INFO)

    def emit(self, record):
        _, rounds, sent = record.args
        self.figures = {"rounds": rounds, "MB an epoch": sent / 1e6}


def load_library():
    return fe.distributed.__name__


def start(workers):
    if not workers:
        return None
    client = distributed.Client(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit=0,
    )
    client.run(load_library)
    return client


def train(job, path, client):
    (name, options), traffic = JOBS[job], Traffic()
    if client is None:
        model = getattr(fe, name)(path, workers=1, seed=None, **options)
    else:
        model = getattr(fe.distributed, name.lower())(path, client, seed=None, **options)
    return model, traffic, client


def quality(test_sets, result):
    model, traffic, client = result
    if client is not None:
        client.shutdown()
    scores = word_quality(test_sets, model.wv)
    main = {name: scores[name] for name in ("analogy%", "similarity") if name in scores}
    return main | {"loss": model.history[-1]} | traffic.figures


@pytest.mark.parametrize("workers", [0, 1, 2, 4, 8], ids=lambda n: f"{n}-workers" if n else "alone")
@pytest.mark.parametrize("job", JOBS)
def test_file_to_vectors(measure, data, test_sets, job, workers):
    measure(
        f"cluster: {job}",
        f"fastembed, {workers} workers" if workers else "fastembed, no cluster",
        partial(train, job, data("wiki.txt")),
        prepare=partial(start, workers),
        quality=partial(quality, test_sets),
        imports=["fastembed.distributed"],
    )
