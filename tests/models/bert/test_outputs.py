"""Real models, beside transformers and sentence-transformers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastembed as fe
from fastembed.vectors.arrays import unit

PAIR = "My dog is cute.", "He likes playing."


def cosines(a, b):
    return (unit(a) * unit(b)).sum(axis=-1)


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "google-bert/bert-base-uncased",
        "FacebookAI/roberta-base",
    ],
)
def test_a_real_model_agrees_with_the_peer(real, peer, texts, name):
    model, theirs = fe.Bert(real(name)), peer(name, device="cpu")
    expected = theirs.encode(texts)
    assert_allclose(model.encode(texts), expected, atol=1e-4)
    assert (model.max_length, model.vector_size) == (theirs.max_seq_length, expected.shape[1])
    assert cosines(fe.Bert(name, precision="int8").encode(texts), expected).mean() > 0.99

    text = " 나는  은행에 갔다 unbelievably 😀 naïve"
    found = model.word_vectors(text)
    assert found.words == text.split() == [text[start:end] for start, end in found.offsets]


def test_the_three_parts_reproduce_the_embedding_layer(minilm, real, plain, torch):
    layers, parts = plain(real()), minilm.input_embeddings(*PAIR)
    assert " ".join(parts.tokens) == "[CLS] my dog is cute . [SEP] he likes playing . [SEP]"
    tables = layers.model.embeddings
    assert_array_equal(parts.segment, tables.token_type_embeddings.weight[[0] * 7 + [1] * 5])
    assert_array_equal(parts.position, tables.position_embeddings.weight[:12])
    total = tables.LayerNorm(torch.from_numpy(parts.token + parts.segment + parts.position))
    assert_allclose(total, layers(*PAIR)[0], atol=1e-5)
    assert_allclose(parts.combined, layers(*PAIR)[0], atol=1e-5)


def test_token_vectors_equal_transformers_at_each_layer(minilm, real, plain):
    expected = plain(real())(*PAIR)
    for layer in (0, 3, 6, -1, -2, -7):
        found = minilm.token_vectors(*PAIR, layer=layer)
        assert_allclose(found.vectors, expected[layer], atol=1e-4)
    assert found.segments == [None, *[0] * 5, None, *[1] * 4, None]
    assert PAIR[1][slice(*found.offsets[8])] == found.tokens[8] == "likes"


def test_a_word_is_the_mean_of_its_pieces(minilm):
    text = "Use  Embeddings, İstanbul"
    words, pieces = minilm.word_vectors(text, layer=2), minilm.token_vectors(text, layer=2)
    assert words.words == ["Use", "Embeddings", ",", "İstanbul"]
    assert words.offsets == [(0, 3), (5, 15), (15, 16), (17, 25)]
    assert pieces.tokens[2:6] == ["em", "##bed", "##ding", "##s"]
    assert_allclose(words.vectors[1], pieces.vectors[2:6].mean(axis=0), atol=1e-6)
    assert minilm.word_vectors(" ").vectors.shape == (0, 384)


def test_bank_is_nearer_to_itself_within_a_sense(real):
    model = fe.Bert(real("google-bert/bert-base-uncased"))

    def bank(text):
        found = model.word_vectors(text)
        return found.vectors[found.words.index("bank")]

    river = (
        bank("We fished from the bank of the river."),
        bank("Reeds line the stream's muddy bank."),
    )
    money = bank("She opened an account at the bank."), bank("The bank refused him a loan.")
    across = max(cosines(a, b) for a in river for b in money)
    assert min(cosines(*river), cosines(*money)) > across


@pytest.mark.parametrize(
    ("precision", "least"), [("float32", 0.999999), ("bfloat16", 0.9995), ("int8", 0.997)]
)
def test_the_batch_does_not_matter(real, minilm, texts, precision, least):
    model = fe.Bert(real(), precision=precision)
    together = model.encode(texts)
    assert together.dtype == np.float32
    assert_array_equal(model.encode(texts[::-1])[::-1], together)
    alone = np.concatenate([model.encode([text]) for text in texts])
    assert cosines(alone, together).min() > least
    assert cosines(together, minilm.encode(texts)).mean() > least


def test_int8_holds_without_vnni_or_bfloat16(real, python):
    script = """
import sys, fastembed as fe
from fastembed.models.bert import linear, tuning
tuning.has_bfloat16 = lambda: False
texts = ["The river burst its banks after a week of rain.", "Interest rates rose."]
a, b = (fe.Bert(sys.argv[1], precision=p).encode(texts) for p in ("float32", "int8"))
print((a * b).sum(axis=1).min())
"""
    assert float(python(script, real(), ONEDNN_MAX_CPU_ISA="AVX2")) > 0.995


def test_the_end_of_a_long_text_counts(minilm):
    start = "The committee met again and discussed the agenda. " * 40
    topics = ["Volcanoes erupt with lava and ash. ", "Violins and cellos play in an orchestra. "]
    scores = minilm.encode([start + topic * 40 for topic in topics]) @ minilm.encode(topics).T
    assert scores[0, 0] > scores[1, 0] + 0.3
    assert scores[1, 1] > scores[0, 1] + 0.3


def test_distilled_vectors_answer_queries(minilm, tmp_path):
    words = ["cat", "kitten", "car", "truck", "new york"]
    vectors = minilm.distill(iter(words))
    assert_allclose(vectors["kitten"], minilm.word_vectors("kitten").vectors[0], atol=1e-5)
    vectors.save(tmp_path / "static.fe")
    loaded = fe.load(tmp_path / "static.fe")
    assert [loaded.most_similar(word)[0][0] for word in ("cat", "car")] == ["kitten", "truck"]

    loaded.tokenize = "words"
    early = minilm.distill(loaded, layer=1)
    assert (early.index_to_key, early.tokenize) == (words, "words")
    expected = minilm.token_vectors("new york", layer=1).vectors[1:-1].mean(axis=0)
    assert_allclose(early["new york"], expected, atol=1e-5)
    assert minilm.distill(fe.Corpus(["b a a"]).vocabulary()).index_to_key == ["a", "b"]


def test_distill_reports_words_that_the_model_cannot_spell(minilm, caplog):
    minilm.distill(["cat", "😀", "🙁"])
    assert "2 words, such as '😀'" in caplog.text
