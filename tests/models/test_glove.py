import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.cli import main
from fastembed.counts import cooccurrence
from fastembed.runtime import resources
from fastembed.training.tiles import Tiles
from tests._core.test_glove_step import RECORD, numpy_step
from tests.counts.test_cooccurrence import KIDS, zipf_text


@pytest.fixture(scope="module")
def counts():
    return fe.Cooccurrence(zipf_text(0, 2500, [500] * 400))


def exact_cost(model):
    cells = model.cooccurrence.matrix.tocoo()
    scores = (model.word_vectors[cells.row] * model.context_vectors[cells.col]).sum(axis=1)
    residuals = scores + model.word_biases[cells.row] + model.context_biases[cells.col]
    residuals -= np.log(cells.data)
    return np.mean(np.minimum(1, cells.data / 10) ** 0.75 * residuals**2 / 2)


@given(st.integers(1, 12), st.booleans(), st.sampled_from([None, 10_000]), st.integers(1, 3))
def test_an_epoch_has_every_cell_once(groups, symmetric, memory, threads):
    text = zipf_text(groups, 150, [2000])
    counts = fe.Cooccurrence(text, 10, 1, symmetric=symmetric, max_memory=memory)
    random, seen = np.random.default_rng(0), []
    tiles = Tiles.of(counts._cells, groups, memory or 10**9, random, threads)
    records = tiles.records.array.view(RECORD)
    for (a, b), spans in zip(*tiles.order(random), strict=True):
        ahead, back = (records[i:j].tolist() for i, j in spans.reshape(2, 2))
        cells = ahead + [(j, i, log) for i, j, log in back if (i, a) != (j, b)]
        seen += [(i * groups + a, j * groups + b, log) for i, j, log in cells]
    cells = counts.matrix.tocoo()
    expected = np.column_stack([cells.row, cells.col, np.log(cells.data)])
    np.testing.assert_allclose(sorted(seen), expected, rtol=1e-6)


def test_the_cost_is_that_of_stanfords_algorithm_on_shuffled_cells():
    counts = fe.Cooccurrence(zipf_text(0, 120, [4000]), min_count=1)
    cells, random = counts.matrix.tocoo(), np.random.default_rng(0)
    weights = np.ones((2, cells.shape[0], 2, 11))
    weights[:, :, 0] = random.uniform(-0.05, 0.05, weights[:, :, 0].shape)
    order = random.permutation(cells.nnz)
    steps = list(zip(cells.row[order], cells.col[order], np.log(cells.data[order]), strict=True))
    costs = [np.mean([numpy_step(weights, 10, *step) for step in steps]) for _ in range(3)]
    model = fe.GloVe(counts, 10, epochs=3)
    assert model.history[-1] == pytest.approx(costs[-1], rel=0.05)


def test_the_reported_cost_is_that_of_the_public_weights(counts):
    model = fe.GloVe(counts, 20, epochs=8)
    assert model.history == sorted(model.history, reverse=True)
    assert model.history[-1] == pytest.approx(exact_cost(model), rel=0.15)
    assert (model.wv.vectors == model.word_vectors + model.context_vectors).all()
    assert model.wv.vectors.flags.c_contiguous
    assert model.wv.get_vecattr(1, "count") == counts.vocabulary.counts[0]


def test_workers_and_memory_do_not_change_the_result(counts):
    one = fe.GloVe(counts, 20, epochs=2, workers=1)
    for options in ({"workers": 2}, {"workers": 16}, {"max_memory": 1e6}):
        other = fe.GloVe(counts, 20, epochs=2, **options)
        assert (other.wv.vectors == one.wv.vectors).all()
        assert other.history == one.history
    assert (fe.GloVe(counts, 20, epochs=2, seed=2).wv.vectors != one.wv.vectors).any()


@pytest.mark.parametrize("words", [2, 100, 3000])
def test_32_threads_reach_the_cost_of_one(words):
    text = np.random.default_rng(0).integers(words, size=(200, 400))
    counts = fe.Cooccurrence(text, window=30)
    one, many = (fe.GloVe(counts, 10, epochs=2, workers=n) for n in (1, 32))
    assert np.isfinite(many.wv.vectors).all()
    assert many.history == pytest.approx(one.history, rel=0.02)


def test_words_of_one_topic_end_up_near_each_other():
    random = np.random.default_rng(0)
    text = random.integers(10, size=(2000, 12)) + 10 * random.integers(8, size=(2000, 1))
    text[:, 5] = random.integers(80, size=2000)  # GloVe learns nothing from pairs that never occur
    for model in (fe.GloVe(text, 16, epochs=30), fe.PPMI(text, 8)):
        for word in range(0, 80, 7):
            assert {key // 10 for key, _ in model.wv.most_similar(word, topn=5)} == {word // 10}


@pytest.mark.parametrize("how", ["itself", "load", "mmap", "pickle", "copy"])
def test_more_epochs_go_on_where_training_stopped(counts, tmp_path, how):
    whole, model = (fe.GloVe(counts, 7, epochs=n) for n in (3, 1))
    model.save(path := tmp_path / "g.fe")
    model = {
        "itself": lambda: model,
        "load": lambda: fe.GloVe.load(path),
        "mmap": lambda: fe.load(path, mmap="r"),
        "pickle": lambda: pickle.loads(pickle.dumps(model)),
        "copy": lambda: copy.deepcopy(model),
    }[how]()
    model.train(2)
    assert model.history == whole.history
    assert (model.wv.vectors == whole.wv.vectors).all()


def test_callbacks_see_each_epochs_vectors(counts, capsys):
    seen = []

    class Watch(fe.CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.wv[1])

    fe.GloVe(counts, 7, epochs=2, callbacks=[Watch()], progress=True)
    assert np.array_equal(seen, [fe.GloVe(counts, 7, epochs=n).wv[1] for n in (1, 2)])
    assert "epoch 2/2" in capsys.readouterr().err


@pytest.mark.parametrize("rate", [3, 1e6, 1e300])
def test_divergence_is_an_error_and_nothing_is_saved(counts, tmp_path, rate):
    model = fe.GloVe(counts, 20, epochs=1)
    model.learning_rate = rate
    with pytest.raises(ValueError, match=r"diverged in epoch \d+: lower learning_rate"):
        model.train(5)
    uses = model.train, lambda: model.save(tmp_path / "g.fe"), lambda: model.word_vectors
    for use in (*uses, lambda: model.wv[1]):
        with pytest.raises(ValueError, match="diverged"):
            use()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("model", [fe.GloVe, fe.PPMI])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 3}, "window=3, but the Cooccurrence was counted with window=10"),
        ({"min_count": 1}, "counted with min_count=5"),
        ({"vocabulary": fe.Vocabulary([1], [1])}, "has other words"),
        ({"vector_size": 0}, "vector_size must be at least 1"),
        ({"max_memory": 1}, "in bytes"),
    ],
)
def test_conflicts_are_refused(counts, model, options, message):
    with pytest.raises(ValueError, match=message):
        model(counts, **options)


def test_parts_that_no_longer_agree_are_refused(counts):
    for change in (
        lambda model: setattr(model, "vector_size", 8),
        lambda model: setattr(model, "cooccurrence", fe.Cooccurrence(KIDS, min_count=1)),
        lambda model: setattr(model.wv, "index_to_key", model.wv.index_to_key[::-1]),
    ):
        change(model := fe.GloVe(counts, 7, epochs=1))
        with pytest.raises(ValueError, match="no longer agree"):
            model.train()


def test_weights_start_as_stanfords_do(counts):
    seen = []

    class Watch(fe.CallbackAny2Vec):
        def on_train_begin(self, model):
            parts = model.word_vectors, model.context_vectors, model.word_biases
            seen.extend(part.ravel() * 20 for part in parts)

    fe.GloVe(counts, 20, epochs=1, callbacks=[Watch()])
    for values in seen:
        np.testing.assert_allclose(np.quantile(values, [0, 0.5, 1]), [-0.5, 0, 0.5], atol=0.03)
    assert abs(np.corrcoef(seen[:2])[0, 1]) < 0.02


def test_a_model_that_cannot_fit_is_refused_before_counting(monkeypatch):
    monkeypatch.setattr(resources, "spare_memory", lambda: 10**8)
    monkeypatch.setattr(cooccurrence, "count_pairs", None)
    with pytest.raises(MemoryError, match=r"5,000 words would need 24\d MB.*lower vector_size"):
        fe.GloVe(np.arange(5000)[None], 2000, min_count=1)


class Crash(fe.CallbackAny2Vec):
    def on_epoch_begin(self, model):
        if len(model.history) == 2:
            raise KeyboardInterrupt


@pytest.fixture
def checkpoint(counts, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fe.GloVe(counts, 7, epochs=4, callbacks=[Crash()], checkpoint=tmp_path / "run.fe")
    return tmp_path / "run.fe"


def test_a_checkpoint_is_taken_up_where_it_ended(counts, checkpoint):
    begun = []

    class Watch(fe.CallbackAny2Vec):
        def on_epoch_begin(self, model):
            begun.append(len(model.history))

    whole = fe.GloVe(counts, 7, epochs=4)
    for expected in ([2, 3], [2, 3, 0, 1, 2, 3]):  # a finished one is started anew
        model = fe.GloVe(counts, 7, epochs=4, callbacks=[Watch()], checkpoint=checkpoint, workers=1)
        assert (begun, model.history) == (expected, whole.history)
        assert (model.wv.vectors == whole.wv.vectors).all()


def test_a_checkpoint_has_vectors_but_no_counts(counts, checkpoint, capsys):
    model = fe.load(checkpoint)
    assert (model.wv.vectors == fe.GloVe(counts, 7, epochs=2).wv.vectors).all()
    assert main(["info", str(checkpoint)]) == 0
    assert "epochs_left\t2" in capsys.readouterr().out
    with pytest.raises(ValueError, match="a checkpoint, which holds no counts"):
        model.train(2)
    model.cooccurrence = counts
    model.train(2)
    assert model.history == fe.GloVe(counts, 7, epochs=4).history


def test_another_trainings_checkpoint_is_refused_and_kept(counts, checkpoint):
    before, narrow = checkpoint.read_bytes(), fe.Cooccurrence(zipf_text(0, 2500, [500] * 400), 3)
    with pytest.raises(ValueError, match="unfinished training with x_max=10"):
        fe.GloVe(counts, 7, epochs=4, x_max=20, checkpoint=checkpoint)
    with pytest.raises(ValueError, match="unfinished training on other counts"):
        fe.GloVe(narrow, 7, epochs=4, checkpoint=checkpoint)
    assert checkpoint.read_bytes() == before
    counts.save(checkpoint)
    with pytest.raises(ValueError, match="holds a Cooccurrence"):
        fe.GloVe(counts, 7, checkpoint=checkpoint)


def test_the_command_line_takes_up_a_checkpoint(tmp_path):
    text, path, output = (str(tmp_path / name) for name in ("kids.txt", "run.fe", "model.fe"))
    Path(text).write_text("\n".join(map(" ".join, KIDS)))
    with pytest.raises(KeyboardInterrupt):
        fe.GloVe(text, min_count=1, seed=1, callbacks=[Crash()], checkpoint=path)
    marked = fe.load(path)
    marked.history[0] = 123.0
    marked.save(path)
    assert main(["train", "glove", text, "-o", output, "--min-count=1", "--checkpoint", path]) == 0
    assert fe.load(output).history == [123.0, *fe.GloVe(text, min_count=1).history[1:]]


INTERRUPT = """
import os, signal, sys, threading, time
import numpy as np, fastembed as fe

signal.signal(signal.SIGINT, signal.default_int_handler)
random, training = np.random.default_rng(0), sys.argv[1] == "training"
if training:
    model = fe.GloVe(random.integers(200, size=(1, 20_000)), 2000, epochs=1)
text = fe.Corpus(np.zeros((1, 2_000_000), int))
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
started = time.monotonic()
try:
    model.train(10_000) if training else fe.Cooccurrence(text, window=10_000)
except KeyboardInterrupt:
    assert time.monotonic() - started < 1.2
    print(not training or (model.wv.vectors == model.word_vectors + model.context_vectors).all())
"""


@pytest.mark.parametrize("job", ["training", "counting"])
def test_ctrl_c_stops_a_job(python, job):
    assert python(INTERRUPT, job) == "True"


def test_a_file_of_the_first_format_opens_and_trains():
    model = fe.load(Path(__file__).parents[1] / "fixtures" / "glove-1.fe")
    model.train(1)
    assert (len(model.history), model.wv.vectors.shape, model.window) == (3, (6, 3), 10)
    assert model.history[2] < model.history[1]


@pytest.mark.parametrize(("command", "model"), [("glove", fe.GloVe), ("ppmi", fe.PPMI)])
def test_the_command_line_trains_the_same_model(tmp_path, capsys, command, model):
    text, output = tmp_path / "kids.txt", str(tmp_path / "model.fe")
    text.write_text("\n".join(" ".join(words).title() for words in KIDS))
    options = "--vector-size 4 --window 2 --min-count 1 --max-memory 1e6 --tokenize words"
    assert main(["train", command, str(text), "-o", output, *options.split()]) == 0
    loaded = fe.load(output).wv
    assert (loaded.vectors == model(KIDS, 4, 2, 1).wv.vectors).all()
    assert loaded.tokenize == "words"
    assert main(["info", output]) == 0
    assert "window" in capsys.readouterr().out


def test_frozen_words_are_refused():
    model = fe.GloVe(["a b c"], min_count=1, epochs=1)
    model.wv.vectors_lockf = np.array([0, 1, 1], np.float32)
    with pytest.raises(ValueError, match="cannot freeze"):
        model.train(1)


def test_a_checkpoint_does_not_go_on_under_another_weighting(tmp_path):
    class Stop(fe.CallbackAny2Vec):
        def on_epoch_begin(self, model):
            if model.history:
                raise InterruptedError

    first, other = (fe.Cooccurrence(["a b c"], 2, 1, way) for way in ("harmonic", "uniform"))
    with pytest.raises(InterruptedError):
        fe.GloVe(first, checkpoint=tmp_path / "run.fe", callbacks=[Stop()])
    with pytest.raises(ValueError, match="on other counts"):
        fe.GloVe(other, checkpoint=tmp_path / "run.fe")
