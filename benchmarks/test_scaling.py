"""Each phase on 1, 2, 4, ... up to `--threads` threads, and the share of it that is serial.

For that share, the calling thread does all the serial work and no other, and its processor time is
set against the whole process's. A phase can never run more than 1 / share times faster.
"""

import time
from functools import partial

import pytest

import fastembed as fe
from fastembed._core import job

MODULES = [
    f"fastembed.{name}"
    for name in ("models.word2vec", "models.glove", "models.vectorizers", "models.ngram")
] + ["fastembed.models.ppmi", "fastembed.counts.svd", "fastembed.text.phrases"]


def path_of(path, workers):
    return path


def lines(path, workers):
    return path.read_text("utf-8").splitlines()


def uncounted(path, workers):
    return fe.Corpus(path, workers=workers)


def counted(path, workers):
    corpus = uncounted(path, workers)
    corpus.vocabulary()
    return corpus


def pairs(path, workers):
    return fe.Cooccurrence(path, workers=workers)


# Name: (what it starts from, the phase).
PHASES = {
    "reading a file": (path_of, lambda path, n: fe.Corpus(path, workers=n)),
    "reading words": (path_of, lambda path, n: fe.Corpus(path, tokenize="words", workers=n)),
    "reading LineSentence": (path_of, lambda path, n: fe.Corpus(fe.LineSentence(path), workers=n)),
    "reading texts": (lines, lambda texts, n: fe.Corpus(texts, workers=n)),
    "vocabulary": (uncounted, lambda corpus, n: corpus.vocabulary(5)),
    "skip-gram": (counted, lambda corpus, n: fe.Word2Vec(corpus, sg=1, workers=n)),
    "CBOW": (counted, lambda corpus, n: fe.Word2Vec(corpus, workers=n)),
    "co-occurrences": (counted, lambda corpus, n: fe.Cooccurrence(corpus, workers=n)),
    "GloVe": (pairs, lambda counts, n: fe.GloVe(counts, workers=n)),
    "PPMI": (pairs, lambda counts, n: fe.PPMI(counts, workers=n)),
    "TF-IDF": (counted, lambda corpus, n: fe.TfidfVectorizer(n_jobs=n).fit_transform(corpus)),
    "n-grams": (counted, lambda corpus, n: fe.NgramModel(corpus, order=3, workers=n)),
    "counting phrases": (counted, lambda corpus, n: fe.Phrases(corpus, workers=n)),
    "joining phrases": (
        lambda path, n: (corpus := counted(path, n), fe.Phrases(corpus, workers=n)),
        lambda both, n: both[1][both[0]],
    ),
}


def pytest_generate_tests(metafunc):
    if "workers" in metafunc.fixturenames:
        most = metafunc.config.getoption("threads")
        metafunc.parametrize("workers", sorted({most, *(2**k for k in range(most.bit_length()))}))


def prepare(phase, path, workers):
    return PHASES[phase][0](path, workers)


def run(phase, workers, start):
    return PHASES[phase][1](start, workers)


def serial_share(phase, workers, start):
    job.set_apart = True
    serial, total = time.thread_time(), time.process_time()
    result = run(phase, workers, start)
    serial, total = time.thread_time() - serial, time.process_time() - total
    del result  # only now, as freeing it is no part of the phase
    return {"serial ms": 1000 * serial, "serial %": 100 * serial / total}


@pytest.fixture
def timing(measure, data):
    def timing(phase, tool, function, workers, **options):
        start = partial(prepare, phase, data("wiki.txt"), workers)
        work = partial(function, phase, workers)
        measure(f"scaling: {phase}", tool, work, prepare=start, imports=MODULES, **options)

    return timing


@pytest.mark.parametrize("phase", PHASES)
def test_threads(timing, phase, workers):
    timing(phase, f"fastembed, workers={workers}", run, workers)


@pytest.mark.parametrize("phase", PHASES)
def test_serial_share(timing, phase, threads):
    timing(phase, "fastembed, serial work apart", serial_share, max(2, threads), quality=dict)
