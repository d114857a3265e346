import unicodedata

import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st

from fastembed._core.keys import KeyTable
from fastembed.text.subwords import Subwords

WORDS = st.lists(st.text(max_size=12) | st.text("aé한글ㅋ😀<>", max_size=9), unique=True)


def rows_of(subwords, words, workers=1):
    offsets, buckets = subwords.buckets(KeyTable(words), workers)
    assert (offsets.dtype, buckets.dtype, offsets[0]) == (np.int64, np.int32, 0)
    return [row.tolist() for row in np.split(buckets, offsets[1:])[:-1]]


@given(WORDS, st.integers(0, 4), st.integers(4, 8), st.sampled_from([1, 97, 2**31 - 1]))
def test_buckets_equal_gensims(words, min_n, max_n, bucket):
    subwords = Subwords(min_n, max_n, bucket)
    expected = [ft_ngram_hashes(word, min_n, max_n, bucket) for word in words]
    assert rows_of(subwords, words) == expected
    assert [subwords.of(word).tolist() for word in words] == expected


def test_many_keys_on_many_threads():
    words = [f"{i}한" * (i % 5) + str(i) for i in range(20_000)]
    assert rows_of(Subwords(), words, 7) == [Subwords().of(word).tolist() for word in words]


def test_the_end_of_a_line_has_none_and_an_integer_has_those_of_its_digits():
    assert rows_of(Subwords(), ["</s>", -120]) == [[], Subwords().of("-120").tolist()]


@pytest.mark.parametrize("settings", [(3, 0, 10), (0, 0, 10), (4, 3, 10), (3, 6, 0)])
def test_no_ngrams(settings):
    subwords = Subwords(*settings)
    assert (subwords.bucket, rows_of(subwords, ["word", ""])) == (0, [[], []])


def test_jamo_are_unicodes_decomposition_of_hangul_and_of_nothing_else():
    syllables = [chr(code) for code in range(0xAC00, 0xD7A4)]
    letters = [unicodedata.normalize("NFD", syllable) for syllable in syllables]
    split, plain = Subwords(1, 5, jamo=True), Subwords(1, 5)
    assert rows_of(split, syllables) == rows_of(plain, letters) == rows_of(split, letters)
    others = ["é", "ㅋㅋ", "\uabff\ud7a4", "😀が", "\ud800"]
    assert rows_of(split, others) == rows_of(plain, others)
    assert split.of("é먹다!").tolist() == plain.of("é\u1106\u1165\u11a8\u1103\u1161!").tolist()


@pytest.mark.parametrize(
    "setting", [{"min_n": -1}, {"max_n": 256}, {"max_n": 2.5}, {"bucket": 2**31}, {"jamo": "no"}]
)
def test_bad_settings_are_refused_by_name(setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        Subwords(**setting)
