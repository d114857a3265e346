import io
import unicodedata

import numpy as np
import pytest
from gensim.test.utils import datapath

import fastembed as fe


@pytest.mark.parametrize(
    "question",
    [
        {"positive": "war"},
        {"positive": ["war", "state"], "negative": ["water"], "topn": 3},
        {"positive": [("war", 0.3), np.arange(20.0)], "negative": [("water", -2)]},
        {"positive": np.ones(20, np.float32), "restrict_vocab": 50},
        {"negative": "war", "clip_start": 100, "clip_end": 400},
        {"positive": [3], "topn": 0},
        {"positive": [3]},
    ],
)
def test_most_similar_equals_gensim(pair, question):
    ours, theirs = (dict(wv.most_similar(**question)) for wv in pair)
    assert list(ours) == list(theirs)
    assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv: wv.most_similar("war", topn=None),
        lambda wv: wv.similarity("war", "water"),
        lambda wv: wv[["war", "water"]],
        lambda wv: wv.get_vector("war", norm=True),
        lambda wv: [wv.get_index("war"), wv.get_index("?", 7), "war" in wv, "?" in wv, len(wv)],
    ],
)
def test_lookups_equal_gensim(pair, ask):
    np.testing.assert_allclose(*map(ask, pair), atol=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"restrict_vocab": 3000, "dummy4unknown": True}, {"case_insensitive": False}]
)
def test_evaluations_equal_gensim(pair, options):
    ours, theirs = (
        wv.evaluate_word_analogies(datapath("questions-words.txt"), **options) for wv in pair
    )
    assert ours == theirs
    assert ours[0] > 0
    ours, theirs = (wv.evaluate_word_pairs(datapath("wordsim353.tsv"), **options) for wv in pair)
    np.testing.assert_allclose(np.hstack(ours), np.hstack(theirs), rtol=1e-3)


PAIRS = "king\tqueen\t9\nking\tcat\t1\nqueen\tcat\t2.5\ndog\tcat\t8\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PAIRS.replace("\n", "\r\n") + "\r\n",
        "Word 1\tWord 2\tHuman (mean)\n# a note\n" + PAIRS,
        PAIRS.replace("king", '"king"').replace("\n", "\t\n\t\t\n").replace("\t9", " \t 9"),
    ],
)
def test_pair_files_as_people_save_them(wv, tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    _, spearman, unknown = wv.evaluate_word_pairs(tmp_path / "pairs")
    assert (spearman[0], unknown) == (pytest.approx(1), 25)


@pytest.mark.parametrize(
    ("method", "text", "message"),
    [
        ("pairs", PAIRS.replace("\t", ","), "line 1: .*delimiter"),
        ("pairs", PAIRS.replace("2.5", "2,5"), "line 3"),
        ("pairs", PAIRS.replace("9", "9,5"), "line 1"),
        ("pairs", PAIRS.replace("9", "nan"), "line 1"),
        ("pairs", PAIRS.replace("9", "#REF!"), "line 1"),
        ("pairs", PAIRS.replace("9", "about 9"), "line 1"),
        ("pairs", "a\tb\t1\n", "know 0 of its 1 pairs"),
        ("analogies", "a b c d\n", "line 1: expected a heading"),
        ("analogies", ": one\n\na b c\n", "line 3: expected 4 words, not 3"),
        ("analogies", "", "no analogies"),
    ],
)
def test_a_malformed_test_set_is_refused_with_its_line(wv, tmp_path, method, text, message):
    (tmp_path / "set").write_text(text)
    with pytest.raises(ValueError, match=message):
        getattr(wv, f"evaluate_word_{method}")(tmp_path / "set")


def test_analogy_is_b_minus_a_plus_c(pair):
    ours, theirs = pair
    assert (
        ours.analogy("war", "state", "water")[0][0]
        == theirs.most_similar(["state", "water"], "war")[0][0]
    )


def test_an_unknown_word_suggests_close_keys(wv):
    with pytest.raises(KeyError, match=r"'Quen' not present. Did you mean 'queen'"):
        wv.most_similar("Quen")


def test_edits_are_seen_by_queries_and_saves(wv, tmp_path):
    assert wv.most_similar("king")[0][0] == "queen"
    wv.vectors[2] = [9, 0]
    assert wv.most_similar("king")[0] == ("cat", 1)
    wv.index_to_key[2] = "dog"
    wv.key_to_index["dog"] = wv.key_to_index.pop("cat")
    assert (wv.most_similar("king")[0], "cat" in wv) == (("dog", 1), False)
    wv.vectors, wv.index_to_key = np.array([[0.0, 2], [0, 0]]), ["x", "y"]
    assert (wv.similarity("x", "y"), wv.vectors.dtype) == (0, np.float32)
    wv.key_to_index = {"y": 0, "x": 1}
    wv.save(tmp_path / "v")
    assert fe.load(tmp_path / "v")["y"].tolist() == [0, 2]


def test_parts_that_disagree_are_refused(wv, tmp_path):
    wv.key_to_index["monarch"] = 0
    with pytest.raises(ValueError, match="no longer agree"):
        wv.save(tmp_path / "v")
    wv.vectors = wv.vectors[:2]
    with pytest.raises(ValueError, match="3 keys but 2 vectors"):
        wv.most_similar("king")


def test_nan_is_never_returned(wv):
    wv.vectors[2, 0] = np.nan
    for ask in (
        lambda: wv["cat"],
        lambda: wv.most_similar("king"),
        lambda: wv.similarity("cat", "king"),
    ):
        with pytest.raises(ValueError, match="NaN"):
            ask()


def test_evaluations_log_their_scores(wv, caplog):
    caplog.set_level("INFO")
    wv.evaluate_word_pairs(io.StringIO(PAIRS))
    wv.evaluate_word_analogies(io.StringIO(": pets\nking king queen cat\n"))
    assert "Spearman 1.0000, 25.0%" in caplog.text
    assert "pets: 1 of 1 right" in caplog.text


@pytest.mark.parametrize(("of_keys", "of_file"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_test_set_matches_keys_however_their_letters_are_composed(tmp_path, of_keys, of_file):
    keys = unicodedata.normalize(of_keys, "café 은행 río a").split()
    wv = fe.KeyedVectors.from_arrays(keys, [[1, 0], [1, 1], [0, 1], [-1, 2]])
    texts = {"pairs": "café\t은행\t3\ncafé\trío\t2\ncafé\ta\t1\n", "fours": ": s\ncafé 은행 río a"}
    for name, text in texts.items():
        (tmp_path / name).write_text(unicodedata.normalize(of_file, text), "utf-8")
    _, spearman, unknown = wv.evaluate_word_pairs(tmp_path / "pairs")
    assert (spearman[0], unknown) == (pytest.approx(1), 0)
    assert wv.evaluate_word_analogies(tmp_path / "fours")[0] == 1
