import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastembed.models.ngram import NgramModel
from tests.counts.ngram.naive import assert_same_arpa

# As SRILM prunes: "b a" is gone, though "a b a" is listed.
TINY = """\
\\data\\
ngram 1=5
ngram 2=3
ngram 3=2

\\1-grams:
-0.7\t</s>
-99\t<s>\t-0.3
-1.5\t<unk>
-0.5\ta\t-0.2
-0.6\tb\t-0.1

\\2-grams:
-0.25\t<s> a\t-0.05
-0.4\ta b\t-0.15
-0.45\tb </s>

\\3-grams:
-0.125\t<s> a b
-0.35\ta b a

\\end\\
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "lm.arpa").write_bytes(text.encode(options.get("encoding", "utf-8")))
        return NgramModel.load_arpa(tmp_path / "lm.arpa", **options)

    return read


def terms(model):
    return model.score_batch(["a b a z b"], per_token=True)[0].tolist()


def test_backing_off_follows_the_format(read):
    assert terms(read(TINY)) == pytest.approx([-0.25, -0.125, -0.35, -0.2 - 1.5, -0.6, -0.45])


@pytest.mark.parametrize(
    "text",
    [
        TINY.replace("\n", "\r\n"),
        TINY.replace("\n", "\r"),
        TINY.replace("\t", "  ").replace("\n", " \n"),
        TINY.replace("\n\n", "\n").rstrip(),
        TINY.replace("\n", "\n\n"),
        TINY.replace("ngram 1=", "ngram  1=      "),
        TINY.replace("<unk>", "<UNK>"),
        TINY.replace("-99", "-inf").replace("-0.125", "-1.25E-1"),
        TINY.replace("a b a", "a b a\t0"),
        "\ufeff" + TINY,
        "A model of\n\\two\\ words\n\n" + TINY,
    ],
    ids=lambda text: "",
)
def test_other_ways_to_write_the_same_file(read, text):
    assert terms(read(text)) == terms(read(TINY))


def test_other_encodings_and_a_missing_unknown_word(read):
    assert "é" in read(TINY.replace("b", "é"), encoding="latin-1")
    model = read(TINY.replace("1=5", "1=4").replace("-1.5\t<unk>\n", ""))
    assert model.score("z", False, False) == -100


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ngram 2=3", "ngram 3=3", "line 3: expected 'ngram 2=COUNT'"),
        ("ngram 2=3", "ngram 2=4", "line 18: the 2-grams end after 3, but the header promises 4"),
        ("ngram 2=3", "ngram 2=2", "line 18: the 2-grams end after 3, but the header promises 2"),
        ("ngram 2=3", "ngram 2=4000000000", "line 18: .* promises 4,000,000,000"),
        ("ngram 2=3", "ngram 2=99999999999", "line 3: the limits"),
        ("ngram 3=2\n", "", r"line 13: .*highest order has no backoff"),
        ("\\2-grams:", "\\3-grams:", r"line 13: expected \\2-grams:"),
        ("-0.4\ta b", "-0,4\ta b", "line 15: expected a finite number.*-0,4"),
        ("-0.4\ta b", "nan\ta b", "line 15: expected a finite number"),
        ("-0.15", "1e99", "line 15: expected a finite number"),
        ("-0.4\ta b", "0.4\ta b", "line 15: .*cannot be above 0"),
        ("-0.45\tb </s>", "-0.45\tb", "line 16: expected a log10 probability, 2 word"),
        ("-0.45\tb </s>", "-0.45\tb a b 0 0", "line 16: expected a log10 probability, 2 word"),
        ("-0.45\tb </s>", "-0.45\tb c", "line 16: .*not among the 1-grams.*b c"),
        ("-0.45\tb </s>", "-0.45\ta b", "line 16: this n-gram was listed before"),
        ("-0.6\tb", "-0.6\ta", "line 11: this n-gram was listed before"),
        ("a b a", "b b a", "line 20: its context"),
        ("-0.7\t</s>", "-0.7\tc", "line 13: the 1-grams end without </s>"),
        ("\\end\\\n", "", r"line 22: expected \\end\\, but the file ends"),
        ("\\end\\\n", "\\end\\\n\nmore\n", "line 24: nothing may follow"),
        ("\\data\\", "data", "is not an ARPA file"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(ValueError, match=f"lm.arpa,? {message}"):
        read(TINY.replace(old, new))


def test_the_line_is_right_far_into_a_file(read, kenlm_arpa):
    lines = kenlm_arpa.split("\n")
    lines[40_000] = "?" + lines[40_000]
    with pytest.raises(ValueError, match="line 40001: expected a finite number"):
        read("\n".join(lines))


@given(st.integers(0, len(TINY)), st.integers(0, 12), st.text("\\\n\t -.0123e=ab<s>\0", max_size=4))
def test_an_edited_file_loads_or_is_refused(read, at, cut, insert):
    try:
        model = read(TINY[:at] + insert + TINY[at + cut :])
    except ValueError as error:
        message = str(error)
    else:
        assert np.isfinite(terms(model)).all()
        return
    assert "lm.arpa, line" in message or "not an ARPA file" in message


def test_kenlms_file_loads_in_any_order(read, reference, kenlm_arpa, test_lines, tmp_path):
    expected = np.loadtxt(reference / "kenlm_scores.tsv")[:, 0]
    model = NgramModel.load_arpa(reference / "kenlm_order3.arpa.xz")
    assert model.score_batch(test_lines) == pytest.approx(expected, 1e-6)
    header, *sections, end = (part.split("\n") for part in kenlm_arpa.split("\n\n"))
    shuffled = ([title, *random.Random(0).sample(rows, len(rows))] for title, *rows in sections)
    model = read("\n\n".join(map("\n".join, [header, *shuffled, end])))
    assert model.score_batch(test_lines) == pytest.approx(expected, 1e-6)
    model.save_arpa(tmp_path / "again.arpa")
    assert_same_arpa((tmp_path / "again.arpa").read_text("utf-8"), kenlm_arpa, 1e-6)


@pytest.mark.parametrize(("order", "name"), [(1, "m.arpa"), (4, "m.arpa"), (9, "m.arpa.gz")])
def test_a_file_reads_back_exactly(tmp_path, order, name):
    rows = np.random.default_rng(0).zipf(1.2, (50_000 if order == 4 else 200, 5)) % 1000
    odd = ["\\end\\", "x" * 5000, "a\xa0b", "-1.5", "\0"]
    model = NgramModel([*rows.astype(str).tolist(), odd], order, workers=1)
    model.save_arpa(tmp_path / name)
    loaded = NgramModel.load_arpa(tmp_path / name)
    assert loaded.keys == model.keys
    np.testing.assert_equal(loaded._trie.levels, model._trie.levels)


@pytest.mark.parametrize(("order", "prune"), [(2, None), (5, None), (4, [1, 1, 2])])
def test_kenlm_reads_our_file_and_agrees(kenlm, reference, test_lines, tmp_path, order, prune):
    model = NgramModel(reference / "small.txt", order, prune=prune)
    model.save_arpa(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa"))
    for bos, eos in ((True, True), (False, True), (True, False)):
        expected = [p for line in test_lines for p, *_ in theirs.full_scores(line, bos, eos)]
        ours = np.concatenate(model.score_batch(test_lines, bos, eos, per_token=True))
        assert ours == pytest.approx(expected, abs=1e-5)


def test_what_the_format_cannot_hold_is_refused(tmp_path):
    path = tmp_path / "m.arpa"
    path.write_text("old")
    for words, message in [
        (["a b"], "'a b'"),
        ([""], "''"),
        (["\ud800"], "ud800"),
        ([5, "5"], "5"),
    ]:
        with pytest.raises(ValueError, match=f"an ARPA file cannot .*{message}"):
            NgramModel([words]).save_arpa(path)
    for smoothing in ("mle", "add-k"):
        with pytest.raises(ValueError, match="backs off"):
            NgramModel(["a b"], 2, smoothing).save_arpa(path)
    with pytest.raises(ValueError, match="use save_arpa"):
        NgramModel(["a b"]).save(path)
    assert path.read_text() == "old"


def test_integer_tokens_come_back_as_text(tmp_path):
    model = NgramModel([[5, -7, "힣"], [5, 10**20]])
    model.save_arpa(tmp_path / "m.arpa")
    loaded = NgramModel.load_arpa(tmp_path / "m.arpa")
    assert loaded.keys == list(map(str, model.keys))
    assert loaded.score("5 -7 힣") == model.score([5, -7, "힣"])
