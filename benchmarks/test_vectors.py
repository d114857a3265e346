"""Vector files, queries and document means, beside gensim.

"wiki" is the vectors trained on the corpus. "100k" and "million" are random vectors of 300
dimensions, whose first keys are the corpus's words. gensim needs minutes for a million rows of
text, so there it is timed on "100k".
"""

import os
import zlib
from functools import partial

import numpy as np
import pytest

import fastembed as fe

ROWS = {"100k": 100_000, "million": 1_000_000}
TOOLS = ["fastembed", "gensim"]
IMPORTS = {"fastembed": ["fastembed.vectors.keyed"], "gensim": ["gensim.models"]}
BOTH = [(size, tool) for size in ("wiki", "million") for tool in TOOLS]
AS_TEXT = [*((size, tool) for size in ("wiki", "100k") for tool in TOOLS), ("million", "fastembed")]


def store_class(tool):
    if tool == "gensim":
        from gensim.models import KeyedVectors

        return KeyedVectors
    return fe.KeyedVectors


@pytest.fixture(scope="session")
def files(pytestconfig, data):
    """Gives the path of some vectors in a format, which is written once and kept."""
    corpus = data("wiki.txt")
    folder = pytestconfig.cache.mkdir(f"vectors-{corpus.name}-{corpus.stat().st_size}")

    def make(size):
        if size == "wiki":
            return fe.Word2Vec(corpus, sg=1).wv
        keys = fe.load(path("wiki", "fastembed")).index_to_key[: ROWS[size]]
        keys += (f"made_up_{i}" for i in range(len(keys), ROWS[size]))
        vectors = np.random.default_rng(0).standard_normal((len(keys), 300), np.float32)
        return fe.KeyedVectors.from_arrays(keys, vectors / 4)

    def path(size, form):
        target = folder / f"{size}.{form}"
        if target.exists():
            return target
        if form == "fastembed":
            make(size).save(target)
        elif form == "gensim":
            load_text("gensim", path(size, "binary"), binary=True).save(str(target))
        else:
            fe.load(path(size, "fastembed")).save_word2vec_format(target, binary=form == "binary")
        return target

    return path


@pytest.fixture
def time_it(measure, size, tool):
    return lambda job, run, **how: measure(
        f"{job}, {size}", tool, run, imports=IMPORTS[tool], **how
    )


@pytest.fixture
def opened(files, size, tool):
    return partial(open_and_warm, tool, files(size, tool))


def load_text(tool, path, binary=False):
    return store_class(tool).load_word2vec_format(str(path), binary=binary)


def open_and_warm(tool, path):
    """gensim computes its norms at the first query, which is left out of the timing."""
    wv = store_class(tool).load(str(path))
    wv.most_similar(0)
    return wv


def digest(values):
    """Equal results show as equal numbers."""
    return {"digest": zlib.crc32(values) % 10_000}


def vectors_digest(wv):
    return digest(wv.vectors)


def neighbours_digest(results):
    return digest(" ".join(pairs[0][0] for pairs in results).encode())


@pytest.mark.parametrize(("size", "tool"), AS_TEXT)
def test_load_text(time_it, files, size, tool):
    time_it("load text", partial(load_text, tool, files(size, "text")), quality=vectors_digest)


def save_text(path, wv):
    wv.save_word2vec_format(str(path))
    return path


def size_and_remove(path):
    megabytes = os.path.getsize(path) / 1e6
    os.remove(path)
    return {"MB": megabytes}


@pytest.mark.parametrize(("size", "tool"), AS_TEXT)
def test_save_text(time_it, opened, tmp_path):
    time_it(
        "save text", partial(save_text, tmp_path / "v"), prepare=opened, quality=size_and_remove
    )


@pytest.mark.parametrize(("size", "tool"), BOTH)
def test_load_binary(time_it, files, size, tool):
    run = partial(load_text, tool, files(size, "binary"), True)
    time_it("load binary", run, quality=vectors_digest)


def look_up(tool, path, word):
    return store_class(tool).load(str(path), mmap="r")[word]


@pytest.mark.parametrize(("size", "tool"), BOTH)
def test_map_and_look_up(time_it, files, size, tool):
    word = fe.load(files("wiki", "fastembed")).index_to_key[-1]
    time_it("map and look up", partial(look_up, tool, files(size, tool), word), quality=digest)


def one_by_one(words, wv):
    return [wv.most_similar(word) for word in words]


def in_a_batch(words, wv):
    return wv.most_similar_batch(words)


@pytest.fixture
def words(files):
    return fe.load(files("wiki", "fastembed")).index_to_key[:1000]


@pytest.mark.parametrize(("size", "tool"), BOTH)
def test_single_queries(time_it, opened, words, size):
    count = 1000 if size == "wiki" else 200
    run = partial(one_by_one, words[:count])
    time_it(f"{count} most_similar calls", run, prepare=opened, quality=neighbours_digest)


@pytest.mark.parametrize(("size", "tool"), BOTH)
def test_batch(time_it, opened, words, tool):
    run = partial(one_by_one if tool == "gensim" else in_a_batch, words)
    time_it("1000 queries", run, prepare=opened, quality=neighbours_digest)


def analogies(path, top, wv):
    return wv.evaluate_word_analogies(str(path), restrict_vocab=top)


def accuracy(result):
    total = result[1][-1]
    return {"analogy%": 100 * result[0], "questions": len(total["correct"] + total["incorrect"])}


@pytest.mark.parametrize(("size", "tool"), BOTH)
def test_analogies(time_it, opened, test_sets, tmp_path, size):
    """At a million, over gensim's default of 300,000 words, and with every fifth question."""
    path, top = test_sets / "questions-words.txt", 30_000
    if not path.exists():
        pytest.skip(f"there is no {path}: give --data")
    if size == "million":
        lines = path.read_text("utf-8").splitlines(keepends=True)
        path, top = tmp_path / path.name, 300_000
        path.write_text("".join(x for i, x in enumerate(lines) if x[0] == ":" or i % 5 == 0))
    time_it("analogy set", partial(analogies, path, top), prepare=opened, quality=accuracy)


def embed(tool, path, wv):
    with open(path, encoding="utf-8") as lines:
        if tool == "fastembed":
            return wv.embed(lines, tokenize="whitespace")
        tokens = (line.split() or [""] for line in lines)
        return np.array([wv.get_mean_vector(words, pre_normalize=False) for words in tokens])


def mean_length(means):
    return {"mean length": float(np.linalg.norm(means, axis=1).mean())}


@pytest.mark.parametrize(("size", "tool"), BOTH)
def test_embed(time_it, opened, data, tool):
    run = partial(embed, tool, data("wiki.txt"))
    time_it("embed every line", run, prepare=opened, quality=mean_length)
