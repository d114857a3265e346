"""What every model promises. tests/subjects.py has the table of them."""

import copy
import os
import pickle
import signal
import threading
import time
from functools import cache

import numpy as np
import pytest

import fastembed as fe
from fastembed.storage.saved import Saved
from tests.conftest import ROOT
from tests.subjects import SUBJECTS, TEXT, fixture_of, is_clear, is_finite, leaves, text_of

every_kind = pytest.mark.parametrize("kind", SUBJECTS)


def make(kind, source=TEXT.raw, workers=1, **options):
    return SUBJECTS[kind].make(source, workers, **options)


def answers(model, text=TEXT):
    """To every query, and to each again after every update."""
    _, queries, updates, _ = SUBJECTS[model.kind]
    found = [copy.deepcopy(query(model, text)) for query in queries]
    for update in updates:
        update(model, text)
    found += [query(model, text) for query in queries if updates]
    assert is_finite(found)
    return list(leaves(found))


@cache
def expected(kind):
    return answers(make(kind))


def test_the_table_has_every_class_that_can_be_saved():
    named = (getattr(fe, name) for name in fe.__all__)
    kinds = {cls.kind for cls in named if isinstance(cls, type) and issubclass(cls, Saved)}
    assert kinds == SUBJECTS.keys()


@every_kind
@pytest.mark.parametrize("mmap", [None, "r", "c"])
def test_a_loaded_model_answers_and_learns_as_the_saved_one(kind, mmap, tmp_path):
    path = tmp_path / "model.fe"
    make(kind).save(path)
    saved = path.read_bytes()
    model = fe.load(path, mmap)
    assert type(model) is type(getattr(fe, kind).load(path)) is getattr(fe, kind)
    model.save(tmp_path / "again.fe")
    np.testing.assert_equal(answers(model), expected(kind))
    np.testing.assert_equal(answers(fe.load(tmp_path / "again.fe")), expected(kind))
    assert path.read_bytes() == saved


def pickled_from_a_mapped_file(model, folder):
    model.save(folder / "model.fe")
    return pickle.loads(pickle.dumps(fe.load(folder / "model.fe", "r"), 5))


COPIES = {
    "pickle": lambda model, _: pickle.loads(pickle.dumps(model)),
    "deepcopy": lambda model, _: copy.deepcopy(model),
    "mapped": pickled_from_a_mapped_file,
}


@every_kind
@pytest.mark.parametrize("how", COPIES)
def test_a_copy_answers_alike_and_learns_apart(kind, how, tmp_path):
    model = make(kind)
    for query in SUBJECTS[kind].queries:  # whatever they cache must not stand in the way
        query(model, TEXT)
    np.testing.assert_equal(answers(COPIES[how](model, tmp_path)), expected(kind))
    np.testing.assert_equal(answers(model), expected(kind))


@every_kind
@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_file_of_the_first_format_opens(kind, mmap, tmp_path):
    model = fe.load(fixture_of(kind), mmap)
    assert type(model) is getattr(fe, kind)
    model.save(tmp_path / "again.fe")
    assert fe.load(tmp_path / "again.fe")._summary() == model._summary() != {}


def test_one_worker_and_one_seed_repeat_in_another_process(python, tmp_path):
    script = """
import sys
sys.path.append(sys.argv[1])
from tests.subjects import SUBJECTS, TEXT
for kind, subject in SUBJECTS.items():
    subject.make(TEXT.raw, 1).save(f"{sys.argv[2]}/{kind}")
"""
    python(script, ROOT, tmp_path, PYTHONHASHSEED="7")
    for kind in SUBJECTS:
        np.testing.assert_equal(answers(fe.load(tmp_path / kind)), expected(kind), kind)


@cache
def long_text(tokens):
    ids = np.random.default_rng(0).zipf(1.1, (tokens // 5000, 5000)) % 5000
    words = np.array([f"w{i}" for i in range(5000)], object)
    return fe.Corpus(map(" ".join, words[ids]), tokenize="words")


def clocks():
    return np.array([time.monotonic(), time.process_time()])


def seconds_to_stop(job):
    """On the wall; or of CPU time if that is less, as when other processes hold the cores."""
    sent = []

    def interrupt():
        sent.append(clocks())
        os.kill(os.getpid(), signal.SIGINT)

    timer = threading.Timer(0.2, interrupt)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            while True:  # on a quick machine, once may not last until the signal
                job()
        return min(clocks() - sent[0])
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)


@pytest.mark.native
@every_kind
def test_ctrl_c_stops_a_job_within_a_second(kind):
    text, options = long_text(2_000_000), SUBJECTS[kind].slow
    source = text if options is not None else [" ".join(text[0])] * 40_000
    assert seconds_to_stop(lambda: make(kind, source, 2, **options or {})) < 1


@every_kind
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_works_with_its_own_model_and_its_parents(kind):
    model, text = make(kind), long_text(50_000)
    source = [" ".join(text[0])] * 400 if kind == "Corpus" else text
    make(kind, source, 2)
    expected(kind)
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            make(kind, source, 2)
            np.testing.assert_equal(answers(model), expected(kind))
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def outcome(call, *arguments):
    """A finite result, or None after a clear error."""
    try:
        result = call(*arguments)
    except Exception as error:
        if not is_clear(error):
            raise
        return None
    assert is_finite(result)
    return result


SMALL = {
    "no documents": [],
    "empty documents": ["", " ", None],
    "one word": ["new"],
    "one word again and again": ["new new new"] * 3,
    "two words": ["new york"],
    "no two words together": ["new", "york"],
    "two documents": [["new", "york"], [], ["york", "new", "new"]],
}


@every_kind
@pytest.mark.parametrize("name", SMALL)
def test_empty_and_tiny_text_gives_a_sound_model_or_a_clear_error(kind, name, tmp_path):
    model = outcome(make, kind, SMALL[name], 2)
    if name == "two documents":
        assert model is not None
    if model is not None:
        model.save(tmp_path / "model.fe")
        for call in (*SUBJECTS[kind].queries, *SUBJECTS[kind].updates):
            outcome(call, fe.load(tmp_path / "model.fe"), TEXT)


@every_kind
@pytest.mark.parametrize("text", [text_of(["un", "known"]), TEXT._replace(tokens=[[]] * 6)])
def test_questions_without_a_known_word_get_a_sound_answer_or_a_clear_error(kind, text):
    model = make(kind)
    for query in SUBJECTS[kind].queries:
        outcome(query, model, text)
    np.testing.assert_equal(answers(model), expected(kind))


WRONG = {
    "a number": 7,
    "bytes": b"new york",
    "a dict": {"text": "new york"},
    "records": [{"text": "new york"}] * 9,
    "numbers for texts": ["new york", 0.5, 7],
    "nested too deep": [[["new", "york"]]] * 9,
    "floats for tokens": [["new", 0.5]] * 9,
}


@every_kind
@pytest.mark.parametrize("name", WRONG)
def test_wrong_input_is_refused_clearly(kind, name):
    with pytest.raises((TypeError, ValueError)) as raised:
        make(kind, WRONG[name])
    assert is_clear(raised.value)


@every_kind
@pytest.mark.parametrize("workers", [0, -2, 1.5, "2"])
def test_a_wrong_setting_is_refused_before_any_text_is_read(kind, workers):
    source = iter(TEXT.raw)
    with pytest.raises((TypeError, ValueError), match=r"workers|n_jobs"):
        make(kind, source, workers)
    assert list(source) == TEXT.raw
