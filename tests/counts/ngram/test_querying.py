import copy
import io
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import fastembed as fe
from fastembed.models.ngram import NgramModel
from fastembed.storage.model_file import write_model

THREE = ["the cat sat", "the cat ran", "a dog sat"]


def test_scores_and_perplexity_are_kenlms(small, reference, test_lines):
    expected = np.loadtxt(reference / "kenlm_scores.tsv")[:, 0]
    assert small.score_batch(test_lines) == pytest.approx(expected, 1e-6)
    assert list(map(small.score, test_lines)) == small.score_batch(test_lines).tolist()
    assert small.perplexity(test_lines) == pytest.approx(1148.336, 1e-5)
    assert small.perplexity(test_lines, include_oov=False) == pytest.approx(396.590, 1e-5)


def test_every_kind_of_input_gives_the_same_scores(small, reference, test_lines):
    path, expected = reference / "small_test.txt", small.score_batch(test_lines).tolist()
    for sentences in (
        path,
        [path],
        fe.Corpus(path),
        io.StringIO(path.read_text("utf-8")),
        iter(test_lines),
        pd.Series(test_lines),
        np.array(test_lines),
        [line.replace(" ", "\r\n\xa0") for line in test_lines],
        [tuple(line.split()) for line in test_lines],
    ):
        assert small.score_batch(sentences).tolist() == expected


def test_empty_and_missing_sentences_keep_their_place(small):
    empty, the = small.score(""), small.score("the")
    assert small.score_batch([None, "the", float("nan"), ""]).tolist() == [empty, the, empty, empty]
    assert small.score_batch([None]).tolist() == [empty]
    assert small.score_batch([]).shape == (0,)
    assert small.score_batch([], per_token=True) == []
    assert small.score("", eos=False) == 0
    with pytest.raises(ValueError, match="no sentences"):
        small.perplexity([])


def test_many_sentences_and_a_very_long_one(small, test_lines):
    sentences = [*test_lines * 90, " ".join(test_lines * 20), *test_lines]
    expected = list(map(small.score, sentences))
    for given in (sentences, fe.Corpus(sentences)):
        assert small.score_batch(given).tolist() == expected
    values = small.score_batch(sentences, per_token=True)
    assert [v.sum(dtype=float) for v in values] == pytest.approx(expected)
    tokens = ["<s>", *sentences[-101].split()[:1000]]
    terms = [small.probability(tokens[i], tokens[:i]) for i in range(1, len(tokens))]
    assert values[-101][:1000] == pytest.approx(np.log10(terms), abs=1e-5)


def test_short_sentences_score_alone_as_in_a_batch(small, test_lines):
    words = " ".join(test_lines).split()[:2000]
    sentences = [" ".join(words[i : i + i % 17]) for i in range(len(words))] + ["the \ud800 é"]
    assert list(map(small.score, sentences)) == small.score_batch(sentences).tolist()


def test_score_follows_a_change_of_tokenizer():
    model = NgramModel(THREE)
    known, unknown = model.score("the cat"), model.score("qqq cat")
    assert [model.score("The cat", tokenize=t) for t in (None, "words", None)] == [
        unknown,
        known,
        unknown,
    ]
    model.tokenize = "words"
    assert model.score("The cat") == known
    with pytest.raises(ValueError, match="tokenize must be"):
        model.score("the cat", tokenize="spaces")


def test_a_str_is_a_text_and_never_a_path(small, reference):
    name, unknown = str(reference / "small.txt"), small.score("qqq")
    assert small.score(name) == small.score_batch([name])[0] == unknown
    assert small.predict(name, tokenize=str.split) == small.predict("qqq")
    for method in (small.score_batch, small.perplexity):
        with pytest.raises(TypeError, match=r"not one str.*pathlib.Path"):
            method(name)


def test_markers_in_a_scored_text_are_unknown_words(small):
    text, expected = "<s> of </s> the <unk>", small.score("qqq of qqq the qqq")
    assert small.score(text) == small.score(text.split()) == expected
    assert small.score_batch(fe.Corpus([text]))[0] == expected
    assert small.probability("<s>", "the") == 0
    assert ("the" in small, "qqq" in small, "<unk>" in small) == (True, False, False)


def test_a_model_remembers_a_named_tokenizer(tmp_path):
    NgramModel(fe.Corpus(["The Café, open.", "the café shut"], tokenize="words")).save(
        tmp_path / "m"
    )
    model, text = fe.load(tmp_path / "m"), "THE CAFE\u0301!"
    assert model.score(text) == model.score_batch([text])[0] == model.score(["the", "café"])
    assert model.predict("<s> THE") == model.predict(["<s>", "the"])
    assert model.probability("Café", "The") == model.probability("café", ["the"]) > 0.3
    with pytest.raises(ValueError, match="is 2 tokens"):
        model.probability("café-open", "the")
    with pytest.raises(ValueError, match="read it with tokenize="):
        model.perplexity(fe.Corpus([text]))


def test_a_function_must_be_given_again_after_loading(tmp_path):
    model = NgramModel(fe.Corpus(THREE, tokenize=list), 4)
    model.save(tmp_path / "m")
    loaded = fe.load(tmp_path / "m")
    assert model.score("the dog") == loaded.score("the dog", tokenize=list)
    assert model.score_batch(["a cat"]) == loaded.score_batch([list("a cat")])
    assert loaded.predict("ca", 1, tokenize=list)[0][0] == "t"
    for ask in (loaded.score, loaded.predict, loaded.generate, lambda t: loaded.perplexity([t])):
        with pytest.raises(ValueError, match="give tokenize="):
            ask("the")


def test_integer_tokens():
    rows = np.array([[5, 900, 7], [5, 900, -1]])
    model = NgramModel(rows)
    assert model.predict([5], 1)[0][0] == 900
    assert model.score_batch(rows).tolist() == [model.score([5, 900, 7]), model.score([5, 900])]
    assert model.probability("900", [5]) == model.probability(0, [5]) < 0.1
    with pytest.raises(TypeError, match="a str or an int"):
        model.probability(1.5)


def test_maximum_likelihood_names_the_sentence_that_it_cannot_score():
    model = NgramModel(THREE, 2, "mle")
    assert model.perplexity(THREE) == pytest.approx(27 ** (1 / 12))
    for method in (model.score_batch, model.perplexity):
        with pytest.raises(ValueError, match="sentence 2 has probability 0"):
            method(["a dog sat", "a dog ran"])


def test_the_top_words_are_the_start_of_the_whole_ranking(small):
    for context in ("", "the", "of the", "qqq", "<s>"):
        ranking = sorted((small.probability(w, context) for w in small.keys), reverse=True)
        top = small.predict(context, 50)
        assert [p for _, p in top] == pytest.approx(ranking[:50], 1e-5)
        assert [small.probability(w, context) for w, _ in top] == pytest.approx(ranking[:50], 1e-5)


@pytest.mark.parametrize("smoothing", ["kneser-ney", "mle", "add-k"])
def test_samples_follow_the_model(smoothing):
    model = NgramModel([*THREE, "a cat sat down", "the cat"], 3, smoothing, seed=0)

    def chances(context):
        known = {w: p for w, p in model.predict(["<s>", *context], None) if w != "<unk>"}
        return {w: p / sum(known.values()) for w, p in known.items()}

    expected = {
        (first, second): p * q
        for first, p in chances(["the"]).items()
        for second, q in ({first: 1} if first == "</s>" else chances(["the", first])).items()
    }
    drawn = Counter((*model.generate("the", 2), "</s>", "</s>")[:2] for _ in range(10_000))
    assert drawn.keys() <= expected.keys()
    shares = np.array(list(expected.values()))
    assert chisquare([drawn[pair] for pair in expected], shares * 10_000).pvalue > 1e-3


def test_a_seed_repeats_the_text(small):
    assert small.generate(seed=1) == small.generate(seed=1) != small.generate(seed=2)
    first, second = ([model.generate() for _ in range(9)] for model in
                     (NgramModel(THREE, seed=3), NgramModel(THREE, seed=3)))  # fmt: skip
    assert first == second != first[:1] * 9
    assert max(len(small.generate(max_length=3, seed=seed)) for seed in range(20)) == 3


@pytest.mark.parametrize("order", [1, 5])
@pytest.mark.parametrize("smoothing", ["kneser-ney", "mle", "add-k"])
def test_a_model_survives_saving_and_copying(tmp_path, smoothing, order):
    model = NgramModel(THREE, order, smoothing)
    expected = model.score_batch(THREE).tolist(), model.predict("the"), model._summary()
    model.save(tmp_path / "m")
    loaded = [NgramModel.load(tmp_path / "m", mmap) for mmap in (None, "r")]
    pickled = [pickle.loads(pickle.dumps(loaded[1], protocol)) for protocol in (0, 2, 5)]
    for other in (*loaded, *pickled, copy.deepcopy(model)):
        assert (
            other.score_batch(THREE).tolist(),
            other.predict("the"),
            other._summary(),
        ) == expected


@pytest.mark.parametrize("order", [3, 6])
def test_the_file_has_at_most_16_bytes_an_ngram(reference, tmp_path, order):
    model = NgramModel(reference / "small.txt", order)
    model.save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_size <= 16 * sum(model.counts)


def test_a_file_of_the_first_format_opens():
    model = fe.load(Path(__file__).parents[2] / "fixtures" / "ngram-1.fe")
    assert model.score_batch(THREE) == pytest.approx(NgramModel(THREE).score_batch(THREE))


def test_arrays_of_the_wrong_length_are_refused(tmp_path):
    for name in ("words", "probabilities", "backoffs", "starts"):
        state = NgramModel(THREE)._state()
        state["levels"]["1"][name] = state["levels"]["1"][name][:-1]
        write_model(tmp_path / "m", "NgramModel", state)
        with pytest.raises(ValueError, match="damaged: the arrays of the 2-grams"):
            fe.load(tmp_path / "m", mmap="r")


def test_a_damaged_mapped_file_gives_finite_numbers_or_an_error(small, test_lines, tmp_path):
    small.save(tmp_path / "m")
    random, answers = np.random.default_rng(0), []
    for _ in range(12):
        model = fe.load(tmp_path / "m", mmap="c")
        for array in (array for level in model._trie.levels for array in level):
            if len(array) and random.random() < 0.4:
                array.view(np.uint32)[::3] = random.integers(2**32, size=len(array[::3]))
        with suppress(ValueError):
            answers += model.score_batch(test_lines).tolist()
        with suppress(ValueError):
            answers += [p for _, p in model.predict("of the", None)]
        with suppress(ValueError):
            assert all(word in model for word in model.generate("the", seed=0))
        with suppress(ValueError):
            model.save_arpa(tmp_path / "m.arpa")
    assert answers
    assert np.isfinite(answers).all()


def test_python_threads_can_share_a_model(small, test_lines):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(small.score_batch, [test_lines * 20] * 8))
    assert (np.array(found) == np.tile(small.score_batch(test_lines), 20)).all()


def test_a_list_of_open_files_is_read():
    model, files = NgramModel(THREE), [io.StringIO(line) for line in THREE]
    assert model.score_batch(files).tolist() == model.score_batch(THREE).tolist()
