"""Word2Vec from file to vectors, beside gensim and pWord2Vec."""

import os
import subprocess
import time
from functools import partial

import pytest

import fastembed as fe
from benchmarks.quality import word_quality
from fastembed._core.cpu import SUPPORTED

COMMON = {
    "vector_size": 100,
    "window": 5,
    "min_count": 5,
    "sample": 1e-3,
    "epochs": 5,
    "alpha": 0.025,
}
JOBS = {
    "sg-ns": {"sg": 1},
    "sg-ns-300": {"sg": 1, "vector_size": 300},
    "cbow-ns": {"sg": 0},
    "sg-hs": {"sg": 1, "hs": 1, "negative": 0},
    "cbow-hs": {"sg": 0, "hs": 1, "negative": 0},
}
OURS = ["fastembed.models.word2vec"]


def ours(settings, source):
    return fe.Word2Vec(source, seed=None, **settings).wv


def gensim(settings, path):
    from gensim.models import Word2Vec

    return Word2Vec(corpus_file=str(path), seed=os.getpid(), **settings).wv


def pword2vec(settings, path, program, output):
    names = {
        "size": "vector_size",
        "min-count": "min_count",
        "iter": "epochs",
        "threads": "workers",
    }
    names |= {name: name for name in ("window", "sample", "alpha")}
    options = [str(x) for flag, name in names.items() for x in (f"-{flag}", settings[name])]
    command = [
        program,
        "-train",
        path,
        "-output",
        output,
        "-binary",
        "1",
        "-negative",
        "5",
        *options,
    ]
    subprocess.run(command, check=True, capture_output=True)
    return output


@pytest.fixture
def train(measure, data, threads, test_sets):
    def train(job, tool, function, *arguments, workers=threads, imports=OURS, **options):
        settings = COMMON | JOBS[job] | {"workers": workers}
        run = partial(function, settings, data("wiki.txt"), *arguments)
        quality = partial(word_quality, test_sets)
        measure(f"word2vec {job}", tool, run, quality=quality, imports=imports, **options)

    return train


@pytest.mark.parametrize("tool", ["fastembed", "gensim"])
@pytest.mark.parametrize("job", JOBS)
def test_file_to_vectors(train, job, tool):
    if tool == "gensim":
        train(job, tool, gensim, imports=["gensim.models"])
    else:
        train(job, tool, ours)


def test_pword2vec(train, peer, tmp_path):
    train("sg-ns", "pWord2Vec", pword2vec, peer("pword2vec"), tmp_path / "vectors.bin")


@pytest.mark.parametrize("isa", SUPPORTED[1:])
def test_instruction_set(train, isa):
    train("sg-ns", f"fastembed, {isa}", ours, environment={"FASTEMBED_ISA": isa})


@pytest.mark.parametrize("workers", [1, 2, 4, 8, 16, 32, 64])
@pytest.mark.parametrize("job", ["sg-ns", "cbow-ns"])
def test_fewer_threads(train, threads, job, workers):
    if workers >= threads:
        pytest.skip("--threads is the most that is tried")
    train(job, f"fastembed, workers={workers}", ours, workers=workers)


def token_lists(path):
    with open(path, encoding="utf-8") as lines:
        return [line.split() for line in lines]


def last_column(path, output):
    with open(path, encoding="utf-8") as lines:
        output.write_text("".join(line.rpartition("\t")[2] for line in lines), encoding="utf-8")
    return output


def rate(function, source):
    """Runs a function that returns a number of tokens."""
    started = time.perf_counter()
    return {"million tokens/s": function(source) / (time.perf_counter() - started) / 1e6}


def read(workers, source):
    return fe.Corpus(source, workers=workers).n_tokens


def read_and_train(workers, source):
    model = fe.Word2Vec(source, sg=1, workers=workers, **COMMON)
    return model.corpus_total_words * model.epochs


@pytest.mark.parametrize("kind", ["file", "token lists", "long lines", "short Korean lines"])
@pytest.mark.parametrize("job", [read, read_and_train])
def test_kinds_of_input(measure, data, threads, tmp_path, job, kind):
    prepare = {
        "file": partial(str, data("wiki.txt")),
        "token lists": partial(token_lists, data("wiki.txt")),
        "long lines": partial(str, data("wiki_articles.txt")),
        "short Korean lines": partial(last_column, data("ko_reviews.tsv"), tmp_path / "ko.txt"),
    }[kind]
    run = partial(rate, partial(job, threads))
    name = job.__name__.replace("_", " ")
    measure(name, f"fastembed, {kind}", run, prepare=prepare, quality=dict, imports=OURS)
