import copy
import gzip
import inspect
import logging
import pickle
import random

import gensim
import numpy as np
import pytest

import fastembed as fe
from fastembed.training import word_run
from fastembed.training.huffman import HuffmanTree
from tests.training.hard_inputs import topical

SENTENCES = [
    [f"w{i}" for i in row] for row in topical(20_000, np.random.default_rng(0), 200, 5, 20)
]
SMALL = {"vector_size": 10, "workers": 1, "min_count": 1}


def same(a, b):
    return a.wv.index_to_key == b.wv.index_to_key and (a.wv.vectors == b.wv.vectors).all()


@pytest.fixture
def model():
    return fe.Word2Vec(SENTENCES, hs=1, **SMALL)


@pytest.mark.parametrize("name", ["__init__", "train"])
def test_arguments_are_gensims_in_gensims_order(name):
    ours, theirs = (
        inspect.signature(getattr(m.Word2Vec, name)).parameters for m in (fe, gensim.models)
    )
    shared = [parameter for parameter in theirs if parameter != "kwargs"]
    assert list(ours)[: len(shared)] == shared
    assert {p for p in shared if ours[p].default != theirs[p].default} <= {"alpha", "workers"}


def test_every_kind_of_input_gives_the_same_vectors(tmp_path):
    texts = list(map(" ".join, SENTENCES))
    (tmp_path / "a.txt").write_text("\n".join(texts))
    (tmp_path / "a.gz").write_bytes(gzip.compress("\r\n".join(texts).encode()))
    expected = fe.Word2Vec(SENTENCES, **SMALL)
    for source in (
        texts,
        iter(SENTENCES),
        fe.Corpus(texts),
        str(tmp_path / "a.txt"),
        tmp_path / "a.gz",
    ):
        assert same(fe.Word2Vec(source, **SMALL), expected)
    assert same(fe.Word2Vec(corpus_file=tmp_path / "a.txt", **SMALL), expected)
    assert not same(fe.Word2Vec(SENTENCES, seed=2, **SMALL), expected)


def test_a_generator_given_to_build_vocab_is_then_trained():
    model, once = fe.Word2Vec(**SMALL), iter(SENTENCES)
    model.build_vocab(once)
    model.train(once, total_examples=model.corpus_count, epochs=model.epochs)
    assert same(model, fe.Word2Vec(SENTENCES, **SMALL))
    with pytest.raises(ValueError, match="read only once"):
        model.train(once)


def test_a_list_or_file_edited_after_build_vocab_is_read_again(tmp_path):
    path, listed = tmp_path / "a.txt", ["a b"]
    path.write_text("a b\n")
    for source, edit in (
        (listed, lambda: listed.append("b a")),
        (path, lambda: path.write_text("a b\nb a")),
    ):
        model = fe.Word2Vec(sample=0, **SMALL)
        model.build_vocab(source)
        edit()
        assert model.train(source, epochs=1) == (4, 4)


class Baskets:
    def __init__(self, shuffle):
        self.shuffle, self.passes = shuffle, []

    def __iter__(self):
        order = random.Random(len(self.passes) * self.shuffle)
        self.passes.append([order.sample(basket, len(basket)) for basket in SENTENCES])
        return iter(self.passes[-1])


def test_each_epoch_sees_an_iterables_new_order():
    baskets, flat = Baskets(shuffle=True), {"alpha": 0.02, "min_alpha": 0.02, **SMALL}
    model = fe.Word2Vec(baskets, epochs=3, **flat)
    expected = fe.Word2Vec(baskets.passes[0], epochs=1, **flat)
    for later in baskets.passes[1:]:
        expected.train(later)
    assert len(baskets.passes) == 3
    assert same(model, expected)


def test_an_iterable_that_repeats_itself_is_not_read_each_epoch():
    baskets = Baskets(shuffle=False)
    model = fe.Word2Vec(baskets, **SMALL)
    assert len(baskets.passes) == 2
    assert same(model, fe.Word2Vec(baskets.passes[0], **SMALL))


def test_a_word_late_in_a_long_line_is_trained():
    line = [f"w{i % 50}" for i in range(49_990)] + ["late"] * 10
    model = fe.Word2Vec(**SMALL)
    model.build_vocab([line])
    before = model.wv["late"]
    model.train([line])
    assert abs(model.wv["late"] - before).max() > 0.01


@pytest.fixture
def jobs(monkeypatch):
    made = []

    def record(*arguments, make=word_run.WordEpoch):
        made.append(make(*arguments))
        return made[-1]

    monkeypatch.setattr(word_run, "WordEpoch", record)
    return made


@pytest.mark.parametrize("workers", [1, 2, 7, 64])
def test_every_token_and_pair_is_seen_once_an_epoch(jobs, workers):
    lengths = [30_000, 0, 1, 2, 700, *[3] * 999]
    lines = [
        [token for i in range(n) for token in (i % 9, f"rare {n} {i} {k}")]
        for k, n in enumerate(lengths)
    ]
    settings = {"sample": 0, "shrink_windows": False, "window": 4, "workers": workers, "epochs": 2}
    fe.Word2Vec(lines, sg=1, vector_size=4, **settings)
    pairs = sum(2 * max(0, n - distance) for n in lengths for distance in range(1, 5))
    totals = [(job.tallies["words"].sum(), job.tallies["predictions"].sum()) for job in jobs]
    assert totals == [(sum(lengths), pairs)] * 2


def test_the_radius_is_uniform(jobs):
    fe.Word2Vec([list(range(50)) * 2000], sg=1, window=5, sample=0, epochs=1, **SMALL)
    assert jobs[0].tallies["predictions"].sum() / 100_000 == pytest.approx(6, rel=0.01)


@pytest.mark.parametrize("sample", [1e-3, 1e-4, 50])
def test_subsampling_keeps_as_many_words_as_gensim(model, sample):
    peer = gensim.models.Word2Vec(min_count=1, sample=sample)
    peer.scan_vocab(SENTENCES)
    model.sample = sample
    kept, seen = model.train(SENTENCES, epochs=10)
    assert (kept / 10, seen) == (
        pytest.approx(peer.prepare_vocab()["downsample_total"], rel=0.02),
        200_000,
    )


def test_the_rate_falls_linearly_through_the_run():
    # With inputs of 1 and a tiny rate, a word's output moves by half the rate of each visit.
    model = fe.Word2Vec(negative=1, sample=0, vector_size=1, workers=1, min_count=1)
    text = [["a", "a"]] * 20_000
    model.build_vocab([["a"] * 10**6, ["b"]])
    model.wv.vectors[:] = 1
    moved = []

    class Watch(fe.CallbackAny2Vec):
        def on_epoch_end(self, model):
            moved.append(model.syn1neg[0, 0] / 20_000 / 1e-8)

    model.train(text, epochs=4, start_alpha=9e-8, end_alpha=1e-8, callbacks=[Watch()])
    np.testing.assert_allclose(np.diff([0, *moved]), [8, 6, 4, 2], rtol=0.01)


@pytest.mark.parametrize("shape", [(1_000_000, 3), (1, 3_000_000)])
def test_all_threads_share_short_lines_and_one_long_line(jobs, shape):
    fe.Word2Vec(np.random.default_rng(0).integers(5000, size=shape), workers=2, epochs=1)
    assert jobs[0].tallies["words"].min() > 0.1 * 3_000_000


def test_the_loss_keeps_counting_past_2_to_the_27_and_falls():
    text = topical(3_000_000, np.random.default_rng(0))
    model = fe.Word2Vec(text, sg=1, hs=1, vector_size=8, sample=0, epochs=2, alpha=0.002)
    assert model.history[0] > model.history[1] > 0
    predictions = 3_000_000 * (6 - 14 / 50)
    assert model.get_latest_training_loss() == pytest.approx(
        sum(model.history) * predictions, rel=0.01
    )
    assert model.get_latest_training_loss() > 2**27


def test_counts_past_2_to_the_31_train_and_are_saved(model, tmp_path):
    model._words.counts *= 2**33
    model.build_vocab(SENTENCES, update=True)
    model.train(SENTENCES)
    model.save(tmp_path / "m")
    count = sum(sentence.count("w3") for sentence in SENTENCES)
    assert fe.load(tmp_path / "m").wv.get_vecattr("w3", "count") == count * (2**33 + 1)


def test_integer_tokens_are_keys_and_not_rows():
    wv = fe.Word2Vec([[5, 900, 7], [7, 5, 7]], **SMALL).wv
    assert (wv[5] == wv.vectors[1]).all()
    assert wv.index_to_key == [7, 5, 900]
    assert 0 not in wv
    with pytest.raises(KeyError):
        wv[0]


def rule(word, count, min_count):
    return {"w0": 1, "w199": 2}.get(word, 0)


@pytest.mark.parametrize(
    "limit", [{"min_count": 40}, {"max_final_vocab": 77}, {"trim_rule": rule, "min_count": 60}]
)
def test_the_vocabulary_is_gensims(limit):
    ours, theirs = (m.Word2Vec(SENTENCES, epochs=1, **limit).wv for m in (fe, gensim.models))
    assert {key: ours.get_vecattr(key, "count") for key in ours.index_to_key} == {
        key: theirs.get_vecattr(key, "count") for key in theirs.index_to_key
    }


def test_other_ways_to_choose_the_words():
    def keys(**options):
        return fe.Word2Vec(["c b a a b a"], **SMALL, **options).wv.index_to_key

    assert keys(sorted_vocab=0) == ["c", "b", "a"]
    assert keys(max_vocab_size=2) == ["a", "b"]
    assert keys(vocabulary=fe.Vocabulary(["c", "z", "a"], [1, 1, 1])) == ["c", "z", "a"]


def test_weights_start_as_in_gensim():
    model = fe.Word2Vec(vector_size=50)
    model.build_vocab(SENTENCES)
    assert (model.wv.vectors.min(), model.wv.vectors.max()) == pytest.approx(
        (-0.02, 0.02), rel=0.01
    )
    assert not model.syn1neg.any()
    assert (model.alpha, fe.Word2Vec(sg=1).alpha, hasattr(model, "syn1")) == (0.05, 0.025, False)


def tree_loss(model, nodes):
    tree, loss = HuffmanTree(model.wv.expandos["count"]), 0
    for first, second, *_ in SENTENCES:
        for node, branch in tree.path(model.wv.get_index(second)):
            loss += np.logaddexp(0, (2 * branch - 1) * nodes[node] @ model.wv[first])
    return loss


def test_an_update_keeps_old_words_and_fits_the_nodes_to_the_new_tree():
    model = fe.Word2Vec(SENTENCES, sg=1, hs=1, sample=0, **SMALL)
    old = copy.deepcopy(model)
    model.build_vocab([["new", "w150", "w77"]] * 300, update=True)
    assert model.wv.index_to_key == [*old.wv.index_to_key, "new"]
    assert model.wv.get_vecattr("w77", "count") == old.wv.get_vecattr("w77", "count") + 300
    assert (model.wv.vectors[:-1] == old.wv.vectors).all()
    assert (model.syn1neg[:-1] == old.syn1neg).all()
    assert model.syn1.shape == model.wv.vectors.shape
    assert (
        tree_loss(model, model.syn1) < tree_loss(model, 0 * model.syn1) < tree_loss(model, old.syn1)
    )


def test_callbacks_see_usable_weights_and_change_nothing(model, tmp_path):
    events = []

    class Log(gensim.models.callbacks.CallbackAny2Vec):
        def on_train_begin(self, model):
            events.append("begin")

        def on_epoch_begin(self, model):
            events.append(len(model.history))

        def on_epoch_end(self, model):
            assert model.wv.vectors.flags.c_contiguous
            model.save(tmp_path / "m")

        def on_train_end(self, model):
            events.append("end")

    watched = fe.Word2Vec(SENTENCES, hs=1, callbacks=[Log()], **SMALL)
    assert events == ["begin", 0, 1, 2, 3, 4, "end"]
    assert same(watched, model)
    assert same(fe.load(tmp_path / "m"), model)


@pytest.mark.parametrize("how", ["load", "mmap", "pickle", "deepcopy"])
def test_a_restored_model_trains_on_as_the_original_does(model, tmp_path, how):
    model.save(tmp_path / "m")
    again = {
        "load": lambda: fe.Word2Vec.load(tmp_path / "m"),
        "mmap": lambda: fe.load(tmp_path / "m", mmap="r"),
        "pickle": lambda: pickle.loads(pickle.dumps(model)),
        "deepcopy": lambda: copy.deepcopy(model),
    }[how]()
    for each in (model, again):
        each.train(SENTENCES, epochs=2)
    assert same(again, model)
    assert again.history == model.history


def test_a_file_holds_no_rare_word_and_no_function(tmp_path):
    for tokenize, stored in (("words", "words"), (str.split, None)):
        model = fe.Word2Vec(min_count=2)
        model.build_vocab(fe.Corpus(["a b a b secret"], tokenize=tokenize))
        model.save(tmp_path / "m")
        assert b"secret" not in (tmp_path / "m").read_bytes() + pickle.dumps(model)
        assert (model.wv.tokenize, fe.load(tmp_path / "m").wv.tokenize) == (tokenize, stored)


def test_progress_shows_speed_and_time_left_only_when_asked(capsys, caplog):
    caplog.set_level(logging.INFO, "fastembed")
    fe.Word2Vec(SENTENCES, **SMALL)
    assert capsys.readouterr() == ("", "")
    assert "epoch 5/5, loss" in caplog.text
    fe.Word2Vec(SENTENCES, progress=True, **SMALL)
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("100%", "words/s", "<00:00", "epoch 5/5"))


@pytest.mark.parametrize(("sg", "hs"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_quality_is_gensims_on_real_text(wiki, shared, sg, hs):
    text = wiki[:30_000]
    settings = {
        "sg": sg,
        "hs": hs,
        "negative": 5 - 5 * hs,
        "alpha": 0.05,
        "vector_size": 48,
        "epochs": 3,
    }

    def quality(kind, source, **options):
        """A mean for CBOW, which one seed moves by as much as the margin."""
        models = (kind(source, seed=seed, **settings, **options) for seed in range(1, 4 - 2 * sg))
        pairs = shared / "eval" / "men3000.tsv"
        return np.mean([model.wv.evaluate_word_pairs(pairs)[1][0] for model in models])

    # With one worker, gensim's result repeats.
    ours, theirs = (
        quality(fe.Word2Vec, text),
        quality(gensim.models.Word2Vec, list(text), workers=1),
    )
    assert ours > theirs - 0.03 > 0.2
