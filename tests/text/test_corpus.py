import collections
import sys
import unicodedata
from itertools import chain, groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.storage import spool
from fastembed.text import decoding, documents, reading

TRICKY = "aB1 \t\x0b\x1c\x85\xa0\u2003\u3000\u2028_.'<\u0338\u0301ΣЯΩİÉß한\u1112\u1161ि\0😀"
lines = st.text(TRICKY, max_size=30) | st.text(
    st.characters(exclude_characters="\r\n\ufeff", codec="utf-8")
)
tokens = st.text(st.characters(), max_size=14) | st.text("a\0 ", max_size=2) | st.integers()


def words(text):
    def in_word(character):
        return unicodedata.category(character)[0] in "LNM"

    runs = groupby(unicodedata.normalize("NFC", text).lower(), in_word)
    return ["".join(run) for is_word, run in runs if is_word]


SPLITTERS = {"whitespace": str.split, "words": words}


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(decoding, "READ_SIZE", 7)
    monkeypatch.setattr(documents, "PIECE", 5)
    monkeypatch.setattr(reading, "SLICE", 3)


@pytest.mark.parametrize("tokenize", SPLITTERS)
@given(texts=st.lists(lines), end=st.sampled_from(["\n", "\r\n", "\r"]), bom=st.booleans())
def test_a_file_splits_as_python_does(tmp_path, tiny_blocks, tokenize, texts, end, bom):
    path = tmp_path / "text"
    path.write_bytes(("\ufeff" * bom + "".join(text + end for text in texts)).encode())
    assert list(fe.Corpus(path, tokenize=tokenize)) == list(map(SPLITTERS[tokenize], texts))


@pytest.mark.parametrize("tokenize", SPLITTERS)
@given(texts=st.lists(lines | st.text("a\r\n\ud800")))
def test_texts_split_as_python_does(tokenize, texts):
    assert list(fe.Corpus(["", *texts], tokenize=tokenize))[1:] == list(
        map(SPLITTERS[tokenize], texts)
    )


@pytest.mark.parametrize("tokenize", SPLITTERS)
@pytest.mark.parametrize("odd", ["\n", "\xa0", "\u3000", "😀", "\U00020000", "é", " \u3000\u3000"])
def test_a_character_splits_alike_at_any_place(tokenize, odd):
    for place in [*range(58, 68), *range(506, 516)]:
        texts = [("ab " * 200)[:place] + odd + "c" * 70, "", "x " * 300]
        assert list(fe.Corpus(texts, tokenize=tokenize)) == list(map(SPLITTERS[tokenize], texts))


@pytest.mark.parametrize("tokenize", SPLITTERS)
def test_every_character_splits_as_python_does(tokenize):
    assigned = (c for c in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(c) != "Cn")
    text = "x".join(assigned)
    assert fe.Corpus([text], tokenize=tokenize)[0] == SPLITTERS[tokenize](text)


@given(st.lists(st.lists(tokens), min_size=1))
def test_tokens_are_kept_as_they_are(tiny_blocks, given_lists):
    corpus = fe.Corpus(iter(given_lists))
    assert list(corpus) == given_lists
    assert (len(corpus), corpus.n_tokens) == (len(given_lists), sum(map(len, given_lists)))


@pytest.fixture(scope="module")
def large():
    random = np.random.default_rng(0)
    lengths = [200_000, *random.integers(0, 30, 20_000)]
    return [[f"wö{i}" * (1 + i % 3) for i in random.zipf(1.3, n).tolist()] for n in lengths]


@pytest.mark.parametrize("workers", [1, 2, 7])
@pytest.mark.parametrize("as_text", [False, True])
def test_the_vocabulary_is_by_count_then_appearance_for_any_workers(large, workers, as_text):
    corpus = fe.Corpus(map(" ".join, large) if as_text else large, workers=workers)
    assert list(corpus) == large
    expected = collections.Counter(chain(*large)).most_common()
    vocabulary = corpus.vocabulary()
    assert list(zip(vocabulary.keys, vocabulary.counts, strict=True)) == expected
    assert corpus.vocabulary(5).keys == [key for key, count in expected if count >= 5]
    assert corpus.vocabulary(max_size=9).keys == vocabulary.keys[:9]


def test_a_token_can_be_longer_than_a_block(tmp_path):
    (tmp_path / "text").write_text("a " + "é" * 3_000_000 + " b", "utf-8")
    assert list(map(len, fe.Corpus(tmp_path / "text", workers=2)[0])) == [1, 3_000_000, 1]


def test_no_token_is_special():
    assert fe.Corpus(["<unk> </s> <unk>"]).vocabulary().counts.tolist() == [2, 1]


@pytest.mark.parametrize(
    "index", [[3, 0, 0], slice(1, None), np.array([0, 0, 1, 1], bool), [], [-1]]
)
def test_a_selection_is_as_if_only_it_had_been_read(index):
    texts = np.array(["a b", "", "c secret c", "d b e"])
    part, expected = fe.Corpus(texts)[index], fe.Corpus(texts[index])
    assert list(part) == list(expected)
    assert part.table.tolist() == expected.table.tolist()


def test_one_document_by_index():
    corpus = fe.Corpus(["a b", "c"])
    assert (corpus[0], corpus[np.int64(-1)]) == (["a", "b"], ["c"])
    with pytest.raises(IndexError, match="2 documents"):
        corpus[2]


def test_ids_that_outgrow_memory_live_in_a_mapped_file(large, monkeypatch):
    monkeypatch.setattr(spool, "spare_memory", lambda: 100_000)
    corpus = fe.Corpus(large, workers=1)
    assert isinstance(corpus.encoded.ids.base, np.memmap)
    assert list(corpus) == large


@pytest.mark.parametrize("texts", [["A b", "", "c"], []])
def test_a_saved_corpus_keeps_its_tokenizer_and_empty_documents(tmp_path, texts):
    corpus = fe.Corpus(texts, tokenize="words")
    corpus.save(tmp_path / "c.fe")
    again = fe.load(tmp_path / "c.fe", "r")
    assert (list(again), again.tokenize) == (list(corpus), "words")


def test_the_real_corpus_has_its_known_size(wiki):
    assert (len(wiki), wiki.n_tokens, len(wiki.vocabulary(5))) == (249_218, 14_639_765, 70_040)
