import copy
import inspect
import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from gensim.models import fasttext

import fastembed as fe
from fastembed.storage.model_file import write_model
from fastembed.vectors.subword_vectors import FastTextKeyedVectors

pytestmark = pytest.mark.filterwarnings("ignore:Call to deprecated")

WORDS = ["king", "kings", "queen", "cat", "a", "영화", "재미있다", "naïve", "x" * 300]
UNSEEN = ["kingdom", "queens", "재미있는"]
FIXTURE = Path(__file__).parents[1] / "fixtures" / "fasttextkeyedvectors-1.fe"


def built(kind=FastTextKeyedVectors, size=20, bucket=101, **options):
    wv = kind(size, 2, 4, bucket, **options)
    wv.index_to_key = list(WORDS)
    wv.key_to_index = {word: row for row, word in enumerate(WORDS)}
    wv.resize_vectors(seed=5)
    return wv


@pytest.fixture
def wv():
    return built()


def flat(answer):
    if isinstance(answer, list | tuple):
        return [value for part in answer for value in flat(part)]
    return np.ravel(answer).tolist()


def test_methods_take_gensims_arguments_in_its_order():
    for name in vars(fasttext.FastTextKeyedVectors).keys() - {"init_post_load", "save", "load"}:
        if name == "__init__" or not name.startswith("_"):
            kinds = FastTextKeyedVectors, fasttext.FastTextKeyedVectors
            ours, theirs = (list(inspect.signature(getattr(k, name)).parameters) for k in kinds)
            assert ours[: len(theirs)] == theirs, name


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv: [wv.vectors, wv.vectors_vocab, wv.vectors_ngrams, wv.min_n, wv.max_n, wv.bucket],
        lambda wv: [list(wv.buckets_word), wv.buckets_word[-1], wv.buckets_word[1:3]],
        lambda wv: [wv["kingdom"], wv[WORDS + UNSEEN], wv.get_vector("queens", True)],
        lambda wv: ["kingdom" in wv, wv.has_index_for("kingdom"), wv.get_index("kingdom", 7)],
        lambda wv: wv.most_similar(["kingdom", "cat"], ["queens"], topn=4),
        lambda wv: wv.most_similar("kingdom", topn=None),
        lambda wv: wv.most_similar_cosmul(["kingdom", "cat"], ["queens"], topn=4),
        lambda wv: wv.most_similar_to_given("kingdom", UNSEEN[1:] + WORDS),
        lambda wv: [wv.similarity(*UNSEEN[:2]), wv.distance("cat", "cats"), wv.distances("cats")],
        lambda wv: [wv.n_similarity(UNSEEN, WORDS), wv.wmdistance(UNSEEN, WORDS)],
        lambda wv: [wv.get_mean_vector(UNSEEN + WORDS), wv.get_sentence_vector(UNSEEN + WORDS)],
        lambda wv: [wv.rank_by_centrality(UNSEEN + WORDS), wv.doesnt_match(UNSEEN)],
        lambda wv: wv.relative_cosine_similarity("kingdom", "queens", 3),
        lambda wv: wv.vectors_for_all(["queens", "cat", "queens"]).vectors,
        lambda wv: wv.vectors_for_all(["queens", "cat"], allow_inference=False).index_to_key,
    ],
)
def test_answers_equal_gensim(wv, ask):
    assert flat(ask(wv)) == pytest.approx(flat(ask(built(fasttext.FastTextKeyedVectors))), abs=1e-6)


@pytest.mark.parametrize("size", [1, 7, 100, 300])
def test_a_vector_is_the_mean_of_its_rows(isa, size):
    wv = built(size=size, jamo=True)
    for word, own, vector in zip(WORDS, wv.vectors_vocab, wv.vectors, strict=True):
        rows = np.vstack([own, wv.vectors_ngrams[wv.subwords.of(word)]])
        np.testing.assert_allclose(vector, rows.mean(axis=0, dtype=float), atol=1e-5 / size)


def test_unseen_words_in_calls_that_gensim_lacks_or_refuses(wv):
    texts = [["kingdom", "cat", "kingdom"], [], [77, "재미있는"], ["cat"]]
    for unit in (False, True):
        means = [wv.get_mean_vector(text or [77], pre_normalize=unit) for text in texts]
        np.testing.assert_allclose(wv.embed(texts, pre_normalize=unit), means, atol=1e-6)
    singly = [wv.most_similar(word) for word in UNSEEN * 3]
    assert flat(wv.most_similar_batch(UNSEEN * 3)) == pytest.approx(flat(singly), abs=1e-6)
    nearest = [word for word, _ in wv.most_similar("kingdom")]
    assert [wv.rank("kingdom", word) for word in nearest] == list(range(1, len(WORDS) + 1))
    closer = [w for w in WORDS[1:] if wv.similarity("king", w) > wv.similarity("king", "cats")]
    assert wv.closer_than("king", "cats") == closer


def test_test_sets_count_unseen_words_as_unknown_as_gensim_does(wv):
    pairs = "king\tqueen\t9\nking\tcat\t1\nqueen\tcat\t2.5\nkingdom\tcat\t8\n"
    assert wv.evaluate_word_pairs(io.StringIO(pairs))[2] == 25


def test_what_has_no_vector(wv):
    assert not wv["</s>"].any()
    assert (wv[2] == wv["queen"]).all()
    assert (77 in wv, None in wv, "kingdom" in built(bucket=0)) == (False, False, False)
    for store, key in ((wv, 77), (built(bucket=0), "kingdom")):
        with pytest.raises(KeyError):
            store[key]


@pytest.mark.parametrize(
    "edit",
    [
        lambda wv: wv.add_vector("kingdom", np.ones(20)),
        lambda wv: wv.add_vectors(["cat", "new"], np.eye(2, 20), replace=True),
        lambda wv: wv.unit_normalize_all(),
        lambda wv: (wv.set_vecattr("cat", "count", 3), wv.sort_by_descending_frequency()),
        lambda wv: wv.intersect_word2vec_format(io.BytesIO(b"cat" + b" 1" * 20), lockf=1),
    ],
)
def test_edits_keep_the_tables_in_step(wv, edit, tmp_path):
    wv.save(tmp_path / "v")
    mapped = FastTextKeyedVectors.load(tmp_path / "v", mmap="r")
    plain = fe.KeyedVectors.from_arrays(WORDS, wv.vectors.copy())
    edit(plain)
    for store in (wv, mapped):
        edit(store)
        store.adjust_vectors()
        np.testing.assert_allclose(store.vectors, plain.vectors, atol=1e-6)
        assert store.index_to_key == plain.index_to_key
        assert (store["queens"] == built()["queens"]).all()


def test_rows_can_be_allocated_ahead():
    wv = FastTextKeyedVectors(2, 3, 6, 5, count=3)
    wv.vectors_ngrams = np.ones((5, 2))
    wv.add_vector("king", [1, 2])
    wv.adjust_vectors()
    np.testing.assert_allclose(wv.vectors, [[1, 2]])


def test_a_table_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match="2,000,000,000 vectors would need"):
        built(size=10_000, bucket=2_000_000_000)


def test_a_word_cannot_be_frozen(wv):
    with pytest.raises(ValueError, match="pass lockf=1"):
        wv.intersect_word2vec_format(io.BytesIO(b"cat" + b" 1" * 20))


def test_aligning_turns_unseen_words_too():
    wv, rotation = built(size=3), np.roll(np.eye(3), 1, axis=0)
    turned = wv.align_to(fe.KeyedVectors.from_arrays(WORDS, wv.vectors @ rotation))
    turned.adjust_vectors()
    np.testing.assert_allclose(turned[WORDS + UNSEEN], wv[WORDS + UNSEEN] @ rotation, atol=1e-5)


@pytest.mark.parametrize("table", ["vectors_vocab", "vectors_ngrams"])
def test_a_table_is_used_in_place_and_refused_if_it_does_not_fit(wv, table, tmp_path):
    rows = getattr(wv, table).copy()
    setattr(wv, table, rows)
    assert getattr(wv, table) is rows
    rows[:] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        wv.adjust_vectors()
    for wrong in (rows[:-1], rows[:, :-1]):
        setattr(wv, table, wrong)
        for call in (wv.adjust_vectors, lambda: wv["kingdom"], lambda: wv.save(tmp_path / "v")):
            with pytest.raises(ValueError, match=f"{table} has shape"):
                call()


def test_save_map_pickle_and_copy(tmp_path):
    wv = built(jamo=True)
    wv.vectors_vocab_lockf, wv.vectors_ngrams_lockf = np.arange(9.0), np.arange(101.0)
    wv.save(tmp_path / "v")
    twins = [FastTextKeyedVectors.load(tmp_path / "v"), fe.KeyedVectors.load(tmp_path / "v", "r")]
    for twin in (*twins, pickle.loads(pickle.dumps(wv)), copy.deepcopy(wv), copy.copy(wv)):
        twin.adjust_vectors()
        assert (twin[WORDS + UNSEEN] == wv[WORDS + UNSEEN]).all()
        assert (twin.vectors_lockf[-1], twin.vectors_ngrams_lockf[-1]) == (8, 100)
        twin["new"] = np.ones(20)
    assert len(wv) == len(WORDS)


def test_a_store_without_words_is_saved_without_its_table(tmp_path):
    FastTextKeyedVectors(100, 3, 6, 2_000_000).save(tmp_path / "v")
    assert (tmp_path / "v").stat().st_size < 2000
    with pytest.raises(ValueError, match="build_vocab"):
        FastTextKeyedVectors.load(tmp_path / "v")["king"]


@pytest.mark.parametrize("lie", [{"bucket": 102}, {"max_n": 10**9}, {"other": 1}])
def test_a_file_whose_settings_do_not_fit_its_tables_is_refused(wv, tmp_path, lie):
    state = wv._state()
    state["subwords"] |= lie
    write_model(tmp_path / "v", wv.kind, state)
    with pytest.raises(ValueError, match="damaged"):
        FastTextKeyedVectors.load(tmp_path / "v", mmap="r")


def test_the_first_saved_format_opens():
    saved, fresh = FastTextKeyedVectors.load(FIXTURE), built(size=4, bucket=11, jamo=True)
    np.testing.assert_allclose(saved[WORDS + UNSEEN], fresh[WORDS + UNSEEN], atol=1e-6)
