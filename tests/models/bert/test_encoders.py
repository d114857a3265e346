"""Small random encoders of each family: padding, windows, threads and bad input."""

import _thread
import copy
import multiprocessing
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fastembed as fe

TEXTS = ["a b c", "", "the quick brown fox", "dog", "lazy dogs", "cat"]
LONG = "the quick brown fox jumps over the lazy dog and runs far away from here"
FAMILIES = {
    "albert": {"embedding_size": 16, "hidden_act": "gelu"},
    "bert": {"hidden_act": "relu"},
    "camembert": {},
    "deberta-v2": {"relative_attention": True, "position_biased_input": False},
    "distilbert": {},
    "electra": {"embedding_size": 16},
    "modernbert": {"local_attention": 8, "cls_token_id": 0, "sep_token_id": 2},
    "mpnet": {},
    "roberta": {"type_vocab_size": 1},
    "xlm-roberta": {"type_vocab_size": 1},
}


def test_every_tuned_family_is_tested(transformers):
    from fastembed.models.bert import pretrained

    assert set(FAMILIES) == set(pretrained.FAMILIES)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_equals_transformers(tiny, plain, torch, family):
    folder = tiny(family, **FAMILIES[family])
    model, layers = fe.Bert(folder), plain(folder)
    means = np.array([layers(text)[-1].mean(axis=0) for text in TEXTS])
    assert_allclose(model.encode(TEXTS), means, atol=1e-5)
    assert_allclose(model.encode(TEXTS, "cls"), [layers(t)[-1][0] for t in TEXTS], atol=1e-5)
    for precision in ("bfloat16", "int8"):
        error = fe.Bert(folder, precision=precision).encode(TEXTS) - means
        assert 0 < np.linalg.norm(error) < 0.02 * np.linalg.norm(means)

    pair = "one [PAD] two", "three"
    assert_allclose(model.token_vectors(*pair, layer=1).vectors, layers(*pair)[1], atol=1e-5)
    parts, embeddings = model.input_embeddings(*pair), layers.model.embeddings
    norm = embeddings.norm if family == "modernbert" else embeddings.LayerNorm
    total = norm(torch.from_numpy(parts.token + parts.segment + parts.position))
    assert_allclose(total, parts.combined, atol=1e-5)


def test_a_torch_without_onednn_needs_no_tuning(tiny, monkeypatch, caplog):
    folder = tiny()
    expected = fe.Bert(folder).encode(TEXTS)
    monkeypatch.setattr("fastembed.models.bert.tuning.has_onednn", lambda: False)
    assert_allclose(fe.Bert(folder).encode(TEXTS), expected, atol=1e-5)
    assert_allclose(fe.Bert(folder, precision="bfloat16").encode(TEXTS), expected, atol=0.1)
    assert "may be slower than float32" in caplog.text
    with pytest.raises(ValueError, match="needs torch with oneDNN"):
        fe.Bert(folder, precision="int8")


def test_fast_attention_takes_long_windows(tiny):
    folder, texts = tiny(limit=600, max_position_embeddings=600), [LONG * 10, LONG * 10 + "s"]
    exact, fast = (fe.Bert(folder, precision=p).encode(texts) for p in ("float32", "int8"))
    assert np.linalg.norm(fast - exact) < 0.02 * np.linalg.norm(exact)


def test_another_family_runs_as_it_is_and_is_never_padded(tiny, plain):
    folder = tiny("convbert", embedding_size=40)  # its convolutions would see the padding
    model, layers = fe.Bert(folder), plain(folder)
    assert_allclose(model.encode(TEXTS), [layers(t)[-1].mean(axis=0) for t in TEXTS], atol=1e-5)
    with pytest.raises(ValueError, match="not supported for convbert"):
        fe.Bert(folder, precision="int8")
    with pytest.raises(ValueError, match="not supported for convbert"):
        model.input_embeddings("a")


@pytest.mark.parametrize(("family", "limit"), [("bert", 20), ("roberta", 18), ("mpnet", 18)])
def test_windows_fit_the_table_of_positions(tiny, family, limit):
    model = fe.Bert(tiny(family, limit=10**30, max_position_embeddings=20))
    assert model.max_length == limit
    assert model.encode([LONG]).shape == (1, 40)


def test_windows_own_each_token_once_and_overlap(tiny, transformers):
    from fastembed.models.bert.windows import Splitter

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny())

    @given(st.integers(0, 200), st.integers(3, 40))
    def check(size, limit):
        ids = [-1, *range(size), -2]
        windows = Splitter(tokenizer, limit, False).windows(ids, 0)
        assert [token for window in windows for token in window.ids[window.own]] == ids
        for window in windows:
            assert (window.ids[0], window.ids[-1], len(window.ids)) == (
                -1,
                -2,
                min(limit, size + 2),
            )
            assert window.ids[window.own]
        for first, second in pairwise(windows):
            assert len({*first.ids[1:-1]} & {*second.ids[1:-1]}) >= (limit - 2) // 4

    check()


def test_a_long_text_is_pooled_over_all_its_tokens(tiny, plain):
    folder = tiny(limit=10)
    model, layers = fe.Bert(folder), plain(folder)
    text = " ".join("abcdefghijklmn")
    first, second = layers(text[:15])[-1], layers(text[12:])[-1]  # a to h, and g to n
    expected = np.concatenate([first[:8], second[2:]])
    assert_allclose(model.token_vectors(text).vectors, expected, atol=1e-5)
    assert_allclose(model.word_vectors(text).vectors, expected[1:-1], atol=1e-5)
    assert model.input_embeddings(text).position.shape == expected.shape
    pieces = model.token_vectors(text, layer=1).vectors[1:-1]  # a plain encoder's default layer
    assert_allclose(model.distill([text])[text], pieces.mean(axis=0), atol=1e-5)
    pooled = {"mean": expected.mean(0), "max": expected.max(0), "cls": (first[0] + second[0]) / 2}
    for pooling, vector in pooled.items():
        assert_allclose(model.encode(["a", text, LONG], pooling)[1], vector, atol=1e-5)


def test_batches_keep_to_their_budget(transformers):
    from fastembed.models.bert.batches import bucket
    from fastembed.models.bert.windows import Window

    @given(st.lists(st.integers(1, 40)), st.integers(1, 100), st.integers(0, 20))
    def check(lengths, budget, padding):
        windows = [Window([0] * n, text, slice(0, n)) for text, n in enumerate(lengths)]
        batches = bucket(windows, budget, padding)
        assert sorted(w.text for batch in batches for w in batch) == list(range(len(lengths)))
        for sizes in ([len(w.ids) for w in batch] for batch in batches):
            assert len(sizes) == 1 or len(sizes) * max(sizes) <= min(budget, sum(sizes) + padding)

    check()


def test_any_column_of_texts_keeps_its_order(tiny, monkeypatch, capsys):
    import pandas as pd
    import pyarrow as pa

    model = fe.Bert(tiny())
    expected = model.encode(TEXTS)
    monkeypatch.setattr("fastembed.models.bert.model.SLAB_TEXTS", 4)
    gaps = [text or None for text in TEXTS]
    for column in (iter(gaps), pd.Series(gaps)[::-1][::-1], pa.array(gaps), np.array(TEXTS)):
        assert_allclose(model.encode(column), expected, atol=1e-5)
    assert model.encode([]).shape == (0, 40)
    units = model.encode(TEXTS, post_normalize=True, progress=True)
    assert_allclose(units * np.linalg.norm(expected, axis=1, keepdims=True), expected, atol=1e-5)
    assert "encoding: 100%" in capsys.readouterr().err


def test_bad_input_is_named(tiny):
    folder = tiny()
    model = fe.Bert(folder)
    for call, kind, message in [
        (lambda: model.encode("one text"), TypeError, r"not one str: pass \[text\]"),
        (lambda: model.distill("word"), TypeError, "not one str"),
        (lambda: model.encode(Path("wiki.txt")), TypeError, "not a path"),
        (lambda: model.encode(["a", ["b"]]), TypeError, "text 1 is of type list"),
        (lambda: model.encode(fe.Corpus(["a b"])), TypeError, "takes raw text"),
        (lambda: model.encode(["a", "b\udc80"]), ValueError, "lone surrogate"),
        (lambda: model.encode(["a"], "sum"), ValueError, "pooling must be one of"),
        (lambda: model.word_vectors(["a"]), TypeError, "one text as a str"),
        (lambda: model.token_vectors("a", layer=3), ValueError, "layer must be at most 2"),
        (lambda: model.token_vectors("a", LONG), ValueError, "the model takes 24"),
        (lambda: model.distill(["a", "a"]), ValueError, "occurs twice"),
        (lambda: model.distill(["a", None]), ValueError, "word 1 is empty"),
        (lambda: fe.Bert(folder, precision="fp16"), ValueError, "precision must be one of"),
        (lambda: fe.Bert(folder, device="cuda:99"), ValueError, "cannot use the device"),
        (lambda: fe.Bert(folder, "meta", "int8"), ValueError, "only on a CPU"),
        (lambda: fe.Bert(folder, workers=0), ValueError, "workers must be at least 1"),
    ]:
        with pytest.raises(kind, match=message):
            call()


def test_torch_keeps_its_settings(tiny, torch, transformers, monkeypatch):
    def settings():
        with ThreadPoolExecutor(1) as pool:
            of_new_threads = pool.submit(torch.get_num_threads).result()
        return torch.get_num_threads(), of_new_threads, transformers.logging.get_verbosity()

    folder, before = tiny(), settings()
    monkeypatch.setattr("fastembed.models.bert.encoder.LEAST_SHARE", 1)
    model = fe.Bert(folder, workers=7)
    shared = model.encode([LONG])  # all the threads on one batch, and then a batch each
    assert_allclose(model.encode([LONG] * 200), shared.repeat(200, axis=0), atol=1e-5)
    assert settings() == before


def test_threads_copies_and_forks_agree(tiny, monkeypatch):
    monkeypatch.chdir(tiny().parent)
    model = fe.Bert("bert", precision="int8")
    expected = model.encode(TEXTS)
    monkeypatch.chdir("/")
    copies = [model, model, model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    with ThreadPoolExecutor(3) as pool:
        for vectors in pool.map(lambda each: each.encode(TEXTS), copies):
            assert_array_equal(vectors, expected)

    def in_child():
        assert_array_equal(model.encode(TEXTS), expected)

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_ctrl_c_drops_the_batches_that_have_not_begun(tiny, monkeypatch):
    from fastembed.models.bert.encoder import Encoder

    model, begun, states = fe.Bert(tiny(), workers=1), [], Encoder._states

    def slowly(*arguments):
        begun.append(None)
        if len(begun) == 2:
            _thread.interrupt_main()
        time.sleep(0.05)
        return states(*arguments)

    monkeypatch.setattr(Encoder, "_states", slowly)
    with pytest.raises(KeyboardInterrupt):
        model.encode([LONG] * 2000)  # nearly 200 batches
    assert model.encode(["still usable"]).shape == (1, 40)
    assert len(begun) < 50
