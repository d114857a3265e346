import subprocess
import sys

import numpy as np
import pytest

import fastembed as fe
from fastembed.cli import main
from fastembed.models.callbacks import Checkpoint

TEXT = (np.random.default_rng(0).zipf(1.3, (400, 12)) % 60).astype(str).tolist()
SETTINGS = {"vector_size": 20, "workers": 1, "hs": 1}


class Crash(fe.CallbackAny2Vec):
    def __init__(self, after):
        self.after = after

    def on_epoch_begin(self, model):
        if len(model.history) == self.after:
            raise ZeroDivisionError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.fe"


@pytest.fixture
def unfinished(path):
    with pytest.raises(ZeroDivisionError):
        fe.Word2Vec(TEXT, checkpoint=path, callbacks=[Crash(2)], **SETTINGS)
    return path


def assert_same(model, other):
    assert (model.history, model.epochs_left) == (other.history, 0)
    assert model.get_latest_training_loss() == other.get_latest_training_loss()
    assert np.array_equal(model.wv.vectors, other.wv.vectors)
    assert np.array_equal(model.syn1, other.syn1)


def test_a_killed_command_goes_on_to_the_same_vectors(path, tmp_path):
    text, output = tmp_path / "text.txt", tmp_path / "model.fe"
    text.write_text("\n".join(map(" ".join, TEXT)))
    script = """
import os, sys, fastembed as fe
class Kill:
    def on_epoch_begin(self, model):
        if len(model.history) == 3: os._exit(9)
fe.Word2Vec(sys.argv[1], workers=1, hs=1, checkpoint=sys.argv[2], callbacks=[Kill()])
"""
    assert subprocess.run([sys.executable, "-c", script, text, path]).returncode == 9
    killed = fe.load(path)
    assert killed.epochs_left == 2
    killed.comment = "from the checkpoint"
    killed.save(path)
    options = ["--workers", "1", "--hs", "1", "--checkpoint", str(path), "-o", str(output)]
    assert main(["train", "word2vec", str(text), *options]) == 0
    assert fe.load(output).comment == "from the checkpoint"
    assert_same(fe.load(output), fe.Word2Vec(text, workers=1, hs=1))


@pytest.mark.parametrize("after", [1, 3])
def test_a_later_train_resumes_on_its_own_schedule(path, after):
    whole, broken = (fe.Word2Vec(TEXT, epochs=2, **SETTINGS) for _ in range(2))
    schedule = {"epochs": 4, "start_alpha": 0.01, "end_alpha": 0.002}
    whole.train(TEXT[:300], **schedule)
    with pytest.raises(ZeroDivisionError):
        broken.train(TEXT[:300], callbacks=[Checkpoint(path), Crash(2 + after)], **schedule)
    resumed = fe.load(path)
    assert resumed.resume(TEXT[:300])[1] == (4 - after) * 3600
    assert_same(resumed, whole)
    assert resumed.resume(TEXT[:300]) == (0, 0)


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (TEXT, {"window": 2}, "window"),
        (TEXT[1:], {}, "another corpus"),
        (TEXT, {"trim_rule": lambda word, *_: int(word == "2")}, "other words"),
    ],
)
def test_another_runs_checkpoint_is_neither_used_nor_lost(unfinished, text, changes, message):
    before = unfinished.read_bytes()
    with pytest.raises(ValueError, match=message):
        fe.Word2Vec(text, checkpoint=unfinished, **SETTINGS | changes)
    assert unfinished.read_bytes() == before


def test_a_finished_checkpoint_is_replaced_and_any_other_file_is_not(path):
    for size in (4, 6):
        fe.Word2Vec(TEXT, vector_size=size, checkpoint=path)
    assert fe.load(path).vector_size == 6
    path.write_text("notes")
    with pytest.raises(ValueError, match="not a fastembed model"):
        fe.Word2Vec(TEXT, checkpoint=path)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        fe.Word2Vec("unread.txt", checkpoint=path.parent / "nowhere" / "run.fe")
    with pytest.raises(ValueError, match="Checkpoint"):
        fe.Word2Vec(checkpoint=path)


def test_resume_takes_other_text_only_from_a_source_that_changes_by_itself(unfinished):
    class Walks:
        def __init__(self, step):
            self.start, self.step = 1, step

        def __iter__(self):
            self.start += self.step
            return iter(TEXT[self.start :])

    model = fe.load(unfinished)
    with pytest.raises(ValueError, match="another corpus"):
        model.resume(Walks(step=0))
    model.workers = 2
    model.resume(Walks(step=1))
    assert len(model.history) == 5


def test_there_is_nothing_to_resume_after_a_new_vocabulary(unfinished):
    model = fe.load(unfinished)
    model.build_vocab(TEXT)
    with pytest.raises(RuntimeError, match="train"):
        model.resume(TEXT)


@pytest.mark.parametrize("event", ["on_epoch_begin", "on_epoch_end"])
def test_a_callback_stops_training_early(path, event):
    ended = []

    class Stop:
        def on_train_end(self, model):
            ended.append(len(model.history))

    setattr(Stop, event, lambda _, model: len(model.history) == 2 and model.stop_training())
    model = fe.Word2Vec(TEXT, callbacks=[Checkpoint(path), Stop()], **SETTINGS)
    assert (ended, model.epochs_left, fe.load(path).epochs_left) == ([2], 0, 0)
    model.train(TEXT, epochs=3)
    assert len(model.history) == 5


def test_glove_stops_and_goes_on_from_its_checkpoint(path):
    class Stop:
        def on_epoch_end(self, model):
            if len(model.history) == 2:
                model.stop_training()

    fe.GloVe(TEXT, 8, epochs=5, callbacks=[Stop(), Checkpoint(path)], workers=1)
    model = fe.load(path)
    assert len(model.history) == 2
    model.train(3)
    assert np.array_equal(model.wv.vectors, fe.GloVe(TEXT, 8, epochs=5, workers=1).wv.vectors)
