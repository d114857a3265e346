import math
import signal
import threading
import time
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from gensim.models import phrases as peer
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.text import phrases as ours
from fastembed.text.phrase_scores import npmi_scorer, original_scorer

FIXTURES = Path(__file__).parents[1] / "fixtures"
CITY = [["in", "new", "york", "today"], ["new", "york", "bank", "of", "america"]] * 3
CITY += [["bank", "of", "america", "says"], ["a", "new", "day"], []]
LOOSE = {"min_count": 2, "threshold": 0.5, "connector_words": {"of", "in", "a"}}

WORDS = ["a", "b", "c", "of", "the", "a_b", "b_c", "_", "서울", "\udc80", "a\0", "x" * 11, "y" * 40]
DOCUMENTS = st.lists(st.lists(st.sampled_from(WORDS), max_size=30), min_size=1, max_size=12)


def dice(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return (
        2 * bigram_count / (worda_count + wordb_count) + min_count / len_vocab / corpus_word_count
    )


def assert_same(mine, theirs, documents):
    assert list(mine[documents]) == list(theirs[documents])
    assert [mine[tokens] for tokens in documents] == list(theirs[documents])
    assert list(mine.find_phrases(documents).items()) == [*theirs.find_phrases(documents).items()]


@hypothesis.settings(max_examples=250)
@given(
    DOCUMENTS,
    DOCUMENTS,
    st.sampled_from([("default", 0.2), ("npmi", 0.1), ("npmi", -1), (dice, 0.3), (None, -0.5)]),
    st.sampled_from(["_", " ", "__", "·", ""]),
    st.sets(st.sampled_from(["of", "the", "a_b"])),
    st.integers(1, 3),
)
def test_counts_scores_and_phrases_are_gensims(first, second, scoring, glue, connectors, least):
    settings = {"min_count": least, "delimiter": glue, "connector_words": connectors}
    settings |= {"scoring": scoring[0] or "default", "threshold": 1}
    mine, theirs = fe.Phrases(first, **settings), peer.Phrases(first, **settings)
    mine.threshold = theirs.threshold = scoring[1]
    assert_same(mine, theirs, second)
    for model in (mine, theirs):
        model.add_vocab(second)
    assert dict(mine.vocab.items()) == dict(mine.vocab) == theirs.vocab
    assert mine.corpus_word_count == theirs.corpus_word_count
    assert not glue or mine.export_phrases() == theirs.export_phrases()
    for pair in [(mine, theirs), *([(mine.freeze(), theirs.freeze())] if glue else [])]:
        assert_same(*pair, first + second)
        assert [*pair[0].analyze_sentence(first[0])] == [*pair[1].analyze_sentence(first[0])]
        for between in ([], ["of"]):
            assert len({model.score_candidate("a", "b", between) for model in pair}) == 1


def test_two_rounds_on_real_text_give_gensims_phrases(data):
    mine = theirs = list(fe.LineSentence(data / "wiki_test.txt", limit=2500))
    for scoring in ({}, {"scoring": "npmi", "threshold": 0.5}):
        model = fe.Phrases(mine, connector_words=ours.ENGLISH_CONNECTOR_WORDS, **scoring)
        other = peer.Phrases(theirs, connector_words=peer.ENGLISH_CONNECTOR_WORDS, **scoring)
        assert model.freeze().phrasegrams == other.freeze().phrasegrams
        mine, theirs = model[mine], list(other[theirs])
        assert list(mine) == theirs
    assert "united_states" in mine.vocabulary()


@pytest.mark.parametrize("workers", [1, 3])
def test_phrases_cross_the_edges_of_chunks_and_batches(workers):
    block = ["new", *["of"] * 20_000, "york", "big", "apple", "big", "of", "apple"]
    line = block * 110
    model = fe.Phrases([line, [], line], 2, 1e-4, connector_words={"of"}, workers=workers)
    long = "_".join(block[:20_002])
    assert (model.vocab[long], model.vocab["apple_new"], len(model.vocab)) == (220, 218, 10)
    joined = [long, "big_apple", "big_of_apple"] * 110
    assert list(model[[line, [], line]]) == [joined, [], joined]
    assert model[line] == joined


def test_many_threads_count_what_one_does(wiki):
    part = wiki[:12_000]
    one, many = (fe.Phrases(part, workers=workers) for workers in (1, 8))
    assert dict(one.vocab.items()) == dict(many.vocab.items())
    assert list(one.export_phrases()) == list(many.export_phrases())
    assert np.array_equal(one[part].encoded.ids, many[part].encoded.ids)


def test_the_result_is_a_corpus_as_if_it_had_been_read():
    model = fe.Phrases(CITY, **LOOSE)
    joined = model[iter([*CITY, ["new_york"]])]
    assert joined[1] == ["new_york", "bank_of_america"]
    read = fe.Corpus(list(joined))
    assert joined.table.tolist() == read.table.tolist()
    assert np.array_equal(joined.encoded.ids, read.encoded.ids)
    assert fe.Word2Vec(joined, min_count=1).wv.get_vecattr("new_york", "count") == 7
    assert model[[]] == []
    assert list(model[[[], []]]) == [[], []]
    assert model[iter(("new", "york"))] == model[np.array(["new", "york"])] == ["new_york"]


def test_files_and_raw_texts_count_as_token_lists_do(tmp_path):
    path, texts = tmp_path / "city.txt", [" ".join(tokens) for tokens in CITY]
    path.write_text("\n".join(texts) + "\n")
    model = fe.Phrases(CITY, **LOOSE)
    for source in (str(path), texts, fe.LineSentence(path), fe.Corpus(path)):
        assert fe.Phrases(source, **LOOSE).vocab == model.vocab
    with open(path) as stream:
        assert list(model[path]) == list(model[stream]) == list(model[CITY])


def test_an_empty_token_is_kept():
    assert fe.Phrases(CITY, **LOOSE)[["", "new", "york", ""]] == ["", "new_york", ""]


def test_assigned_settings_and_edited_phrases_apply_at_once():
    model, tokens = fe.Phrases(CITY, **LOOSE), ["new", "york"]
    frozen = fe.Phraser(model)
    assert model[tokens] == frozen[tokens] == ["new_york"]
    model.threshold = 100
    del frozen.phrasegrams["new_york"]
    assert model[tokens] == frozen[tokens] == tokens
    frozen.phrasegrams.update(new_york=math.inf)
    assert frozen[tokens] == ["new_york"]
    frozen.phrasegrams = {"new_day": 9}
    assert list(frozen[[tokens, ["new", "day"]]]) == [tokens, ["new_day"]]
    with pytest.raises(TypeError, match="threshold"):
        model.threshold = "high"


def test_the_scorers_are_gensims():
    for counts in [(9, 7, 6, 40, 5, 300), (9, 7, 2, 40, 5, 300)]:
        assert original_scorer(*counts) == peer.original_scorer(*counts)
        assert npmi_scorer(*counts) == peer.npmi_scorer(*counts)
    assert ours.ENGLISH_CONNECTOR_WORDS == peer.ENGLISH_CONNECTOR_WORDS


def test_max_vocab_size_drops_the_rarest():
    text = [["new", "york", str(i)] for i in range(500)]
    model = fe.Phrases(text, max_vocab_size=100, threshold=1e-3)
    assert dict(model.vocab) == {"new": 500, "york": 500, "new_york": 500}
    assert model[text[0]] == ["new_york", "0"]


@pytest.mark.parametrize("form", [lambda model: model, fe.FrozenPhrases])
def test_either_class_opens_the_files_of_both(form, tmp_path):
    model = form(fe.Phrases(CITY, scoring="npmi", **LOOSE))
    expected = model.find_phrases(CITY)
    model.save(tmp_path / "model")
    loads = (fe.load, fe.Phrases.load, fe.Phraser.load, lambda path: fe.load(path, "r"))
    for other in (load(tmp_path / "model") for load in loads):
        assert (repr(other), other.scoring) == (repr(model), npmi_scorer)
        assert other.find_phrases(CITY) == expected != {}


@pytest.mark.parametrize("scoring", [{}, {"scoring": "npmi"}])
def test_a_file_holds_nothing_rare_and_finds_the_same_phrases(tmp_path, scoring):
    # "a_b" is common as a token, so the rare pair (a, b) is a phrase by the rare words' counts.
    text = [["new", "york", "a_b"]] * 9 + [["my", "secret", "a", "b"]]
    model = fe.Phrases(text, min_count=3, threshold=0.1, **scoring)
    model.save(tmp_path / "model")
    assert b"secret" not in (tmp_path / "model").read_bytes()
    loaded = fe.load(tmp_path / "model")
    assert loaded.find_phrases(text) == model.find_phrases(text)
    assert loaded.export_phrases() == model.export_phrases()
    assert {"new_york", "a_b"} <= loaded.find_phrases(text).keys()
    with pytest.raises(ValueError, match="keep_rare=True"):
        loaded.add_vocab(text)
    loaded.min_count = 1
    with pytest.raises(ValueError, match="keep_rare=True"):
        loaded[text[0]]

    model.save(tmp_path / "model", keep_rare=True)
    loaded = fe.load(tmp_path / "model")
    loaded.add_vocab(text)
    assert loaded.vocab["my_secret"] == 2


def test_counts_that_cannot_fit_are_refused_with_the_remedy(monkeypatch):
    corpus = fe.Corpus([" ".join(f"w{i % 1009} v{i % 1013}" for i in range(300_000))])
    monkeypatch.setattr("fastembed.runtime.resources._physical_memory", lambda: 10**6)
    with pytest.raises(MemoryError, match="max_vocab_size"):
        fe.Phrases(corpus)


def test_phrases_that_straddle_chunks_are_joined_whole():
    text = [["new", "of", "of", "york"] * 40_000, ["a"], ["new", "of", "of", "york"] * 40_000]
    model = fe.Phrases(text, scoring="npmi", threshold=0.5, connector_words={"of"}, delimiter="--")
    joined = list(model[text])
    assert joined == [model[tokens] for tokens in text]
    assert joined[2] == ["new--of--of--york"] * 40_000


@pytest.mark.parametrize("name", ["phrases-1.fe", "frozenphrases-1.fe"])
def test_files_of_format_1_open(name):
    assert fe.load(FIXTURES / name)[CITY[1]] == ["new_york", "bank_of_america"]


def test_a_scoring_function_is_saved_only_as_its_phrases(tmp_path):
    model = fe.Phrases(CITY, scoring=dice, **LOOSE)
    with pytest.raises(ValueError, match="freeze"):
        model.save(tmp_path / "model")
    frozen = model.freeze()
    frozen.phrasegrams["big_apple"] = math.inf
    frozen.save(tmp_path / "model")
    assert fe.load(tmp_path / "model")[["big", "apple", "new", "york"]] == ["big_apple", "new_york"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fe.Phrases("missing.txt", min_count=0), ValueError, "min_count"),
        (lambda: fe.Phrases(threshold=0), ValueError, "threshold"),
        (lambda: fe.Phrases(scoring="npmi"), ValueError, "npmi"),
        (lambda: fe.Phrases(scoring="pmi"), ValueError, "'default', 'npmi'"),
        (lambda: fe.Phrases(scoring=lambda a: 1), ValueError, "worda_count"),
        (lambda: fe.Phrases(delimiter=b"_"), TypeError, "delimiter"),
        (lambda: fe.Phrases(connector_words="of the"), TypeError, "connector_words"),
        (lambda: fe.Phrases([[1, 2]]), TypeError, "str tokens"),
        (lambda: fe.Phrases(CITY)[["new", 2]], TypeError, "str tokens"),
        (lambda: fe.Phrases(CITY)["new york"], TypeError, "split"),
        (lambda: fe.Phrases(CITY, delimiter="").freeze(), ValueError, "find_phrases"),
        (lambda: fe.Phraser(CITY), TypeError, "Phrases model"),
    ],
)
def test_bad_input_is_refused_by_name(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_an_interrupted_count_stops_soon_and_changes_nothing(wiki):
    model = fe.Phrases(CITY, workers=1)
    before, _ = dict(model.vocab), wiki.counts
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    started = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        model.add_vocab(wiki)
    assert time.process_time() - started < 1
    assert (dict(model.vocab), model.corpus_word_count) == (before, sum(map(len, CITY)))
