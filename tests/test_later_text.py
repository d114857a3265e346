"""A model splits later text as its first text was split, whichever call that text comes through."""

import numpy as np
import pytest

import fastembed as fe

RAW = ["The Cat, sat in New York.", "A dog (RAN) to New York!"] * 30
WORDS = fe.Corpus(RAW, tokenize="words")
SMALL = {"vector_size": 8, "min_count": 1, "sample": 0, "workers": 1, "epochs": 2}
MODELS = {fe.Word2Vec: {}, fe.FastText: {"bucket": 50}, fe.Doc2Vec: {}}


class Again:
    def __iter__(self):
        return iter(RAW)


@pytest.fixture(params=["texts", "file", "iterable"])
def later(request, tmp_path):
    (path := tmp_path / "later.txt").write_text("\n".join(RAW))
    return {"texts": RAW, "file": path, "iterable": Again()}[request.param]


@pytest.mark.parametrize("kind", MODELS)
def test_updates_and_training(kind, later):
    ours, expected = (kind(WORDS, **SMALL, **MODELS[kind]) for _ in range(2))
    for model, text in ((ours, later), (expected, WORDS)):
        model.build_vocab(text, update=True)
        model.train(text, epochs=2)
    assert ours.wv.index_to_key == expected.wv.index_to_key
    assert (ours.wv.vectors == expected.wv.vectors).all()


def test_tokens_are_taken_as_they_are(tmp_path):
    model = fe.Word2Vec(WORDS, **SMALL)
    (path := tmp_path / "a.txt").write_text("C++ cat")
    model.build_vocab([["U.S.", "cat"]], update=True)
    model.build_vocab(fe.LineSentence(path), update=True)
    assert model.wv.index_to_key[-2:] == ["U.S.", "C++"]


def test_a_new_vocabulary_forgets_the_tokenizer():
    model = fe.Word2Vec(WORDS, **SMALL)
    model.build_vocab(RAW)
    assert ("Cat," in model.wv, model.wv.tokenize) == (True, "whitespace")


def test_after_token_lists_raw_text_is_refused_and_a_file_is_as_in_gensim(tmp_path):
    model = fe.Word2Vec(list(WORDS), **SMALL)
    with pytest.raises(ValueError, match="not known how this model's text was split"):
        model.train(RAW)
    (path := tmp_path / "a.txt").write_text("the cat sat\n")
    assert model.train(corpus_file=path, epochs=1) == (3, 3)


@pytest.mark.parametrize("freeze", [False, True])
def test_phrases(later, tmp_path, freeze):
    first = fe.Phrases(WORDS, min_count=1, threshold=0.1)
    (first.freeze() if freeze else first).save(tmp_path / "p.fe")
    phrases = fe.load(tmp_path / "p.fe")
    assert "new_york" in phrases.find_phrases(later)
    first.add_vocab(later)
    assert first.vocab["cat"] == 60


def test_a_corpus_that_was_split_otherwise_is_refused():
    model, documents = fe.Word2Vec(WORDS, hs=1, **SMALL), fe.Doc2Vec(WORDS, **SMALL)
    for call in (
        model.train,
        model.score,
        model.wv.embed,
        model.wv.encode,
        documents.infer_vectors,
        fe.CentroidVectorizer().fit(RAW).transform,
        fe.Phrases(WORDS).find_phrases,
        fe.NgramModel(WORDS).score_batch,
        fe.LSA(2).fit(RAW).transform,
    ):
        with pytest.raises(ValueError, match="read it with tokenize='words'"):
            call(fe.Corpus(RAW))


def test_a_model_of_clean_text_takes_a_corpus_that_was_cleaned():
    wv = fe.Word2Vec([" ".join(tokens) for tokens in WORDS], **SMALL).wv
    np.testing.assert_array_equal(wv.embed(WORDS), wv.embed(list(WORDS)))
