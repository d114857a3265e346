import gzip
import http.server
import io
import json
import threading
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import smart_open

import fastembed as fe

TEXT = "the cat\n\n고양이 sat"
DOCUMENTS = [["the", "cat"], [], ["고양이", "sat"]]
COLUMN = ["the cat", None, "고양이 sat"]


def write(path, text=TEXT, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True, parents=True)
    with smart_open.open(path, "wb") as file:
        file.write(text.encode(encoding))
    return path


@pytest.mark.parametrize("name", ["a.txt", "a.gz", "a.txt.bz2", "a.XZ", "a.zst", "odd [1]*#?.txt"])
def test_files_compressed_or_not(tmp_path, name):
    path = write(tmp_path / name)
    assert list(fe.Corpus(path)) == list(fe.Corpus(str(path))) == DOCUMENTS


def test_folders_globs_and_lists_of_paths(tmp_path):
    files = [
        write(tmp_path / "1.txt", "the cat\n\n"),
        write(tmp_path / "2" / "3.txt", "\ufeff고양이 sat"),
    ]
    write(tmp_path / ".hidden", "junk")
    for source in (tmp_path, f"{tmp_path}/**/*.txt", f"{tmp_path}/*", files, iter(files)):
        assert list(fe.Corpus(source)) == DOCUMENTS


def test_a_url(tmp_path):
    write(tmp_path / "a.txt.gz")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            assert list(fe.Corpus(f"{url}/a.txt.gz?v=1")) == DOCUMENTS
            with pytest.raises(OSError, match=r"missing\.txt"):
                fe.Corpus(f"{url}/missing.txt")
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    "make",
    [
        lambda: io.StringIO("\ufeff" + TEXT.replace("\n", "\r"), newline=""),
        lambda: io.BytesIO(TEXT.encode()),
        lambda: COLUMN,
        lambda: (text for text in ["the cat", float("nan"), "고양이\nsat"]),
        lambda: np.array(COLUMN, object),
        lambda: pd.Series(COLUMN),
        lambda: pd.Series(COLUMN, dtype="string", index=[5, 3, 1]),
        lambda: pd.Series(COLUMN).str.split(),
        lambda: pa.array(COLUMN),
        lambda: pa.chunked_array([COLUMN[:1], COLUMN[1:]]),
        lambda: pa.array(DOCUMENTS),
        lambda: [("the", "cat"), None, np.array(["고양이", "sat"])],
        lambda: map(iter, DOCUMENTS),
        lambda: fe.Corpus(COLUMN),
    ],
)
def test_sources_in_memory(make):
    assert list(fe.Corpus(make())) == DOCUMENTS


@pytest.mark.parametrize("dtype", [np.int16, ">i4", np.int64])
def test_an_integer_array_has_a_document_in_each_row(dtype):
    rows = np.array([[5, 900, -1], [-1, -1, -1], [0, -7, 5]], dtype)
    assert (
        list(fe.Corpus(rows)) == list(fe.Corpus(np.asfortranarray(rows))) == [[5, 900], [], [0, 5]]
    )
    assert fe.Corpus(np.array([[2**64 - 1]], np.uint64))[0] == [2**64 - 1]


def test_a_function_tokenizes_lines_and_texts(tmp_path):
    split = partial(str.split, sep=",")
    for source in (write(tmp_path / "a", "a b,c\r\nd"), ["a b,c", "d"]):
        assert list(fe.Corpus(source, tokenize=split)) == [["a b", "c"], ["d"]]


def test_json_lines(tmp_path):
    records = [{"id": 1}, {"text": "the\ncat"}, {"text": None}, {"text": "고양이\u2028sat"}]
    text = "\r\n".join(json.dumps(record, ensure_ascii=False) for record in records) + "\r\n\r\n"
    path = write(tmp_path / "a.jsonl.gz", text, "utf-8-sig")
    assert list(fe.Corpus(path, field="text")) == [[], *DOCUMENTS]
    with pytest.raises(ValueError, match=r"no record in .*a.jsonl.gz has the field 'body'.*'text'"):
        fe.Corpus(path, field="body")


@pytest.mark.parametrize(
    ("line", "cause"),
    [("{oops", "not JSON"), ("[1]", "a list"), ('{"text": 5}', "'text' is .* int")],
)
def test_a_bad_record_is_refused_with_its_line(tmp_path, line, cause):
    with pytest.raises(ValueError, match=f"a.jsonl, line 2: {cause}"):
        fe.Corpus(write(tmp_path / "a.jsonl", '{"text": "a"}\n' + line), field="text")


@pytest.mark.parametrize("encoding", ["utf-16", "cp949"])
def test_other_encodings_are_named_and_never_guessed(tmp_path, encoding):
    path = write(tmp_path / "a.txt", encoding=encoding)
    assert list(fe.Corpus(path, encoding=encoding)) == DOCUMENTS
    with pytest.raises(ValueError, match=r"a.txt, byte \d+: not valid utf-8.*encoding=.*errors="):
        fe.Corpus(path)


@pytest.mark.parametrize("tail", [b"\xff z", b"\xed\x95"])
def test_bad_bytes_are_located_or_replaced(tmp_path, tail):
    (tmp_path / "a.txt").write_bytes("한 ".encode() * 200_000 + tail)
    with pytest.raises(ValueError, match="byte 800000:"):
        fe.Corpus(tmp_path / "a.txt")
    assert fe.Corpus(tmp_path / "a.txt", errors="replace")[0][200_000] == "\ufffd"


@pytest.mark.parametrize(
    "content", [gzip.compress(b"a b " * 999)[:-9], b"not compressed"], ids=["cut", "plain"]
)
@pytest.mark.parametrize("name", ["a.gz", "a.xz", "a.zst"])
def test_a_damaged_compressed_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(OSError, match=f"{name} cannot be read"):
        fe.Corpus(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        *((f"a.{suffix}", "text column") for suffix in ("csv", "TSV.gz", "parquet", "xlsx")),
        ("a.json", "field="),
        ("a.jsonl.gz", "field="),
        ("a.tar.gz", "unpack"),
    ],
)
def test_files_that_are_not_plain_text_are_refused_with_the_remedy(tmp_path, name, remedy):
    for source in (write(tmp_path / name), tmp_path):
        with pytest.raises(ValueError, match=remedy):
            fe.Corpus(source)


def test_file_names_given_as_texts_are_refused(tmp_path):
    names = [str(write(tmp_path / name)) for name in "ab"]
    for source in (names, iter(names)):
        with pytest.raises(ValueError, match=r"pathlib\.Path"):
            fe.Corpus(source)
    assert len(fe.Corpus([*names, "a text"])) == 3


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (pd.DataFrame({"text": COLUMN}), {}, TypeError, "text column"),
        (pa.table({"text": COLUMN}), {}, TypeError, "text column"),
        ({"id": "a text"}, {}, TypeError, "values"),
        (5, {}, TypeError, "not int"),
        ([{"text": "a"}], {}, TypeError, "document 0 is of type dict"),
        ([b"a b"], {}, TypeError, "decode"),
        ([1, 2], {}, TypeError, "document 0 is of type int"),
        (["a", ["b"]], {}, TypeError, "document 1 is of type list"),
        ([["a"], "b c"], {}, TypeError, "document 1 is of type str"),
        ([["a"], ["b", None]], {}, TypeError, "document 1: a token must be a str or an int"),
        (np.ones((2, 2)), {}, TypeError, "not float"),
        ("the cat sat", {}, FileNotFoundError, "the cat sat"),
        ([["a"]], {"tokenize": "words"}, ValueError, "tokens already"),
        (["a"], {"tokenize": "bpe"}, ValueError, "'whitespace', 'words' or a function"),
        (["a"], {"tokenize": str.lower}, TypeError, "list of tokens"),
        (["a"], {"field": "text"}, ValueError, "only to files"),
        ("a.txt", {"encoding": "klingon"}, ValueError, "klingon"),
        (io.StringIO("a"), {"encoding": "cp949"}, ValueError, "decoded already"),
    ],
)
def test_what_would_mislead_is_refused(source, options, error, message):
    with pytest.raises(error, match=message):
        fe.Corpus(source, **options)


def test_a_column_named_read_is_not_a_stream():
    with pytest.raises(TypeError, match="a whole DataFrame"):
        fe.Corpus(pd.DataFrame({"read": COLUMN}))
    assert list(fe.Corpus(pd.Series(COLUMN, ["a", "read", "b"]))) == DOCUMENTS


def test_a_saved_corpus_is_not_read_as_text(tmp_path):
    fe.Corpus(COLUMN).save(tmp_path / "c.fe")
    with pytest.raises(ValueError, match=r"fastembed\.load"):
        fe.Corpus(tmp_path / "c.fe")
