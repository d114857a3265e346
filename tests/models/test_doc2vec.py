import io
import signal

import gensim
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed._core import word2vec as kernel
from fastembed.cli import main
from fastembed.models.doc2vec import TaggedDocument, TaggedLineDocument
from tests.training.test_stability import INPUTS

SMALL = {"vector_size": 20, "min_count": 1, "workers": 1, "sample": 0}
MODES = {
    "dbow": {"dm": 0},
    "dbow with words": {"dm": 0, "dbow_words": 1},
    "dbow tree": {"dm": 0, "hs": 1, "negative": 0},
    "mean": {},
    "mean tree": {"hs": 1, "negative": 0},
    "sum": {"dm_mean": 0},
    "concat": {"dm_concat": 1, "window": 1},
}


def documents(count, seed=0):
    """Document n is on topic n % 5, and half of its words belong to that topic."""
    random = np.random.default_rng(seed)
    topics = np.where(random.random((count, 40)) < 0.5, np.arange(count)[:, None] % 5, 5)
    return np.char.add(
        "w", (30 * topics + random.integers(30, size=topics.shape)).astype(str)
    ).tolist()


TEXT = documents(400)


def topic_accuracy(vectors, known):
    centres = np.stack([known[topic::5].mean(axis=0) for topic in range(5)])
    scores = (vectors - known.mean(axis=0)) @ (centres - known.mean(axis=0)).T
    return np.mean(scores.argmax(axis=1) == np.arange(len(vectors)) % 5)


@pytest.fixture(scope="module", params=MODES)
def trained(request):
    return fe.Doc2Vec(TEXT, epochs=20, **SMALL, **MODES[request.param])


@pytest.mark.parametrize("mode", MODES)
def test_trained_and_inferred_vectors_tell_the_topic_as_well_as_gensims(mode):
    def accuracies(library):
        tagged = [TaggedDocument(words, [n]) for n, words in enumerate(TEXT)]
        model = library.Doc2Vec(tagged, epochs=20, **SMALL, **MODES[mode])
        inferred = np.stack([model.infer_vector(words) for words in documents(200, 1)])
        return np.array([topic_accuracy(v, model.dv.vectors) for v in (model.dv.vectors, inferred)])

    ours, theirs = accuracies(fe), accuracies(gensim.models)
    assert (ours > np.maximum(0.8, theirs - 0.05)).all(), (ours, theirs)


def test_inference_repeats_alone_in_any_batch_and_after_loading(trained, tmp_path):
    new = [*documents(60, 1), [], ["unknown"], ["w1", "unknown"], documents(1, 2)[0] * 300]
    trained.save(tmp_path / "model.fe")
    before = (tmp_path / "model.fe").read_bytes()
    alone = np.stack([trained.infer_vector(words) for words in new])
    assert list(alone.any(axis=1)[-4:]) == [False, False, True, True]
    np.testing.assert_array_equal(trained.infer_vectors(new[::-1], workers=3)[::-1], alone)
    np.testing.assert_array_equal(
        fe.load(tmp_path / "model.fe", mmap="r").infer_vectors(new), alone
    )
    trained.save(tmp_path / "model.fe")
    assert (tmp_path / "model.fe").read_bytes() == before


def test_inference_takes_each_kind_of_text_and_opens_no_file(tmp_path):
    model = fe.Doc2Vec([" ".join(words) for words in TEXT], **SMALL)
    expected = model.infer_vectors(TEXT[:3])
    texts = [" ".join(words) for words in TEXT[:3]]
    for source in (texts, fe.Corpus(texts), (TaggedDocument(w, ["x"]) for w in TEXT[:3])):
        np.testing.assert_array_equal(model.infer_vectors(source), expected)
    np.testing.assert_array_equal(model.infer_vector(texts[0]), expected[0])
    assert model.similarity_unseen_docs(texts[0], TEXT[0]) == pytest.approx(1)
    assert model.infer_vectors([]).shape == (0, 20)
    (tmp_path / "notes").write_text(texts[0])
    assert not model.infer_vector(str(tmp_path / "notes")).any()
    with pytest.raises(TypeError, match="not one str"):
        model.infer_vectors(texts[0])
    with pytest.raises(ValueError, match="tokenize="):
        fe.Doc2Vec(TEXT, **SMALL).infer_vector(texts[0])


def test_ctrl_c_stops_the_inference_of_one_long_document():
    model = fe.Doc2Vec(TEXT, epochs=1, **SMALL)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            model.infer_vector(TEXT[0], epochs=10**12)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_every_kind_of_source_gives_the_same_model(tmp_path):
    text = [*TEXT[:50], [], *TEXT[50:100]]
    path = tmp_path / "text"
    path.write_text("".join(" ".join(words) + "\n" for words in text))
    tagged = [TaggedDocument(words, [n]) for n, words in enumerate(text)]
    expected = fe.Doc2Vec(text, **SMALL).dv
    assert expected.index_to_key == list(range(101))
    assert list(TaggedLineDocument(path)) == tagged
    for source in (
        path,
        TaggedLineDocument(path),
        TaggedLineDocument(io.StringIO(path.read_text())),
        tagged,
        iter(tagged),
        pd.Series(tagged),
        [TaggedDocument(" ".join(words), np.int64(n)) for n, words in enumerate(text)],
        gensim.models.doc2vec.TaggedLineDocument(str(path)),
    ):
        model = fe.Doc2Vec(**SMALL)
        model.build_vocab(source)
        model.train(source, total_examples=model.corpus_count, epochs=model.epochs)
        np.testing.assert_array_equal(model.dv.vectors, expected.vectors)


@pytest.mark.parametrize("mode", ["dbow", "mean", "concat"])
def test_a_long_document_is_trained_whole_and_an_empty_one_keeps_its_row(mode):
    shared = [f"w{150 + n % 30}" for n in range(10_500)]
    long = [[*shared, *np.ravel(documents(200, 1)[topic::5]).tolist()] for topic in range(2)]
    text = [*TEXT, [], ["rare"], *long]
    dv = fe.Doc2Vec(text, **SMALL | {"min_count": 2}, **MODES[mode]).dv
    assert len(dv) == 404
    assert not dv[[400, 401]].any()
    assert dv.similarity(400, 0) == 0
    difference = dv.vectors[:400:5].mean(axis=0) - dv.vectors[1:400:5].mean(axis=0)
    assert fe.KeyedVectors.cosine_similarities(dv[402] - dv[403], difference[None])[0] > 0.5


@given(
    st.lists(
        st.lists(st.integers(-5, 10**12) | st.text(max_size=2), max_size=3), min_size=1, max_size=6
    )
)
def test_each_tag_has_one_row_with_integers_first_and_rising(tags):
    model = fe.Doc2Vec(**SMALL)
    model.build_vocab([TaggedDocument(words, own) for words, own in zip(TEXT, tags, strict=False)])
    flat = [tag for own in tags for tag in own]
    numbers = sorted({tag for tag in flat if isinstance(tag, int)})
    assert model.dv.index_to_key == [
        *numbers,
        *dict.fromkeys(t for t in flat if isinstance(t, str)),
    ]
    for tag in flat:
        assert model.dv.get_vecattr(tag, "doc_count") == flat.count(tag)
        assert model.dv.get_vecattr(tag, "word_count") == 40 * flat.count(tag)


@pytest.mark.parametrize("dm", [0, 1])
def test_a_shared_tag_is_near_the_new_documents_of_its_topic(dm):
    tagged = [TaggedDocument(words, [f"doc {n}", f"topic {n % 5}"]) for n, words in enumerate(TEXT)]
    model = fe.Doc2Vec(tagged, dm=dm, **SMALL)
    for topic, vector in enumerate(model.infer_vectors(documents(5, 1), epochs=50)):
        nearest = model.dv.most_similar([vector], topn=1, allow=[f"topic {n}" for n in range(5)])
        assert nearest[0][0] == f"topic {topic}"
    np.testing.assert_array_equal(model[["w1", "doc 3"]], [model.wv["w1"], model.dv["doc 3"]])


def test_an_iterable_that_reshuffles_keeps_words_and_tags_together():
    class Shuffled:
        passes = 0

        def __iter__(self):
            self.passes += 1
            order = np.random.default_rng(self.passes).permutation(len(TEXT))
            return (TaggedDocument(TEXT[n], [n]) for n in order)

    source = Shuffled()
    model = fe.Doc2Vec(source, dm=0, **SMALL)
    assert source.passes == 10
    assert topic_accuracy(model.dv.vectors, model.dv.vectors) > 0.95


def test_later_training_adds_new_tags_and_leaves_the_others_alone():
    model = fe.Doc2Vec(TEXT, dm=0, **SMALL)
    before = model.dv.vectors.copy()
    model.train([TaggedDocument(words, [f"new {n}"]) for n, words in enumerate(documents(20, 1))])
    np.testing.assert_array_equal(model.dv.vectors[:400], before)
    assert topic_accuracy(model.dv.vectors[400:], before) > 0.9


def test_line_numbers_never_overwrite_the_vectors_of_other_documents(tmp_path):
    fe.Doc2Vec(TEXT, **SMALL).save(tmp_path / "model.fe")
    model = fe.load(tmp_path / "model.fe")
    before = model.dv.vectors.copy()
    for other in (TEXT[::-1], documents(10, 1)):
        with pytest.raises(ValueError, match="line numbers"):
            model.train(other)
        with pytest.raises(ValueError, match="line numbers"):
            model.build_vocab(other, update=True)
    np.testing.assert_array_equal(model.dv.vectors, before)
    model.train(TEXT)
    assert (model.dv.vectors != before).any(axis=1).all()
    model.build_vocab(TEXT[:7])
    assert len(model.dv) == 7


@pytest.mark.parametrize("mode", ["dbow with words", "mean", "concat"])
def test_given_tags_start_from_their_vectors_and_locks_hold_them(mode):
    dv = fe.KeyedVectors.from_arrays([3, 4], np.full((2, 20), 0.1))
    dv.vectors_lockf = np.array([0, 1])
    model = fe.Doc2Vec(TEXT, dv=dv, **SMALL, **MODES[mode])
    assert (model.dv[3] == np.float32(0.1)).all()
    assert (model.dv[4] != np.float32(0.1)).all()


@pytest.mark.parametrize(
    ("source", "settings", "error", "message"),
    [
        ([TaggedDocument(TEXT[0], [0]), TEXT[1]], {}, TypeError, "document 1 is not"),
        ([TaggedDocument(TEXT[0], [0.5])], {}, TypeError, "tags must be"),
        ([TaggedDocument(TEXT[0], None)], {}, TypeError, "tags must be"),
        ([TaggedDocument(TEXT[0], [])], {}, ValueError, "no document with a tag"),
        ([TaggedDocument(TEXT[0], [0, 1])], {"dm_concat": 1}, ValueError, "document 0 has 2 tags"),
        ("no such file", {"dm": 0, "dm_concat": 1}, ValueError, "dm_concat"),
        ("no such file", {"dm_concat": 1, "window": 5000}, ValueError, "lower window"),
        ("no such file", {"dv": fe.KeyedVectors(3)}, ValueError, "vector_size=20"),
        (TEXT, {"alpha": 1e6}, ValueError, "diverged"),
    ],
)
def test_what_cannot_be_trained_is_refused(source, settings, error, message):
    with pytest.raises(error, match=message):
        fe.Doc2Vec(source, **SMALL | settings)


def test_the_exported_file_is_what_gensim_reads(tmp_path):
    model = fe.Doc2Vec(TEXT[:20], **SMALL)
    model.save_word2vec_format(tmp_path / "all", doctag_vec=True, fvocab=tmp_path / "counts")
    theirs = gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "all", tmp_path / "counts")
    assert len(theirs) == len(model.wv) + 20
    np.testing.assert_array_equal(theirs[["*dt_7", "w1"]], [model.dv[7], model.wv["w1"]])


@pytest.mark.parametrize("mode", ["dbow", "dbow with words", "mean tree", "sum", "concat"])
@pytest.mark.parametrize("name", INPUTS)
def test_hard_inputs_with_two_tags_in_all_reach_one_threads_loss(monkeypatch, name, mode):
    source, settings = INPUTS[name]
    tagged = [TaggedDocument(line, [n % 2]) for n, line in enumerate(source)]
    settings = SMALL | settings | MODES[mode] | {"epochs": 3}
    alone = fe.Doc2Vec(tagged, **settings)
    monkeypatch.setattr(kernel, "interleave", 50)
    assert fe.Doc2Vec(tagged, **settings | {"workers": 32}).history[-1] < 1.15 * alone.history[-1]


def test_a_killed_training_goes_on_from_its_checkpoint(tmp_path):
    class Stop(fe.CallbackAny2Vec):
        def on_epoch_begin(self, model):
            if len(model.history) == 3:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fe.Doc2Vec(TEXT, checkpoint=tmp_path / "run.fe", callbacks=[Stop()], **SMALL)
    resumed = fe.Doc2Vec(TEXT, checkpoint=tmp_path / "run.fe", **SMALL)
    np.testing.assert_array_equal(resumed.dv.vectors, fe.Doc2Vec(TEXT, **SMALL).dv.vectors)


def test_the_command_numbers_the_lines(tmp_path):
    text, model = tmp_path / "text", str(tmp_path / "model.fe")
    text.write_text("".join(" ".join(words) + "\n" for words in TEXT))
    assert main(["train", "doc2vec", str(text), "-o", model, "--dm", "0", "--sample", "0"]) == 0
    vectors = fe.load(model).dv.vectors
    assert topic_accuracy(vectors, vectors) > 0.95


def test_a_refused_resume_adds_no_tag():
    class Stop(fe.CallbackAny2Vec):
        def on_epoch_begin(self, model):
            if model.history:
                raise InterruptedError

    model, first = fe.Doc2Vec(min_count=1), [fe.TaggedDocument(["a", "b"], ["one"])]
    model.build_vocab(first)
    with pytest.raises(InterruptedError):
        model.train(first, callbacks=[Stop()])
    with pytest.raises(ValueError, match="another corpus"):
        model.resume([fe.TaggedDocument(["a", "b", "a"], ["two"])])
    assert model.dv.index_to_key == ["one"]
