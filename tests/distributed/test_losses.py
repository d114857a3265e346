"""Workers and clients that are killed. Every process here is one that the tests started."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

import fastembed as fe
from fastembed import distributed as fd
from fastembed.distributed import team
from tests.distributed.conftest import LOOPBACK, wait_until_idle
from tests.distributed.test_counting import assert_same

OPTIONS = {"vector_size": 16, "epochs": 4}


@pytest.fixture(autouse=True)
def patience(monkeypatch, caplog):
    """With as many workers as before, the result is the very same."""
    monkeypatch.setattr(team, "WAIT_FOR_RESTART", 60)
    caplog.set_level(logging.WARNING)


def die_in(client, function, calls):
    """One worker kills itself at the so-manyth call of a method of `Member`."""

    def arm():
        from fastembed.distributed.member import Member

        original, left = getattr(Member, function), iter(range(calls - 1, -1, -1))

        def fatal(*arguments):
            if not next(left):
                os.kill(os.getpid(), signal.SIGKILL)
            return original(*arguments)

        setattr(Member, function, fatal)

    client.run(arm, workers=[min(client.nthreads())])


def test_a_worker_killed_while_counts_are_added_up_costs_no_count(client, text, caplog):
    die_in(client, "swap", 6)
    assert_same(fd.cooccurrence(text, client, max_memory=5e6), fe.Cooccurrence(text))
    assert "going on with the workers that there are" in caplog.text


@pytest.mark.parametrize(("job", "call"), [(fd.word2vec, ("swap", 45)), (fd.glove, ("pass_on", 6))])
def test_a_worker_killed_in_mid_training_changes_nothing(client, text, caplog, job, call):
    whole = job(text, client, **OPTIONS)
    die_in(client, *call)
    model = job(text, client, **OPTIONS)
    assert "going on with the workers that there are" in caplog.text
    assert model.history == whole.history
    assert (model.wv.vectors == whole.wv.vectors).all()


@pytest.fixture
def threads():
    """Workers in this process, which are quick to start, and stay away once they are closed."""
    with (
        LocalCluster(n_workers=3, processes=False, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


class Closing(fe.CallbackAny2Vec):
    def __init__(self, client, meanwhile=lambda: None):
        self.client, self.meanwhile = client, meanwhile

    def on_epoch_end(self, model):
        if len(model.history) == 2:
            self.meanwhile()
            self.client.sync(next(iter(self.client.cluster.workers.values())).close)


@pytest.mark.parametrize("job", [fd.word2vec, fd.glove])
def test_the_others_take_over_from_a_worker_that_stays_away(threads, text, monkeypatch, job):
    monkeypatch.setattr(team, "WAIT_FOR_RESTART", 0)
    whole = job(text, threads, **OPTIONS)
    model = job(text, threads, **OPTIONS, callbacks=[Closing(threads)])
    assert len(threads.nthreads()) == 2
    assert model.history[:2] == whole.history[:2]
    assert model.history[-1] == pytest.approx(whole.history[-1], rel=0.03)


def test_a_corpus_that_changed_before_it_was_read_again_is_refused(
    threads, text, tmp_path, monkeypatch
):
    monkeypatch.setattr(team, "WAIT_FOR_RESTART", 0)
    (path := tmp_path / "a.txt").write_text(text.read_text())
    closing = Closing(threads, lambda: path.write_text("w1 w2\n" * 100))
    with pytest.raises(ValueError, match="the corpus has changed"):
        fd.word2vec(path, threads, **OPTIONS, callbacks=[closing])


def test_a_job_that_kills_every_worker_is_given_up(client, text, monkeypatch):
    monkeypatch.setattr(team, "MOST_LOSSES", 1)
    monkeypatch.setattr(team, "WAIT_FOR_RESTART", 0)
    first = text.read_text().partition("\n")[0]

    def tokenize(line):
        return os.kill(os.getpid(), signal.SIGKILL) if line == first else []

    with pytest.raises(ConnectionError, match=r"worker tcp.* more tries failed too"):
        fd.cooccurrence(text, client, tokenize=tokenize)


CLIENT = """
import os, signal, sys
from distributed import Client
import fastembed as fe

class Kill(fe.CallbackAny2Vec):
    def on_epoch_begin(self, model):
        if len(model.history) == 2:
            os.kill(os.getpid(), signal.SIGKILL)

job, text, address, path = sys.argv[1:]
options = {"vector_size": 16, "epochs": 4, "checkpoint": path, "callbacks": [Kill()]}
getattr(fe.distributed, job)(text, Client(address), **options)
"""


@pytest.mark.parametrize("job", ["word2vec", "glove"])
def test_a_killed_client_frees_the_workers_and_resumes(client, text, tmp_path, caplog, job):
    path, train = tmp_path / "run.fe", getattr(fd, job)
    command = [sys.executable, "-c", CLIENT, job, text, client.scheduler.address, path]
    assert subprocess.run(command, timeout=60).returncode == -signal.SIGKILL
    wait_until_idle(client)
    whole = train(text, client, **OPTIONS)
    caplog.set_level(logging.INFO, "fastembed.distributed")
    model = train(text, client, **OPTIONS, checkpoint=path)
    assert caplog.text.count("bytes sent") == 2
    assert model.history == whole.history
    assert (model.wv.vectors == whole.wv.vectors).all()


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (fd.word2vec, {"sg": 1, "window": 50, "negative": 900, "rounds": 1, "vector_size": 999}),
        (fd.glove, {"epochs": 10**6}),
    ],
)
def test_ctrl_c_stops_the_client_and_the_workers(client, text, job, options):
    pressed = []

    def press():
        pressed.append(time.monotonic())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    class Begin(fe.CallbackAny2Vec):
        def on_train_begin(self, model):
            threading.Timer(0.7, press).start()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        job(text, client, **options, callbacks=[Begin()])
    signal.signal(signal.SIGINT, before)
    assert time.monotonic() - pressed[0] < 1
    wait_until_idle(client, seconds=2)


def test_a_missing_dask_is_an_error_that_names_the_extra(python):
    script = """
import sys, fastembed as fe
sys.modules["distributed"] = None
try:
    fe.distributed.word2vec
except ImportError as error:
    print(error)
"""
    assert 'pip install ".[dask]"' in python(script)
