"""The vectorizers beside scikit-learn's."""

import io
import json
import warnings
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context, get_config
from sklearn.feature_extraction import text as peer

import fastembed as fe
from fastembed.models.analysis import Analysis

# Final sigma, capitals that lower-case to two characters, marks, compatibility forms that unfold
# to capitals or spaces, unusual white space, NUL, a surrogate, and characters of four bytes.
PIECES = [
    *"the The cat CAT sat a I x1 _ __ 42 naïve NAÏVE ΟΔΟΣ Σ ΑΣ. İi ẞ ǅ 안 좋다 한 日本語".split(),  # noqa: SIM905
    *"e\u0301 \u0301 ™ ℌi ﬁn ½ ² ٣٤ K ¨ 𝐀𝐁 𐐀𐐁 😀 internationalization don't".split(),  # noqa: SIM905
    *" " * 12,
    *"\n\r\t\v\x00\x1c\x85\xa0\u2028\u3000\ufeff\ud800-.,",
]
text = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=25).map("".join)
texts = st.lists(text, min_size=1, max_size=7)
COMPILED = [r"(?u)\b\w\w+\b", r"(?u)\b\w+\b", r"\w{3,}", r"\S+", r"[a-z']+", r"[^\W\d_]{2,}"]
OTHER = [r"\b[a-z]{2,}\b", r"\w+ \w+|\w+", r"(\w)\w*", r"[^,]+", r"\w*", r"\b\S+\b"]
options = st.fixed_dictionaries(
    {},
    optional={
        "lowercase": st.booleans(),
        "strip_accents": st.sampled_from(["unicode", "ascii", str.swapcase]),
        "stop_words": st.sampled_from(["english", ["the", "안", "cat sat"]]),
        "token_pattern": st.sampled_from(COMPILED + OTHER),
        "ngram_range": st.sampled_from([(1, 2), (2, 2), (1, 3), (3, 5), (4, 40), (0, 2)]),
        "min_df": st.sampled_from([1, 2, 0.0, 0.3]),
        "max_df": st.sampled_from([3, 0.8]),
        "max_features": st.sampled_from([1, 5, 20]),
        "binary": st.booleans(),
    },
)
weights = st.fixed_dictionaries(
    {"norm": st.sampled_from(["l1", "l2", None])}
    | dict.fromkeys(["use_idf", "smooth_idf", "sublinear_tf"], st.booleans())
)


def assert_equal(ours, theirs, tolerance=1e-12):
    ours.check_format(full_check=True)
    assert (type(ours), ours.dtype, ours.shape) == (type(theirs), theirs.dtype, theirs.shape)
    theirs.sort_indices()
    np.testing.assert_array_equal(ours.indptr, theirs.indptr, strict=True)
    np.testing.assert_array_equal(ours.indices, theirs.indices, strict=True)
    np.testing.assert_allclose(ours.data, theirs.data, rtol=tolerance)


def assert_same(name, documents, later, tolerance=1e-12, n_jobs=None, **arguments):
    ours, theirs = getattr(fe, name)(n_jobs=n_jobs, **arguments), getattr(peer, name)(**arguments)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            expected = theirs.fit_transform(documents)
        except ValueError as error:
            with pytest.raises(ValueError, match=str(error)[:20]):
                ours.fit(documents)
            return
        assert_equal(ours.fit_transform(documents), expected, tolerance)
        assert_equal(ours.transform(later), theirs.transform(later), tolerance)
        assert_equal(ours.transform(iter(later)), theirs.transform(later), tolerance)
        assert_equal(ours.transform(later[:1]), theirs.transform(later[:1]), tolerance)
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert ours.vocabulary_ == theirs.vocabulary_
    assert ours.fixed_vocabulary_ == theirs.fixed_vocabulary_
    assert hasattr(ours, "idf_") == hasattr(theirs, "idf_")
    if hasattr(theirs, "idf_"):
        assert ours.idf_.dtype == theirs.idf_.dtype
        np.testing.assert_allclose(ours.idf_, theirs.idf_, rtol=tolerance)


@settings(max_examples=400)
@given(texts, texts, options)
def test_words_are_counted_as_scikit_learn_does(documents, later, arguments):
    assert_same("CountVectorizer", documents, later, **arguments)


@settings(max_examples=150)
@given(texts, texts, options, st.sampled_from(["char", "char_wb"]))
def test_characters_are_counted_as_scikit_learn_does(documents, later, arguments, analyzer):
    assert_same("CountVectorizer", documents, later, analyzer=analyzer, **arguments)


@settings(max_examples=100)
@given(texts, texts, options, weights)
def test_weights_are_scikit_learns(documents, later, arguments, weighting):
    assert_same("TfidfVectorizer", documents, later, **arguments, **weighting)


@given(
    texts, texts, options, st.sampled_from([list, set, lambda v: {t: i for i, t in enumerate(v)}])
)
def test_a_given_vocabulary_is_used(documents, later, arguments, container):
    terms = ["the", "cat", "a", "안", "the cat", "The", "", "οδος", "x1 _", "internationalization"]
    assert_same("TfidfVectorizer", documents, later, vocabulary=container(terms), **arguments)


FUNCTIONS = [
    {"tokenizer": lambda text: text.split(",")},  # "a b" + "c" and "a" + "b c" are one term
    {"preprocessor": str.upper},
    {"analyzer": str.split},
    {"analyzer": lambda text: [ord(c) - 100 for c in text]},
    {"analyzer": pairwise},
]


@settings(max_examples=120)
@given(texts, texts, options, st.sampled_from(FUNCTIONS))
def test_functions_are_honoured(documents, later, arguments, functions):
    assert_same("CountVectorizer", documents, later, **arguments, **functions)


def test_every_character_is_split_and_folded_as_python_does():
    codes = [*range(0x3400), *range(0xD700, 0xE100), *range(0xF900, 0x11000)]
    codes += [*range(0x1D400, 0x1D800), *range(0x10FFF0, 0x110000)]
    documents = [" ".join(f"a{chr(c)}Σ" for c in codes[start::50]) for start in range(50)]
    for strip in (None, "unicode", "ascii"):
        assert_same("CountVectorizer", documents, documents[:2], strip_accents=strip)


@pytest.mark.parametrize("n_jobs", [1, 5])
def test_many_shards_with_tokens_that_hold_spaces(n_jobs):
    random = np.random.default_rng(0)
    pieces = np.array(["a", "b", " ", "\x01", ",", ",", "é", "longer than a slot"])
    documents = ["".join(random.choice(pieces, 300)) for _ in range(150)]
    arguments = {"token_pattern": "[^,]*", "ngram_range": (1, 3), "n_jobs": n_jobs}
    assert_same("CountVectorizer", documents, documents[:9], **arguments)


@pytest.mark.parametrize("ngram_range", [(1, 3), (2, 3)])
@pytest.mark.parametrize(
    ("arguments", "oddities"),
    [
        ({"token_pattern": r"\S+", "stop_words": ["b"]}, []),
        ({"token_pattern": r"\S+"}, ["a\x01", "c\x01b", "\x01"]),
        ({"token_pattern": "[^,]*", "preprocessor": lambda t: t.replace("b ", "b,")}, []),
        ({"analyzer": "char"}, ["\x01"]),
        ({"analyzer": "char_wb"}, []),
    ],
)
def test_very_common_and_very_rare_units(arguments, oddities, ngram_range):
    """The n-grams of the first are spread over shards, and those of the second passed over."""
    random = np.random.default_rng(0)
    words = np.array(["a", "b", "c", "ab", *oddities, *map(chr, range(0x4E00, 0x5E00))])
    ranks = (random.zipf(1.4, (900, 40)) - 1) % len(words)
    documents = list(map(" ".join, words[ranks]))
    arguments = arguments | {"ngram_range": ngram_range, "min_df": 2, "max_features": 2000}
    assert_same("CountVectorizer", documents, documents[:9], n_jobs=5, **arguments)


def test_many_long_terms_are_sorted():
    words = [f"{'prefix' * (i % 5)}{i * 7919 % 100_003}" for i in range(70_000)]
    documents = [" ".join(words), "x" * 300_000 + " é" * 200_000 + " end"]
    assert_same("CountVectorizer", documents, documents, n_jobs=3)


@pytest.mark.parametrize(
    "arguments",
    [
        {"min_df": 2},
        {"ngram_range": (1, 2), "stop_words": "english", "max_features": 3000},
        {"ngram_range": (2, 3), "analyzer": "char_wb", "max_df": 0.1},
    ],
)
def test_real_text(data, arguments):
    with open(data / "wiki.jsonl", encoding="utf-8") as wiki:
        documents = [json.loads(next(wiki))["text"] for _ in range(30)]
    with open(data / "ko_reviews.tsv", encoding="utf-8") as reviews:
        documents += [next(reviews) for _ in range(4000)]
    assert_same("TfidfVectorizer", documents[::2], documents[1::2], n_jobs=3, **arguments)


DOCUMENTS = ["The cat sat on the mat.", "", "A café, the cat's café", "dogs sat"] * 9


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.uint16, bool, np.float32, float])
def test_the_type_of_counts(dtype):
    assert_same("CountVectorizer", DOCUMENTS, DOCUMENTS, dtype=dtype, max_features=4)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-6), (np.int64, 1e-12)])
def test_the_type_of_weights(dtype, tolerance):
    assert_same("TfidfVectorizer", DOCUMENTS, DOCUMENTS, tolerance, dtype=dtype)


@pytest.mark.skipif("sparse_interface" not in get_config(), reason="new in scikit-learn 1.9")
def test_sparse_arrays_are_returned_where_scikit_learn_is_set_to():
    with config_context(sparse_interface="sparray"):
        assert_same("TfidfVectorizer", DOCUMENTS * 3, DOCUMENTS)


def test_rows_become_their_terms_again():
    ours, theirs = (module.CountVectorizer().fit(DOCUMENTS) for module in (fe, peer))
    counts = theirs.transform(DOCUMENTS)
    counts.data[0] = 0
    for rows in (counts, counts.toarray()):
        found, wanted = ours.inverse_transform(rows), theirs.inverse_transform(rows)
        assert list(map(list, found)) == list(map(list, wanted))
        assert found[0].dtype.kind == "U"
    assert counts.data[0] == 0


def test_bytes_files_and_file_names(tmp_path):
    encoded = [text.encode("latin-1") for text in DOCUMENTS[:4]]
    assert_same("CountVectorizer", encoded, encoded, encoding="latin-1")
    assert_same("CountVectorizer", encoded, encoded, decode_error="ignore", analyzer="char")
    paths = [tmp_path / f"{i}.txt" for i in range(4)]
    for path, content in zip(paths, encoded, strict=True):
        path.write_bytes(content)
    assert_same("CountVectorizer", paths, paths, input="filename", encoding="latin-1")
    ours = fe.CountVectorizer(input="file").fit_transform(map(io.StringIO, DOCUMENTS))
    assert_equal(ours, peer.CountVectorizer().fit_transform(DOCUMENTS))
    with pytest.raises(UnicodeDecodeError):
        fe.CountVectorizer().fit(encoded)


@pytest.mark.parametrize(
    ("hook", "replacement"),
    [
        ("build_analyzer", lambda self: lambda text: [text[:3], text[:2]]),
        ("build_tokenizer", lambda self: str.split),
        ("build_preprocessor", lambda self: str.title),
        ("decode", lambda self, text: text[::-1]),
        ("get_stop_words", lambda self: {"cat"}),
        ("_word_ngrams", lambda self, tokens, stop_words=None: tokens[::2]),
    ],
)
def test_a_subclass_may_replace_a_step(hook, replacement):
    ours, theirs = (
        type("Own", (module.TfidfVectorizer,), {hook: replacement})(ngram_range=(1, 2))
        for module in (fe, peer)
    )
    assert_equal(ours.fit_transform(DOCUMENTS), theirs.fit_transform(DOCUMENTS))
    assert_equal(ours.transform(DOCUMENTS), theirs.transform(DOCUMENTS))


def test_runs_of_one_class_are_compiled():
    for pattern in COMPILED + OTHER:
        analysis = Analysis(fe.CountVectorizer(token_pattern=pattern, strip_accents="unicode"))
        assert (analysis.tokenizer is not None) == (pattern in COMPILED), pattern


@pytest.mark.parametrize("name", ["CountVectorizer", "TfidfVectorizer"])
def test_arguments_have_scikit_learns_defaults(name):
    ours, theirs = getattr(fe, name)(), getattr(peer, name)()
    assert theirs.get_params().items() <= ours.get_params().items()
    assert isinstance(ours, type(theirs))


@pytest.mark.parametrize("name", sorted(peer.TfidfVectorizer().get_params().keys() - {"dtype"}))
def test_a_wrong_argument_is_refused_by_name(name):
    for value in [-1, 1.5] if name in ("encoding", "token_pattern") else [-1, 1.5, "other"]:
        for module in (fe, peer):
            if (module, name, value) != (peer, "vocabulary", "other"):  # it takes the letters
                with pytest.raises((TypeError, ValueError), match=name):
                    module.TfidfVectorizer(**{name: value}).fit(DOCUMENTS)


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        ({"tokenizer": str.split, "token_pattern": r"\w+"}, "token_pattern"),
        ({"analyzer": "char", "stop_words": "english"}, "stop_words"),
        ({"analyzer": "char_wb", "tokenizer": str.split}, "tokenizer"),
        ({"analyzer": str.split, "ngram_range": (1, 2)}, "ngram_range"),
        ({"analyzer": str.split, "preprocessor": str.upper}, "preprocessor"),
    ],
)
def test_an_argument_without_effect_is_named(arguments, unused):
    with pytest.warns(UserWarning, match=f"The parameter '{unused}' will not be used"):
        fe.CountVectorizer(**arguments).fit(DOCUMENTS)


def test_a_few_short_texts_keep_their_rows_however_they_are_cut_into_pieces(monkeypatch):
    monkeypatch.setattr("fastembed.models.analysis.PIECE", 8)
    texts = ["the first text is long", "so is the second", "third"]
    model = fe.CountVectorizer().fit(texts)
    assert model.transform(texts).sum(axis=1).ravel().tolist() == [[5, 4, 1]]
