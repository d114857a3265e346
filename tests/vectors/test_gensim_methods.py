import copy
import inspect
import pickle

import gensim
import numpy as np
import pytest

import fastembed as fe

pytestmark = pytest.mark.filterwarnings("ignore:Call to deprecated")

VECTOR = np.linspace(-1, 2, 20, dtype=np.float32)
WORDS = ["war", "state", "water", "music", "?"]
NOT_FOR_WORD_VECTORS = {"similarity_unseen_docs", "add_lifecycle_event"}


def test_methods_take_gensims_arguments_in_its_order():
    methods = inspect.getmembers(gensim.models.KeyedVectors, inspect.isroutine)
    left_out = NOT_FOR_WORD_VECTORS | {"save", "load", "word_vec"}
    for name, method in methods:
        if not name.startswith("_") and name not in left_out:
            theirs = list(inspect.signature(method).parameters)
            ours = list(inspect.signature(getattr(fe.KeyedVectors, name)).parameters)
            assert ours[: len(theirs)] == theirs, name


def assert_same(ours, theirs):
    if isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, str):
        assert ours == theirs
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("similar_by_word", ("war", 3, 200)),
        ("similar_by_key", ("war", None)),
        ("similar_by_vector", (VECTOR,)),
        ("most_similar", (np.array([VECTOR, VECTOR**2]),)),
        ("most_similar_cosmul", (["war", "state"], ["water"])),
        ("most_similar_cosmul", ([VECTOR / 9, "war"], None, None)),
        ("most_similar_to_given", ("war", WORDS[1:4])),
        ("doesnt_match", (WORDS,)),
        ("rank_by_centrality", (WORDS,)),
        ("rank_by_centrality", (WORDS, False)),
        ("n_similarity", (WORDS[:2], WORDS[2:])),
        ("distance", ("war", "water")),
        ("distances", ("war",)),
        ("distances", (VECTOR, WORDS[:4])),
        ("cosine_similarities", (VECTOR, np.eye(20))),
        ("closer_than", ("war", "music")),
        ("rank", ("war", "music")),
        ("relative_cosine_similarity", ("war", "state", 4)),
        ("get_mean_vector", (WORDS,)),
        ("get_mean_vector", (["?"],)),
        ("get_mean_vector", ([VECTOR, "war", "?"], [1, -2, 3], False, True)),
        ("get_mean_vector", (["war", VECTOR], np.array([0.5, -2]))),
        ("get_normed_vectors", ()),
        ("wmdistance", (["war", "war", "state", "?"], WORDS[1:])),
        ("wmdistance", (WORDS[:1], WORDS[2:], False)),
        ("wmdistance", (["war"], ["war"])),
    ],
)
def test_answers_equal_gensim(pair, method, arguments):
    assert_same(*(getattr(wv, method)(*arguments) for wv in pair))


@pytest.mark.parametrize(
    ("error", "ask"),
    [
        (ValueError, lambda wv: wv.get_mean_vector([])),
        (ValueError, lambda wv: wv.get_mean_vector(["war"], [1, 2])),
        (KeyError, lambda wv: wv.get_mean_vector(["?"], ignore_missing=False)),
        (ZeroDivisionError, lambda wv: wv.n_similarity([], ["war"])),
        (ValueError, lambda wv: wv.doesnt_match(["?"])),
        (ValueError, lambda wv: wv.most_similar_cosmul(negative=["war"])),
        (KeyError, lambda wv: wv.distances("war", ["?"])),
    ],
)
def test_errors_are_of_gensims_kind(pair, error, ask):
    for wv in pair:
        with pytest.raises(error):
            ask(wv)


@pytest.mark.filterwarnings("ignore:Adding single")
def test_edits_equal_gensim():
    def edit(kind):
        wv = kind(2, count=2)
        rows = [wv.add_vector(key, np.array([i, 1.0])) for i, key in enumerate("abc")]
        wv.add_vectors(["c", "d"], [[9, 9], [4, 1]])
        wv.add_vectors(["a", "e"], np.array([[5, 2], [6, 1]]), replace=True)
        wv["b"] = np.array([7.0, 7])
        wv[["f", "d"]] = np.array([[1.0, 8], [3, 3]])
        for key, count in zip("abcdef", [1, 5, 5, 9, 1, 2], strict=True):
            wv.set_vecattr(key, "count", count)
        wv.set_vecattr("c", "tag", "verb")
        wv.sort_by_descending_frequency()
        wv.unit_normalize_all()
        few = wv.vectors_for_all(["c", "?", "c"], copy_vecattrs=True)
        plain = wv.vectors_for_all(["f", "c"])
        wv.index_to_key.append("g")
        wv.resize_vectors(3)
        attributes = [few.get_vecattr("c", "tag"), few.expandos["count"], plain.expandos["count"]]
        return [rows, wv.index_to_key, wv.vectors, few.index_to_key, few.vectors, attributes]

    assert_same(edit(fe.KeyedVectors), edit(gensim.models.KeyedVectors))


def test_queries_use_vectors_added_since(wv):
    assert wv.most_similar("king")[0][0] == "queen"
    wv.add_vectors(["monarch"], [[2, 0]], {"count": [7]})
    assert wv.most_similar("king")[0] == ("monarch", 1)
    assert (wv.norms[3], wv.expandos["count"].tolist()) == (2, [0, 0, 0, 7])


def test_stores_that_share_an_array_grow_apart(wv):
    for i in range(9):
        wv[i] = [i, 1]
    twins = [fe.KeyedVectors.from_arrays(wv.index_to_key, wv.vectors), wv]
    twins += [copy.deepcopy(wv), pickle.loads(pickle.dumps(wv))]
    for i, twin in enumerate(twins):
        twin["new"] = [i, i]
    assert [twin["new"][0] for twin in twins] == [0, 1, 2, 3]


def test_copies_of_a_store_with_rows_allocated_ahead_grow_apart():
    twins = [wv := fe.KeyedVectors(1, count=3), copy.copy(wv)]
    for i, twin in enumerate(twins):
        twin["new"] = [i]
    assert [twin["new"][0] for twin in twins] == [0, 1]


def test_adding_one_by_one_seldom_copies():
    wv, buffers = fe.KeyedVectors(4), []
    for i in range(1000):
        wv.add_vector(str(i), np.full(4, i))
        buffers.append(wv.vectors.base)
    assert len(set(map(id, buffers))) < 40
    assert wv.vectors[:, 0].tolist() == list(range(1000))


@pytest.mark.parametrize(
    "arguments",
    [
        (["a", "a"], np.eye(2)),
        (["a", 1.5], np.eye(2)),
        (["a", "b"], [1, 2, 3, 4]),
        (["a", "king"], [[1, 1], [np.nan, 0]], None, True),
        (["a"], [[1, 1]], {"count": [1, 2]}),
    ],
)
def test_a_refused_addition_changes_nothing(wv, arguments):
    with pytest.raises((ValueError, TypeError)):
        wv.add_vectors(*arguments)
    assert (wv.vectors.tolist(), len(wv), wv.expandos) == ([[1, 0], [3, 1], [0, 1]], 3, {})


def test_attributes_and_locks_are_saved_and_a_mapped_store_can_be_edited(wv, tmp_path):
    wv.set_vecattr("cat", "tag", "고양이")
    wv.set_vecattr("cat", "count", 3)
    wv.vectors_lockf = np.array([0, 1, 0.5])
    wv.save(tmp_path / "v")
    mapped = fe.KeyedVectors.load(tmp_path / "v", mmap="r")
    mapped.set_vecattr("king", "count", 4)
    mapped[["cat", "dog"]] = np.ones((2, 2))
    assert (mapped.get_vecattr("cat", "tag"), mapped.get_vecattr("king", "count")) == ("고양이", 4)
    assert mapped.vectors_lockf.tolist() == [0, 1, 0.5, 1]
    assert fe.load(tmp_path / "v")["cat"].tolist() == [0, 1]
    with pytest.raises(TypeError, match="'count' holds int64"):
        wv.set_vecattr("cat", "count", 0.5)
    wv.set_vecattr("cat", "tag", {1, 2})
    with pytest.raises(ValueError, match="only numbers and text"):
        wv.save(tmp_path / "v")


def test_a_batch_equals_single_queries(pair):
    wv = pair[0]
    queries = [*wv.index_to_key[:70], VECTOR, [("war", 1), ("state", -0.5), VECTOR]]
    allow = [*wv.index_to_key[::3], "not in the model"]
    for options in ({}, {"allow": allow}, {"allow": set(allow), "restrict_vocab": 90}):
        batch = wv.most_similar_batch(queries, 3, **options)
        assert_same(batch, [wv.most_similar(query, topn=3, **options) for query in queries])
    everything = wv.most_similar("war", topn=len(wv))
    assert_same(wv.most_similar("war", allow=allow), [p for p in everything if p[0] in allow][:10])
    assert wv.most_similar("war", allow=[5, 6]) == wv.most_similar_batch([]) == []


def test_gensims_faults_are_not_copied(wv):
    assert [key for key, _ in wv.most_similar_cosmul("king", restrict_vocab=2)] == ["queen"]
    wv["twin"] = wv["king"]
    assert wv.wmdistance(["king"], ["twin"]) == 0
    with pytest.raises(ValueError, match="document2 has no known word"):
        wv.wmdistance(["king"], ["?"])
    wv["nothing"] = [0, 0]
    assert wv.distances("nothing").tolist() == [1] * 5
    for ask in (wv.doesnt_match, wv.get_mean_vector, wv.most_similar_batch):
        with pytest.raises(TypeError, match="split it"):
            ask("king queen cat")


def test_an_indexer_is_asked_with_the_unit_query(wv):
    class Indexer:
        def most_similar(self, vector, topn):
            return [(vector.tolist(), topn)]

    assert wv.most_similar([("cat", 5)], None, 2, 0, None, None, Indexer()) == [([0, 1], 2)]


def test_align_to_undoes_a_rotation(pair):
    wv = pair[0]
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 20)))[0]
    other = fe.KeyedVectors.from_arrays(wv.index_to_key[:5:-1], wv.vectors[:5:-1] @ rotation)
    other["only here"] = VECTOR
    before = wv.vectors.copy()
    np.testing.assert_allclose(wv.align_to(other).vectors, before @ rotation, atol=2e-3)
    assert (wv.vectors == before).all()
    with pytest.raises(ValueError, match="4 shared keys"):
        wv.align_to(other, wv.index_to_key[:10])
