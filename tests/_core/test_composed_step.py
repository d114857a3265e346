"""One update of FastText and of Doc2Vec, and one of inference, beside the formulas in NumPy."""

import numpy as np
import pytest

from fastembed._core.word2vec import Inference, WordEpoch
from fastembed.training.settings import Form
from fastembed.training.weights import stride_for
from tests._core.test_word_step import ALL_KEPT, LAYERS, TREE, UNIFORM, WORDS, only

RATE, WINDOW, BUCKETS = 0.1, 2, 50
SIZES = [1, 7, 50, 100, 128, 300]


class Weights(dict):
    """Matrices by name, without padding."""

    def __init__(self, size, width):
        random = np.random.default_rng(size)
        shapes = {"words": WORDS, "ngrams": BUCKETS, "tags": 4, "filler": 1}
        shapes = {name: (rows, size) for name, rows in shapes.items()}
        shapes |= dict.fromkeys(["negatives", "nodes"], (WORDS, width))
        for name, shape in shapes.items():
            self[name] = (random.normal(size=shape) / (3 * width) ** 0.25).astype(np.float32)


def padded(matrix):
    return np.pad(matrix, [(0, 0), (0, stride_for(matrix.shape[1]) - matrix.shape[1])])


def train(before, form, ids, at, layers, use_inputs):
    """The weights after a chunk of one token. Tables are trained in place, and matrices padded."""
    negative, hs = LAYERS[layers]
    after = {name: matrix.copy() for name, matrix in before.items()}
    spread = {name: padded(after[name]) for name in ("negatives", "nodes")}
    job = WordEpoch(form, WORDS, np.array([at]), 1, RATE, RATE, 7, 1)
    job.use_text(np.array(ids, np.int32), np.array([0, len(ids)]), ALL_KEPT)
    use_inputs(job, after, spread)
    if negative:
        job.use_negatives(spread["negatives"], 0, UNIFORM, negative)
    if hs:
        job.use_tree(spread["nodes"], 0, *TREE.arrays)
    job.run()
    for name, matrix in spread.items():
        after[name], padding = np.hsplit(matrix, [before[name].shape[1]])
        assert not padding.any()
    changed = np.flatnonzero((after["negatives"] != before["negatives"]).any(axis=1))
    negatives = [word for word in changed if word != ids[at]]
    assert len(negatives) == negative
    return after, outputs_of(ids[at], negatives, hs)


def outputs_of(word, negatives, hs):
    outputs = [("negatives", word, 1)] * bool(negatives) + [("negatives", n, 0) for n in negatives]
    return outputs + [("nodes", node, 1 - branch) for node, branch in TREE.path(word)] * hs


def formula(before, inputs, outputs, combine="mean"):
    """One step of gradient descent. An input is a list of bags, each a list of (matrix, row)."""
    new = {name: matrix.astype(float) for name, matrix in before.items()}
    for bags in inputs:
        rows = np.array([before[name][row] for bag in bags for name, row in bag], float)
        x = {"mean": rows.mean(axis=0), "sum": rows.sum(axis=0), "concat": rows.ravel()}[combine]
        gradient = 0
        for name, row, label in outputs:
            step = RATE * (label - 1 / (1 + np.exp(-x @ before[name][row])))
            new[name][row] += step * x
            gradient += step * before[name][row]
        shares = np.broadcast_to(gradient.reshape(-1, rows.shape[1]), rows.shape)
        for bag, share in zip(bags, shares / (len(rows) if combine == "sum" else 1), strict=False):
            for name, row in set(bag):
                new[name][row] += share
    return new


def assert_same(after, expected, before):
    assert any((after[name] != before[name]).any() for name in ("words", "tags"))
    for name in after:
        np.testing.assert_allclose(after[name], expected[name], atol=4e-6, err_msg=name)


NGRAMS = {8: [1, 2, 3], 40: [3, 3, 3, 9, 49], 900: [], 77: list(range(10, 40)), 3: [5]}


def train_subwords(before, form, ids, at, layers, locks=(None, None)):
    lists = [NGRAMS.get(word, []) for word in range(WORDS)]
    starts, buckets = np.cumsum([0, *map(len, lists)]), np.concatenate(lists).astype(np.int32)

    def use_inputs(job, tables, _):
        job.use_subwords(tables["words"], locks[0], tables["ngrams"], locks[1], starts, buckets)

    return train(before, form, ids, at, layers, use_inputs)


def bag(word):
    return [("words", word), *(("ngrams", bucket) for bucket in NGRAMS[word])]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("layers", LAYERS)
@pytest.mark.parametrize(
    ("ids", "at", "mode"),
    [
        ([8, 3, 40], 1, "skip-gram"),
        ([77, 3, 77], 1, "skip-gram"),
        ([900, 3], 1, "skip-gram"),
        ([3, 8, 40, 900, 77, 8, 3], 3, "mean"),
        ([40, 3, 900], 1, "sum"),
    ],
)
def test_a_fasttext_update_equals_the_formula(isa, size, layers, ids, at, mode):
    before, form = (
        Weights(size, size),
        Form(size, WINDOW, False, mode == "skip-gram", mode != "sum"),
    )
    after, outputs = train_subwords(before, form, ids, at, layers)
    bags = [bag(word) for word in ids[max(0, at - WINDOW) : at] + ids[at + 1 :][:WINDOW]]
    inputs, combine = ([[b] for b in bags], "mean") if form.skip_gram else ([bags], mode)
    assert_same(after, formula(before, inputs, outputs, combine), before)


def test_locks_scale_what_each_row_of_a_bag_learns(isa):
    before, form = Weights(20, 20), Form(20, WINDOW, False, False, True)
    locks = [np.linspace(0, 1, rows, dtype=np.float32) for rows in (WORDS, BUCKETS)]
    free, _ = train_subwords(before, form, [8, 3, 77], 1, "tree")
    locked, _ = train_subwords(before, form, [8, 3, 77], 1, "tree", locks)
    for name, factors in zip(["words", "ngrams"], locks, strict=True):
        expected = factors[:, None] * (free[name] - before[name])
        np.testing.assert_allclose(locked[name] - before[name], expected, atol=1e-6)


@pytest.mark.parametrize("sg", [False, True])
def test_a_runaway_score_shrinks_each_row_of_a_bag_once(isa, sg):
    words, ngrams, outputs = (np.zeros((n, 16), np.float32) for n in (WORDS, BUCKETS, WORDS))
    words[1, 0] = ngrams[4, 0] = 3
    outputs[5, 0] = 18
    job = WordEpoch(Form(16, 1, False, sg, True), WORDS, np.array([1]), 1, RATE, RATE, 7, 1)
    job.use_text(np.array([1, 2], np.int32), np.array([0, 2]), ALL_KEPT)
    starts = np.where(np.arange(WORDS + 1) > 1, 2, 0)
    job.use_subwords(words, None, ngrams, None, starts, np.array([4, 4], np.int32))
    job.use_negatives(outputs, 0, only(5), 1)
    job.run()
    assert (words[1, 0], ngrams[4, 0], outputs[5, 0]) == pytest.approx((2, 2, 12))


# Mode: the window, skip-gram, the tags, the text, and the position that is trained.
DOCUMENT_MODES = {
    "dbow": (0, False, [2], [8, 40, 3], 1),
    "dbow with two tags": (0, True, [3, 1], [8, 40, 3], 1),
    "dbow with words": (WINDOW, True, [2], [8, 40], 1),
    "mean": (WINDOW, False, [3, 0], [5, 8, 40, 3, 8, WORDS - 1, 6], 3),
    "mean of a tag alone": (WINDOW, False, [1], [40], 0),
    "sum": (WINDOW, False, [2], [8, 40, 3], 1),
    "concat": (WINDOW, False, [2], [5, 8, 40, 3, 8, WORDS - 1, 6], 3),
    "concat at the edges": (WINDOW, False, [3, 1], [8, 40], 1),
}


def document_inputs(form, tags, ids, at):
    """The bags of the tags and then of the window."""
    places = [p for p in range(at - form.window, at + form.window + 1) if p != at]
    rows = [("words", ids[p]) if 0 <= p < len(ids) else ("filler", 0) for p in places]
    rows = [row for row in rows if form.tag_count or row[0] == "words"]
    return [[row] for row in [("tags", tag) for tag in tags] + rows]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("layers", LAYERS)
@pytest.mark.parametrize("mode", DOCUMENT_MODES)
def test_a_doc2vec_update_equals_the_formula(isa, size, layers, mode):
    window, sg, tags, ids, at = DOCUMENT_MODES[mode]
    combine = "mean" if "dbow" in mode else mode.split()[0]
    form = Form(size, window, False, sg, combine != "sum", len(tags) * (combine == "concat"))
    before = Weights(size, form.output_size)

    def use_inputs(job, tables, spread):
        job.use_inputs(spread.setdefault("words", padded(tables["words"])))
        job.use_tags(tables["tags"], None, np.array([0, len(tags)]), np.array(tags, np.int32))
        job.use_filler(tables["filler"])

    after, outputs = train(before, form, ids, at, layers, use_inputs)
    bags = document_inputs(form, tags, ids, at)
    inputs = [[b] for b in bags] if sg else [bags]
    assert_same(after, formula(before, inputs, outputs, combine), before)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("combine", ["dbow", "mean", "sum", "concat"])
def test_inference_trains_the_tag_alone_by_the_formula(isa, size, combine):
    # The last rows are in play, since nothing may be read past them.
    ids, negative = [WORDS - 1, WORDS - 2], WORDS - 3
    form = Form(
        size, WINDOW * (combine != "dbow"), False, False, combine != "sum", combine == "concat"
    )
    before = Weights(size, form.output_size)
    before["tags"][:] = 0
    for matrix in before.values():
        matrix.flags.writeable = False
    job = Inference(form, WORDS, np.array([0, 1]), 1, RATE, RATE, 7, 1)
    job.use_text(np.array(ids, np.int32), np.array([0, 2]), ALL_KEPT)
    job.use_inputs(before["words"])
    job.use_filler(before["filler"])
    job.use_negatives(before["negatives"], 0, only(negative), 1)
    job.use_tree(before["nodes"], 0, *TREE.arrays)
    job.run()

    # The second word is scored before the first one's step is taken.
    steps = (
        formula(
            before,
            [document_inputs(form, [0], ids, at)],
            outputs_of(ids[at], [negative], 1),
            combine.replace("dbow", "mean"),
        )
        for at in (0, 1)
    )
    np.testing.assert_allclose(job.vectors[0], sum(s["tags"][0] for s in steps), atol=4e-6)
