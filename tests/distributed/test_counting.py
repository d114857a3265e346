import gzip
import http.server
import json
import threading
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastembed as fe
from fastembed import distributed as fd
from tests.distributed.conftest import write_text


def assert_same(found, expected):
    assert found.vocabulary.keys == expected.vocabulary.keys
    assert found.vocabulary.counts.tolist() == expected.vocabulary.counts.tolist()
    for name in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(found.matrix, name), getattr(expected.matrix, name))
    assert type(found) is fe.Cooccurrence
    assert (found.window, found.min_count) == (expected.window, expected.min_count)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"window": 37, "min_count": 40},
        {"symmetric": False, "weighting": "uniform", "workers": 2},
        {"max_memory": 2e6, "window": 4},
        {"vocabulary": fe.Vocabulary(["w700", "absent", "w1", "w1999"], [1, 1, 1, 1])},
    ],
    ids=lambda options: " ".join(options) or "defaults",
)
def test_counts_are_exactly_one_machines(client, text, options):
    assert_same(fd.cooccurrence(text, client, **options), fe.Cooccurrence(text, **options))


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(0, 30), max_size=8), max_size=12), st.integers(1, 2))
def test_tiny_texts_with_many_ties_count_alike(client, tmp_path, lines, least):
    path = write_text(tmp_path / "a.txt", [*lines, [1, 2], [2, 1]])
    found = fd.cooccurrence(path, client, min_count=least)
    assert_same(found, fe.Cooccurrence(path, min_count=least))


def test_a_folder_of_plain_and_compressed_files(client, text, tmp_path, monkeypatch):
    lines = text.read_bytes().splitlines(keepends=True)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"".join(lines[:500])))
    (tmp_path / "b.txt").write_bytes(b"\xef\xbb\xbf" + b"".join(lines[500:3500]).rstrip())
    (tmp_path / "c.txt").touch()
    (tmp_path / "d.txt").write_bytes(b"".join(lines[3500:]).replace(b"\n", b"\r\n"))
    monkeypatch.chdir(tmp_path)  # the workers stay where they are
    assert_same(fd.cooccurrence(".", client), fe.Cooccurrence(text))


@pytest.mark.parametrize("tokenize", ["words", lambda text: text.split("-")])
def test_json_lines_whose_last_shard_lacks_the_field(client, tmp_path, tokenize):
    records = [{"text": f"Über-{n % 7}-B{n % 3}"} for n in range(50)] + [{"other": "x" * 9}] * 60
    (path := tmp_path / "a.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    found = fd.cooccurrence(path, client, field="text", tokenize=tokenize)
    assert_same(found, fe.Cooccurrence(fe.Corpus(path, field="text", tokenize=tokenize)))
    assert found.tokenize is tokenize
    with pytest.raises(ValueError, match=r"no record in .* has the field 'txet'"):
        fd.cooccurrence(path, client, field="txet")


def test_each_url_is_read_once_however_many_epochs_there_are(client, text, tmp_path):
    lines, asked = text.read_bytes().splitlines(keepends=True), []
    for number in range(4):
        (tmp_path / f"{number}.txt").write_bytes(b"".join(lines[1000 * number :][:1000]))

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            asked.append(self.path)

    handler = partial(Handler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            urls = [f"http://127.0.0.1:{server.server_port}/{number}.txt" for number in range(4)]
            model = fd.glove(urls, client, vector_size=4, epochs=2)
        finally:
            server.shutdown()
    assert sorted(asked) == [f"/{number}.txt" for number in range(4)]
    assert_same(model.cooccurrence, fe.Cooccurrence(text))


def test_text_that_cannot_be_shared_out_is_counted_with_a_warning(client, tmp_path, caplog):
    caplog.set_level("WARNING")
    path = write_text(tmp_path / "a.txt", [[1, 2, 3] * 50])
    assert_same(fd.cooccurrence(path, client), fe.Cooccurrence(path))
    assert "one of 3 workers has 100% of the text" in caplog.text


@pytest.mark.parametrize("job", [fd.cooccurrence, fd.glove, fd.word2vec])
@pytest.mark.parametrize(
    ("name", "content", "error", "message"),
    [
        ("a.txt", None, FileNotFoundError, r"No such file.*a\.txt"),
        ("a.txt", b"", ValueError, "the corpus is empty"),
        ("a.txt", b"a b\nc a\n", ValueError, "the commonest occurs 2 times"),
        ("a.txt", b"a\nb\n" * 9, ValueError, "no document has two words"),
        ("a.txt", b"a b\n" * 29 + b"c \xff\n", ValueError, r"from byte 80, byte 38: not valid utf"),
        ("a.txt.gz", b"a b\n" * 9, OSError, r"a\.txt\.gz cannot be read"),
        ("a.csv", b"a,b\n" * 9, ValueError, r"a\.csv is a table"),
    ],
    ids=["missing", "empty", "rare", "no pair", "undecodable", "damaged", "table"],
)
def test_bad_input_on_a_worker_is_the_clients_error(
    client, tmp_path, job, name, content, error, message
):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(error, match=message):
        job(tmp_path / name, client)


def test_a_tokenizers_own_error_reaches_the_client(client, text):
    def tokenize(line):
        raise KeyError(threading.Lock())  # which cannot be pickled

    with pytest.raises(RuntimeError, match="KeyError"):
        fd.cooccurrence(text, client, tokenize=tokenize)


@pytest.mark.parametrize("job", [fd.cooccurrence, fd.glove, fd.word2vec])
def test_wrong_arguments_are_refused_before_anything_is_read(client, job):
    for paths, options, error, message in (
        ("absent", {"window": 0}, ValueError, "window must be at least 1"),
        ("absent", {"min_count": "5"}, TypeError, "min_count must be a whole number"),
        ("absent", {"windw": 2}, TypeError, "windw"),
        ("absent", {"encoding": "utf-9"}, ValueError, "utf-9"),
        ([["a", "b"]], {}, TypeError, "workers read the text themselves"),
        (fe.Corpus(["a b"]), {}, TypeError, "workers read the text themselves"),
        ([], {}, ValueError, "list of paths is empty"),
    ):
        with pytest.raises(error, match=message):
            job(paths, client, **options)
    with pytest.raises(TypeError, match=r"must be a blocking distributed\.Client"):
        job("absent", client.scheduler.address)
