import logging
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed import distributed as fd
from fastembed.cli import main
from fastembed.distributed.merging import schedule
from tests.distributed.conftest import write_text
from tests.training.hard_inputs import hard_inputs
from tests.training.test_stability import MODES

SMALL = {"vector_size": 24, "epochs": 2}


@given(st.integers(1, 40), st.booleans(), st.integers(0, 10**10))
def test_the_rounds_cover_an_epoch_and_end_with_every_row_merged(rounds, is_first, tokens):
    plan, reached = schedule(rounds, is_first, tokens), 0
    for part, parts, share in plan:
        assert Fraction(part, parts) == reached
        assert 0 < share <= 1
        reached = Fraction(part + 1, parts)
    assert (reached, plan[-1].share) == (1, 1)


def purity(model):
    """How many of a word's neighbours are of its topic."""
    words = [f"w{number}" for number in range(40, 2000, 13)]
    found = zip(words, model.wv.most_similar_batch(words, topn=5), strict=True)
    return np.mean([int(a[1:]) % 20 == int(b[1:]) % 20 for a, near in found for b, _ in near])


@pytest.mark.parametrize("mode", MODES)
def test_quality_is_one_machines(client, text, mode):
    options = MODES[mode] | {"vector_size": 24}
    model, alone = fd.word2vec(text, client, **options), fe.Word2Vec(text, workers=1, **options)
    assert purity(model) > 0.98 * purity(alone) > 0.9
    assert model.history[-1] == pytest.approx(alone.history[-1], rel=0.04)


@pytest.mark.parametrize(("name", "case"), hard_inputs(150_000).items(), ids=hard_inputs(100))
def test_hard_inputs_reach_one_machines_loss(client, tmp_path, name, case):
    path = write_text(tmp_path / "hard.txt", case[0])
    for mode in (*MODES.values(), {"hs": 1, "cbow_mean": 0}):
        options = case[1] | mode | SMALL
        alone = fe.Word2Vec(path, workers=1, **options)
        assert fd.word2vec(path, client, **options).history[-1] < 1.15 * alone.history[-1], mode


def test_the_result_is_an_ordinary_model(client, text, tmp_path):
    options = SMALL | {"min_count": 20, "max_final_vocab": 900, "sample": 0, "comment": "ours"}
    model, alone = fd.word2vec(text, client, **options), fe.Word2Vec(text, **options)
    assert type(model) is fe.Word2Vec
    assert model.wv.index_to_key == alone.wv.index_to_key
    assert model._summary() | {"history": 0, "total_train_time": 0} == (
        alone._summary() | {"history": 0, "total_train_time": 0}
    )
    model.save(tmp_path / "m.fe")
    for copy in (fe.load(tmp_path / "m.fe"), pickle.loads(pickle.dumps(model))):
        assert (copy.syn1neg == model.syn1neg).all()
        assert copy.train(text, epochs=1)[1] == 200_000


def test_every_token_is_trained_once_an_epoch(client, text):
    """Without subsampling, CBOW makes one prediction for each token."""
    model = fd.word2vec(text, client, sample=0, min_count=1, rounds=3, workers=2, **SMALL)
    assert model.get_latest_training_loss() == pytest.approx(200_000 * sum(model.history))


@pytest.mark.parametrize("seed", [1, None])
def test_the_rounds_of_an_epoch_miss_no_text(client, tmp_path, seed):
    """Each word occurs in one place. Under a tree, its vector moves if that place is trained."""
    path = tmp_path / "once.txt"
    np.savetxt(path, np.arange(150_000).reshape(-1, 50), "%d")

    class Start(fe.CallbackAny2Vec):
        def on_train_begin(self, model):
            self.vectors = model.wv.vectors.copy()

    start, options = Start(), {"vector_size": 8, "hs": 1, "negative": 0, "min_count": 1}
    model = fd.word2vec(path, client, epochs=1, seed=seed, callbacks=[start], **options)
    assert (model.wv.vectors != start.vectors).any(axis=1).mean() > 0.99


@pytest.mark.parametrize(
    "options",
    [
        {"trim_rule": lambda word, count, least: 2 if word.endswith("9") else 0, "min_count": 50},
        {"vocabulary": fe.Vocabulary(["w1999", "absent", "w0", "w1"], [1] * 4), "min_count": 50},
        {"sorted_vocab": 0},
    ],
    ids=" ".join,
)
def test_the_words_are_one_machines(client, text, options):
    options = options | {"vector_size": 4, "epochs": 1}
    ours, theirs = fd.word2vec(text, client, **options).wv, fe.Word2Vec(text, **options).wv
    assert ours.index_to_key == theirs.index_to_key
    assert (ours.expandos["count"] == theirs.expandos["count"]).all()


def test_a_seed_repeats_and_callbacks_see_each_epoch(client, text):
    seen = []

    class Watch(fe.CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.wv.vectors.copy())

    plain = fd.word2vec(text, client, **SMALL)
    fd.word2vec(text, client, **SMALL, callbacks=[Watch()])
    assert (seen[1] == plain.wv.vectors).all()
    assert (seen[0] != seen[1]).all(axis=1).mean() > 0.99
    assert (fd.word2vec(text, client, **SMALL, seed=None).wv.vectors != seen[1]).any()


def test_a_callbacks_edits_and_locks_reach_the_workers(client, text):
    class Freeze(fe.CallbackAny2Vec):
        def on_epoch_begin(self, model):
            if model.history:
                model.wv.vectors[5] = 0.25
                model.wv.vectors_lockf = (np.arange(len(model.wv)) != 5).astype(np.float32)

    assert (fd.word2vec(text, client, **SMALL, callbacks=[Freeze()]).wv.vectors[5] == 0.25).all()


def test_only_rows_that_changed_are_sent(client, text, caplog):
    caplog.set_level(logging.INFO, "fastembed.distributed")
    words = fe.Corpus(text).vocabulary().keys + [f"unused{number}" for number in range(200_000)]
    words = fe.Vocabulary(words, [1] * len(words))
    fd.word2vec(text, client, vocabulary=words, hs=1, negative=0, rounds=1, **SMALL)
    ours = [record for record in caplog.records if record.name.startswith("fastembed.distributed")]
    workers, rounds, sent = ours[-1].args
    assert (workers, rounds) == (3, 1)
    assert 2000 * 24 * 2 < sent < 2 * 2 * 2100 * (24 * 2 + 4)


def test_a_worker_with_no_text_takes_no_part(client, text, tmp_path):
    (path := tmp_path / "line.txt").write_text(text.read_text().replace("\n", " "))
    model, alone = fd.word2vec(path, client, **SMALL), fe.Word2Vec(path, workers=1, **SMALL)
    assert (model.wv.vectors == alone.wv.vectors).all()


def test_divergence_is_an_error(client, text):
    with pytest.raises(ValueError, match="training diverged in epoch 1"):
        fd.word2vec(text, client, alpha=1e30, **SMALL)


@pytest.mark.parametrize(("kind", "more"), [("word2vec", {"rounds": 2}), ("glove", {})])
def test_the_command_line_trains_the_same_model(client, text, tmp_path, capsys, kind, more):
    options, output = SMALL | {"tokenize": "words"} | more, str(tmp_path / "m.fe")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command = ["train", kind, "--scheduler", client.scheduler.address, "-o", output]
    assert main([*command, str(text), *flags]) == 0
    model = fe.load(output)
    assert (model.wv.vectors == getattr(fd, kind)(text, client, **options).wv.vectors).all()
    assert model.wv.tokenize == "words"
    for source, message in (("-", "standard input"), ("absent", "No such"), (output, "an input")):
        assert main([*command, source]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line


def test_rounds_without_a_scheduler_are_refused(text, tmp_path, capsys):
    assert main(["train", "word2vec", str(text), "-o", str(tmp_path / "m"), "--rounds=2"]) == 1
    assert "only with --scheduler" in capsys.readouterr().err
