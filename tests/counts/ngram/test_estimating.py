import os
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from fastembed.models.ngram import NgramModel, ngrams
from fastembed.text.corpus import Corpus
from tests.counts.ngram.naive import Naive, assert_same_arpa

THREE = ["the cat sat", "the cat ran", "a dog sat"]
SMOOTHINGS = [("kneser-ney", None), ("mle", None), ("add-k", 0.25)]
sentence = st.lists(st.sampled_from([*"aaabbcde", "<unk>"]), max_size=9)


def test_ngrams_of_a_sentence():
    words = "An adorable little boy is spreading smiles".split()  # noqa: SIM905
    found = {n: ", ".join(map(" ".join, ngrams(iter(words), n))) for n in (1, 2, 3, 4)}
    assert found == {
        1: "An, adorable, little, boy, is, spreading, smiles",
        2: "An adorable, adorable little, little boy, boy is, is spreading, spreading smiles",
        3: "An adorable little, adorable little boy, little boy is, boy is spreading, "
        "is spreading smiles",
        4: "An adorable little boy, adorable little boy is, little boy is spreading, "
        "boy is spreading smiles",
    }
    assert ngrams(words, 7) == [tuple(words)]
    assert ngrams(words, 10**12) == []
    with pytest.raises(TypeError, match="split"):
        ngrams("a text", 2)
    with pytest.raises(ValueError, match="n must be at least 1"):
        ngrams(words, 0)


def test_every_probability_and_backoff_is_kenlms(small, kenlm_arpa, tmp_path):
    small.save_arpa(tmp_path / "ours.arpa")
    assert small.counts == [4983, 17138, 22097]
    assert_same_arpa((tmp_path / "ours.arpa").read_text("utf-8"), kenlm_arpa, 1e-5)


@pytest.mark.compiled_peer
@pytest.mark.parametrize(
    ("order", "prune"), [(1, [0]), (2, [0]), (6, [0]), (3, [0, 0, 1]), (4, [0, 1, 2]), (3, [1])]
)
def test_other_orders_and_pruning_match_lmplz(reference, tmp_path, order, prune):
    program = os.environ.get("LMPLZ") or shutil.which("lmplz")
    if not program:
        pytest.skip("needs KenLM's lmplz, on the PATH or named by LMPLZ")
    options = ["-o", order, "-S", "40M", "-T", tmp_path, "--discount_fallback", "--prune", *prune]
    command = [program, *map(str, options), "--text", reference / "small.txt"]
    theirs = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    NgramModel(reference / "small.txt", order, prune=prune).save_arpa(tmp_path / "ours.arpa")
    assert_same_arpa((tmp_path / "ours.arpa").read_text("utf-8"), theirs, 1e-4)


def test_counts_and_perplexity_on_a_large_text_are_kenlms(data):
    train, test = Corpus(data / "wiki_train.txt"), Corpus(data / "wiki_test.txt")
    for order, expected in {3: (520.208, 448.509), 5: (486.271, 418.994)}.items():
        model = NgramModel(train, order)
        assert model.counts == [239_097, 3_753_518, 9_185_578, 12_028_250, 12_862_647][:order]
        found = model.perplexity(test), model.perplexity(test, include_oov=False)
        assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("smoothing", "k"), SMOOTHINGS)
@given(
    sentences=st.lists(sentence, min_size=1, max_size=25),
    order=st.integers(1, 7),
    prune=st.lists(st.sampled_from([0, 0, 1, 2]), min_size=1, max_size=3).map(sorted),
    query=st.lists(st.sampled_from("aabbcz"), max_size=8),
    bos=st.booleans(),
    eos=st.booleans(),
)
def test_models_follow_their_formulas(smoothing, k, sentences, order, prune, query, bos, eos):
    naive = Naive(sentences, order, smoothing, prune[:order], k or 0)
    assume(len(naive.words) > 2)
    model = NgramModel(sentences, order, smoothing, prune[:order], k=k)
    assert model.counts == [sum(len(g) == n for g in naive.kept) for n in range(1, order + 1)]
    for tokens in (query, sentences[0]):
        terms = naive.terms(tokens, bos, eos)
        if all(terms):
            (values,) = model.score_batch([tokens], bos, eos, per_token=True)
            assert values == pytest.approx(np.log10(terms), abs=1e-5)
            assert model.score(tokens, bos, eos) == pytest.approx(np.log10(terms).sum(), abs=1e-4)
        else:
            with pytest.raises(ValueError, match="has probability 0"):
                model.score(tokens, bos, eos)

        context = ["<s>"] * bos + tokens[:3]
        expected = {word: naive.probability(word, context) for word in naive.words}
        if None in expected.values():
            for ask in (model.predict, lambda context: model.probability("a", context)):
                with pytest.raises(ValueError, match=r"the context .* was never seen"):
                    ask(context)
            continue
        assert {w: model.probability(w, context) for w in expected} == pytest.approx(expected, 1e-4)
        possible = {word: p for word, p in expected.items() if p}
        assert dict(model.predict(context, None)) == pytest.approx(possible, 1e-4)
        best = sorted(possible.values(), reverse=True)[:2]
        assert [p for _, p in model.predict(context, 2)] == pytest.approx(best, 1e-4)


@pytest.mark.parametrize("prune", [None, [0, 1], 1])
@pytest.mark.parametrize(("smoothing", "k"), SMOOTHINGS)
def test_next_word_probabilities_sum_to_one(reference, smoothing, k, prune):
    model = NgramModel(reference / "small.txt", 3, smoothing, prune, k=k)
    seen, unseen = ["", "of", "<s> the", "one of the"], ["the the", "qqq zzz", "zzz the"]
    for context in seen + unseen * (smoothing != "mle"):
        assert sum(model.probability(w, context) for w in model.keys) == pytest.approx(1, 1e-5)
        assert sum(p for _, p in model.predict(context, None)) == pytest.approx(1, 1e-5)
    for context in unseen * (smoothing == "mle"):
        with pytest.raises(ValueError, match="was never seen"):
            model.probability("the", context)


def test_three_lines_train():
    assert NgramModel(THREE).predict("the", 1)[0][0] == "cat"
    assert NgramModel(THREE, 64).counts[:7] == [9, 9, 8, 6, 3, 0, 0]
    assert NgramModel(THREE, 2, "mle").probability("sat", "cat") == pytest.approx(1 / 2)
    assert NgramModel(THREE, 2, "mle").probability("dog", "cat") == 0
    assert NgramModel(THREE, 2, "add-k").probability("sat", "cat") == pytest.approx(2 / 10)


@pytest.mark.parametrize("lines", [1, 3_000, 300_000])
def test_any_number_of_workers_gives_the_same_model(lines):
    corpus = Corpus(np.random.default_rng(0).zipf(1.3, (lines, 600_000 // lines)) % 3_000)
    one, many = (NgramModel(corpus, 4, prune=[0, 0, 0, 1], workers=n) for n in (1, 5))
    np.testing.assert_equal(one._trie.levels, many._trie.levels)
    assert sum(p for _, p in many.predict([1, 2], None)) == pytest.approx(1, 1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 0}, "order must be at least 1"),
        ({"order": 65}, "order must be at most 64"),
        ({"smoothing": "katz"}, "smoothing must be one of"),
        ({"k": 1}, "k applies only to smoothing='add-k'"),
        ({"smoothing": "add-k", "k": 0}, "k must be at least"),
        ({"prune": [0, 2, 1]}, "no count may be below"),
        ({"prune": [0, 0, 1, 1]}, "prune has 4 counts"),
        ({"prune": "1"}, "prune must be a whole number"),
        ({"workers": 0}, "workers must be at least 1"),
    ],
)
def test_settings_are_checked_before_the_corpus_is_read(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        NgramModel("no such file", **options)


def test_texts_that_cannot_make_a_model():
    with pytest.raises(ValueError, match="no words"):
        NgramModel(["", " "])
    with pytest.raises(ValueError, match="prune leaves no word"):
        NgramModel(THREE, prune=5)
    for marker in ("<s>", "</s>"):
        with pytest.raises(ValueError, match=f"sentence 3 of the corpus holds {marker},"):
            NgramModel(["a b", "", f"{marker} c"])
