import gzip
import io
import sys

import numpy as np
import pytest
from gensim import utils
from gensim.models import word2vec as peer
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.text import decoding
from fastembed.text.sentences import Sentences

PARTS = ["a", "bc", "서울", "😀", " ", " ", "\n", "\r\n", "\t", "\u3000", "\x85", "\x1c"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=60).map("".join)


@given(TEXTS, st.integers(1, 5), st.none() | st.integers(0, 4), st.integers(1, 40))
def test_lines_are_cut_as_gensim_cuts_them(tmp_path, monkeypatch, text, longest, limit, read):
    monkeypatch.setattr(decoding, "READ_SIZE", read)
    path = tmp_path / "text"
    path.write_bytes(text.encode())
    lines = fe.LineSentence(path, longest, limit)
    expected = list(peer.LineSentence(str(path), longest, limit))
    assert list(lines) == list(fe.Corpus(lines)) == expected

    words, stream = text.split(), fe.Text8Corpus(path, longest)
    expected = [words[i : i + longest] for i in range(0, len(words), longest)]
    assert list(stream) == list(fe.Corpus(stream)) == expected


@pytest.mark.parametrize(
    ("name", "sample", "options"),
    [
        ("LineSentence", "head500.noblanks.cor.bz2", {"limit": 20}),
        ("LineSentence", "crime-and-punishment.txt", {}),
        ("PathLineSentences", "PathLineSentences", {"limit": 3}),
        ("PathLineSentences", "lee.cor", {"limit": 30, "max_sentence_length": 7}),
        ("Text8Corpus", "testcorpus.txt", {}),
    ],
)
def test_gensims_samples_read_alike(name, sample, options):
    expected = list(getattr(peer, name)(datapath(sample), **options))
    ours = getattr(fe, name)(datapath(sample), **({"errors": "replace"} | options))
    assert list(ours) == list(fe.Corpus(ours)) == expected != []


@pytest.mark.parametrize("stream", [io.StringIO("a b\nc"), io.BytesIO(b"\xef\xbb\xbfa b\nc")])
def test_an_open_file_is_rewound_for_each_pass(stream):
    lines = fe.LineSentence(stream)
    assert list(lines) == list(lines) == [["a", "b"], ["c"]]


def test_a_trainer_reads_the_file_once_and_makes_no_lists(tmp_path, monkeypatch):
    text = [[f"w{i * j % 17}" for j in range(9)] for i in range(200)]
    path = tmp_path / "text.gz"
    path.write_bytes(gzip.compress("\n\n".join(map(" ".join, text)).encode()))
    reads, pieces = [], Sentences._pieces
    monkeypatch.setattr(Sentences, "__iter__", lambda self: pytest.fail("iterated"))
    monkeypatch.setattr(Sentences, "_pieces", lambda self: reads.append(1) or pieces(self))
    model, lines = fe.Word2Vec(workers=1), fe.LineSentence(path)
    model.build_vocab(lines)
    model.train(lines, total_examples=model.corpus_count, epochs=model.epochs)
    assert (len(reads), model.corpus_count) == (1, 200)
    assert np.array_equal(model.wv.vectors, fe.Word2Vec(text, workers=1).wv.vectors)


def test_a_file_or_limit_that_changed_after_build_vocab_is_read_again(tmp_path):
    path = tmp_path / "text"
    path.write_text("a b\n" * 9)
    model, lines = fe.Word2Vec(epochs=1), fe.LineSentence(path)
    model.build_vocab(lines)
    path.write_text("a b\n" * 20)
    assert model.train(lines)[1] == 40
    model.build_vocab(lines)
    lines.limit = 3
    assert model.train(lines)[1] == 6
    lines = fe.LineSentence(io.StringIO("a b\n" * 9))
    model.build_vocab(lines)
    lines.source.write("a b\n")
    assert model.train(lines)[1] == 20


def test_a_subclass_that_changes_the_sentences_is_obeyed(tmp_path):
    class Upper(fe.LineSentence):
        def __iter__(self):
            return ([word.upper() for word in words] for words in super().__iter__())

    (tmp_path / "text").write_text("a b\n")
    assert fe.Word2Vec(Upper(tmp_path / "text"), min_count=1).wv.index_to_key == ["A", "B"]


def test_bad_input_is_refused_by_name(tmp_path):
    path = tmp_path / "latin.txt"
    path.write_bytes(b"caf\xe9 noir\n")
    with pytest.raises(ValueError, match=r"latin\.txt, byte 3.*encoding="):
        fe.Corpus(fe.LineSentence(path))
    assert list(fe.LineSentence(path, encoding="latin-1")) == [["café", "noir"]]
    with pytest.raises(ValueError, match="tokens already"):
        fe.Corpus(fe.LineSentence(path, errors="replace"), tokenize="words")
    with pytest.raises(ValueError, match="max_sentence_length"):
        fe.Text8Corpus(path, 0)
    with pytest.raises(TypeError, match="not list"):
        fe.LineSentence([["a"]])
    with pytest.raises(FileNotFoundError):
        fe.PathLineSentences(tmp_path / "missing")
    with pytest.raises(TypeError, match="one text"):
        fe.simple_preprocess(["a"])


@given(st.text() | st.text("aÉé_İß 1²-\u0301\0한") | st.binary(), st.booleans(), st.integers(0, 3))
def test_simple_preprocess_is_gensims(text, deacc, shortest):
    arguments = text, deacc, shortest, 4
    assert fe.simple_preprocess(*arguments) == utils.simple_preprocess(*arguments)


def test_simple_preprocess_treats_every_character_as_gensim_does():
    text = "a".join(map(chr, range(sys.maxunicode // 8)))
    for deacc in (False, True):
        arguments = text, deacc, 1, 10**6
        assert fe.simple_preprocess(*arguments) == utils.simple_preprocess(*arguments)
