import numpy as np
import pytest

import fastembed as fe

TEXTS = ["war and water", "", "zzzz", "the state of the war zzzz"]


@pytest.mark.parametrize("pre", [False, True])
@pytest.mark.parametrize("post", [False, True])
def test_embed_equals_gensims_mean_vector(pair, pre, post):
    ours, theirs = pair
    expected = [theirs.get_mean_vector(t.split() or ["zzzz"], None, pre, post) for t in TEXTS]
    for texts in (TEXTS, map(str.split, TEXTS), fe.Corpus(TEXTS)):
        means = ours.embed(texts, pre_normalize=pre, post_normalize=post)
        np.testing.assert_allclose(means, expected, atol=1e-6)
    assert not means[1:3].any()
    assert ours.similar_by_vector(means[2])[0][1] == 0


def test_one_str_is_one_text_and_no_file_is_opened(wv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "king").write_text("cat")
    assert wv.embed("king", tokenize="whitespace").tolist() == [1, 0]
    with pytest.raises(TypeError, match="many texts"):
        wv.encode("king", tokenize="whitespace")


def test_a_loaded_model_splits_text_as_it_was_trained_or_refuses(tmp_path):
    for tokenize in ("words", lambda text: text.lower().split(",")):
        wv = fe.Word2Vec(fe.Corpus(["a,b"], tokenize=tokenize), min_count=1, vector_size=4).wv
        np.testing.assert_allclose(wv.embed("A,B"), wv[["a", "b"]].mean(axis=0), atol=1e-7)
        wv.save(tmp_path / "v")
    loaded = fe.load(tmp_path / "v")
    with pytest.raises(ValueError, match="tokenize="):
        loaded.embed(["A,B"])
    assert (loaded.embed(["A,B"], tokenize=tokenize) == loaded.embed([["a", "b"]])).all()


def test_integer_tokens_are_keys_and_never_rows(wv):
    items = fe.KeyedVectors.from_arrays([900, 5], [[2, 0], [0, 2]])
    assert items.embed(np.array([[5, 900], [0, -1]])).tolist() == [[1, 1], [0, 0]]
    assert not wv.embed([[0]]).any()


def test_encode_pads_cuts_and_marks_unknown_words(wv):
    texts = [["cat", "dog", "king"], [], ["queen"]]
    assert wv.encode(texts).tolist() == [[4, 1, 2], [0, 0, 0], [3, 0, 0]]
    assert wv.encode(texts, 2).tolist() == [[4, 1], [0, 0], [3, 0]]
    assert (wv.encode(texts, 5).shape, wv.encode([]).shape) == ((3, 5), (0, 0))


def test_the_embedding_looks_up_what_encode_gives(wv):
    torch = pytest.importorskip("torch")
    layer = wv.to_torch(freeze=False)
    looked_up = layer(torch.from_numpy(wv.encode([["queen", "dog"]], 3)))
    assert looked_up.tolist() == [[[3, 1], [0, 0], [0, 0]]]
    looked_up.sum().backward()
    assert layer.weight.grad[:, 0].tolist() == [0, 1, 0, 1, 0]
    assert not wv.to_torch().weight.requires_grad
