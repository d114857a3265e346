"""Encoding paragraphs beside sentence-transformers, and distilled vectors beside Word2Vec's."""

import json
import random
from functools import partial
from itertools import islice

import numpy as np
import pytest

import fastembed as fe
from benchmarks.quality import word_quality
from fastembed.vectors.arrays import unit

pytest.importorskip("sentence_transformers")

MODELS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "bert-base": "google-bert/bert-base-uncased",
}
PARAGRAPHS = 2000
LIMIT = 256  # tokens: the shorter of the two models' limits, and they share a vocabulary
DISTILLED = 30_000
FIRST = ["torch"]  # before our own modules, so that its OpenMP has its usual settings


@pytest.fixture(scope="module")
def paragraphs(data):
    """A fixed sample of those with 20 words or more that fit both models."""
    from transformers import AutoTokenizer

    source, tokenizer = data("wiki.jsonl"), AutoTokenizer.from_pretrained(MODELS["minilm"])
    with open(source, encoding="utf-8") as lines:
        texts = (json.loads(line)["text"] for line in lines) if source.suffix == ".jsonl" else lines
        found = [part for text in texts for part in text.splitlines() if len(part.split()) >= 20]
    random.Random(1).shuffle(found)
    return list(islice((p for p in found if len(tokenizer(p).input_ids) <= LIMIT), PARAGRAPHS))


def open_model(name, tool, precision):
    if tool == "fastembed":
        return fe.Bert(name, precision=precision)
    import torch
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(name, device="cpu").to(getattr(torch, precision))


def encode(texts, model):
    return model.encode(texts)


def agreement(path, is_reference, vectors):
    """With our float32 vectors, which an earlier row of this or another run has left at `path`."""
    if is_reference:
        np.save(path, vectors)
    if not path.exists():
        return {}
    reference = np.load(path)
    cosines = (unit(vectors) * unit(reference)).sum(axis=1)
    return {
        "cosine": float(cosines.mean()),
        "least": float(cosines.min()),
        "largest difference": float(abs(vectors - reference).max()),
    }


@pytest.mark.parametrize(
    ("tool", "precision"),
    [
        ("fastembed", "float32"),
        ("fastembed", "bfloat16"),
        ("fastembed", "int8"),
        ("sentence-transformers", "float32"),
        ("sentence-transformers", "bfloat16"),
    ],
)
@pytest.mark.parametrize("model", MODELS)
def test_encode(measure, paragraphs, data, pytestconfig, model, tool, precision):
    reference = pytestconfig.cache.mkdir("bert") / f"{model}-{data('wiki.jsonl').name}.npy"
    measure(
        f"encode {len(paragraphs):,} paragraphs, {model}",
        f"{tool}, {precision}",
        partial(encode, paragraphs),
        prepare=partial(open_model, MODELS[model], tool, precision),
        imports=FIRST,
        quality=partial(agreement, reference, (tool, precision) == ("fastembed", "float32")),
    )


def one_at_a_time(texts, model):
    return [model.encode([text]) for text in texts]


@pytest.mark.parametrize(
    ("tool", "precision"),
    [("fastembed", "float32"), ("fastembed", "int8"), ("sentence-transformers", "float32")],
)
def test_queries(measure, paragraphs, tool, precision):
    queries = [" ".join(paragraph.split()[:10]) for paragraph in paragraphs[:300]]
    measure(
        f"encode {len(queries)} texts of ten words, one a call, minilm",
        f"{tool}, {precision}",
        partial(one_at_a_time, queries),
        prepare=partial(open_model, MODELS["minilm"], tool, precision),
        imports=FIRST,
    )


def distill(words, model):
    return model.distill(words)


def word2vec(path, threads):
    return fe.Word2Vec(path, sg=1, max_final_vocab=DISTILLED, workers=threads).wv


@pytest.mark.parametrize("model", ["word2vec", *MODELS])
def test_distill(measure, data, test_sets, threads, model):
    path, job = data("wiki.txt"), f"static vectors for {DISTILLED:,} words"
    quality = partial(word_quality, test_sets)
    if model == "word2vec":
        measure(job, "fastembed, skip-gram", partial(word2vec, path, threads), quality=quality)
        return
    words = fe.Corpus(path).vocabulary(max_size=DISTILLED).keys
    measure(
        job,
        f"fastembed, {model}",
        partial(distill, words),
        prepare=partial(open_model, MODELS[model], "fastembed", "int8"),
        quality=quality,
    )
