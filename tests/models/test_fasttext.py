import shutil
import subprocess

import gensim
import numpy as np
import pytest

import fastembed as fe
from fastembed._core import word2vec as kernel
from fastembed.cli import main
from tests.training.hard_inputs import hard_inputs
from tests.training.test_stability import MODES

SMALL = {"vector_size": 24, "bucket": 5000, "min_count": 1, "workers": 1}
ANIMALS, TOOLS = ["rabbit", "kitten", "donkey", "고양이"], ["hammer", "wrench", "shovel", "망치질"]


def inflected(lines=1500, seed=0):
    """Each line is about animals or about tools, and each word has one of several endings."""
    random = np.random.default_rng(seed)
    endings = ["", "s", "ish", "가", "를"]
    return [
        [random.choice((ANIMALS, TOOLS)[n % 2]) + random.choice(endings) for _ in range(8)]
        for n in range(lines)
    ]


TEXT = inflected()


@pytest.fixture
def fasttext():
    program = shutil.which("fasttext") or pytest.skip("needs the fasttext program")

    def run(*words, text=""):
        command = [program, *map(str, words)]
        return subprocess.run(
            command, input=text, capture_output=True, text=True, check=True
        ).stdout

    return run


@pytest.mark.parametrize("mode", MODES)
def test_an_unseen_form_is_near_its_relatives(mode):
    model = fe.FastText(TEXT, sample=0, **SMALL, **MODES[mode])
    for unseen, own, other in [("rabbity", "kitten", "hammer"), ("망치질은", "shovel", "donkey")]:
        assert unseen not in model.wv.key_to_index
        assert model.wv.similarity(unseen, own) > model.wv.similarity(unseen, other) + 0.2
    assert model.history[-1] < model.history[0]


def test_vectors_are_the_mean_of_their_parts_after_training_and_in_callbacks():
    class Check(fe.CallbackAny2Vec):
        calls = 0

        def on_epoch_end(self, model):
            wv, self.calls = model.wv, self.calls + 1
            rows = [wv.vectors_vocab[3], *wv.vectors_ngrams[wv.buckets_word[3]]]
            np.testing.assert_allclose(wv.vectors[3], np.mean(rows, axis=0), atol=1e-6)

    check = Check()
    fe.FastText(TEXT, epochs=2, callbacks=[check], **SMALL)
    check.on_epoch_end(fe.FastText(TEXT, **SMALL))
    assert check.calls == 3


@pytest.mark.parametrize("sg", [0, 1])
def test_without_ngrams_it_is_word2vec(sg):
    settings = {"vector_size": 24, "min_count": 1, "workers": 1, "sg": sg, "epochs": 1}
    ours, plain = fe.FastText(TEXT, max_n=0, **settings), fe.Word2Vec(TEXT, **settings)
    np.testing.assert_allclose(ours.wv.vectors, plain.wv.vectors, atol=1e-4)
    with pytest.raises(KeyError):
        ours.wv["rabbity"]


def test_jamo_relates_syllables_that_share_letters():
    text = [[a, b] * 4 for a, b in [("먹다", "밥"), ("갔다", "집")] * 400]
    whole, split = (fe.FastText(text, sg=1, sample=0, jamo=j, **SMALL).wv for j in (False, True))
    assert split.similarity("가다", "갔다") > 0.8 > 0.5 > whole.similarity("가다", "갔다")


def test_an_update_keeps_what_was_learned_and_trains_new_words(tmp_path):
    fe.FastText(TEXT, sample=0, hs=1, **SMALL).save(tmp_path / "model.fe")
    model = fe.load(tmp_path / "model.fe", mmap="r")
    before, unseen = model.wv["kitten"], model.wv["rabbity"]
    more = [[*line, "zebu"] for line in TEXT[::2]] + TEXT[1::2]
    model.build_vocab(more, update=True)
    np.testing.assert_array_equal(model.wv["kitten"], before)
    np.testing.assert_array_equal(model.wv["rabbity"], unseen)
    model.train(more)
    assert model.wv.similarity("zebu", "kitten") > model.wv.similarity("zebu", "hammer") + 0.2


def test_locked_rows_stay_exactly_as_they_were():
    model = fe.FastText(**SMALL)
    model.build_vocab(TEXT)
    own, ngrams = model.wv.vectors_vocab.copy(), model.wv.vectors_ngrams.copy()
    model.wv.vectors_ngrams_lockf = np.zeros(1)
    model.train(TEXT)
    np.testing.assert_array_equal(model.wv.vectors_ngrams, ngrams)
    assert (model.wv.vectors_vocab != own).any(axis=1).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: setattr(m, "max_n", 4), "cannot change"),
        (lambda m: setattr(m.wv, "vectors_ngrams", m.wv.vectors_ngrams[:10]), "vectors_ngrams has"),
        (lambda m: setattr(m.wv, "vectors_ngrams_lockf", np.ones(3)), "ngrams_lockf has 3"),
        (lambda m: m.wv.vectors_ngrams.fill(np.nan), "NaN"),
    ],
)
def test_parts_that_disagree_are_refused(change, message):
    model = fe.FastText(TEXT[:50], **SMALL)
    change(model)
    with pytest.raises(ValueError, match=message):
        model.train(TEXT[:50])


def test_bad_settings_and_a_table_that_cannot_fit_are_refused():
    with pytest.raises(ValueError, match="word_ngrams"):
        fe.FastText("no such file", word_ngrams=2)
    with pytest.raises(ValueError, match="bucket"):
        fe.FastText("no such file", bucket=-1)
    with pytest.raises(MemoryError, match="lower bucket"):
        fe.FastText(TEXT, bucket=2**31 - 1, vector_size=60_000)


def test_divergence_is_an_error_and_the_model_refuses_queries():
    model = fe.FastText(alpha=1e6, sample=0, **SMALL)
    model.build_vocab(TEXT)
    with pytest.raises(ValueError, match="diverged"):
        model.train(TEXT)
    with pytest.raises(ValueError, match="diverged"):
        model.wv["rabbity"]


def spelled(source):
    """As words that share most of their n-grams, some of which they repeat."""
    return fe.Corpus([f"item_{'ha' * (n % 9)}{n:05}" for n in line] for line in source)


INPUTS = hard_inputs(200_000)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", INPUTS)
def test_hard_inputs_reach_one_threads_loss_with_32_threads(monkeypatch, name, mode):
    source, settings = INPUTS[name]
    corpus, settings = spelled(source), SMALL | settings | MODES[mode] | {"epochs": 2}
    alone = fe.FastText(corpus, **settings)
    monkeypatch.setattr(kernel, "interleave", 50)
    assert fe.FastText(corpus, **settings | {"workers": 32}).history[-1] < 1.15 * alone.history[-1]


@pytest.mark.parametrize("mode", MODES)
def test_a_model_comes_back_whole_from_facebooks_format(tmp_path, mode):
    model = fe.FastText(TEXT, **SMALL, **MODES[mode])
    fe.save_facebook_model(model, tmp_path / "model.bin")
    back = fe.load_facebook_model(tmp_path / "model.bin")
    layer = "syn1" if model.hs else "syn1neg"
    np.testing.assert_array_equal(getattr(back, layer), getattr(model, layer))
    for name in ("sg", "hs", "negative", "window", "sample", "bucket", "corpus_total_words"):
        assert getattr(back, name) == getattr(model, name)
    theirs = gensim.models.fasttext.load_facebook_vectors(str(tmp_path / "model.bin"))
    for word in ("kitten", "rabbity", "망치질은"):
        np.testing.assert_allclose(theirs[word], model.wv[word], atol=1e-6)
        np.testing.assert_array_equal(back.wv[word], model.wv[word])


@pytest.mark.parametrize("loss", ["ns", "hs"])
def test_training_goes_on_from_where_the_real_program_stopped(fasttext, tmp_path, loss):
    # Many words have equal counts, so a tree that breaks ties in another way would show.
    random = np.random.default_rng(0)
    lines = [[f"{a}x{b}" for b in random.permutation(4)] * 3 for a in list(range(60)) * 10]
    (tmp_path / "text").write_text("".join(" ".join(line) + "\n" for line in lines))
    options = f"-dim 24 -bucket 5000 -thread 1 -t 1 -epoch 20 -loss {loss}".split()
    fasttext("skipgram", "-input", tmp_path / "text", "-output", tmp_path / "model", *options)
    model = fe.load_facebook_model(tmp_path / "model.bin")
    model.train(lines, epochs=1, start_alpha=1e-9)
    untrained = np.log(2) * (np.log2(240) if loss == "hs" else 6)
    assert model.history[0] < 0.45 * untrained


def test_the_real_program_prints_our_trained_vectors(fasttext, tmp_path):
    model, words = fe.FastText(TEXT, **SMALL), ["kitten", "rabbity", "고양이가", "망치질은"]
    fe.save_facebook_model(model, tmp_path / "model.bin")
    printed = fasttext("print-word-vectors", tmp_path / "model.bin", text="\n".join(words))
    vectors = [line.split()[1:] for line in printed.splitlines()]
    np.testing.assert_allclose(np.array(vectors, float), model.wv[words], rtol=1e-4, atol=1e-6)


def test_the_command_trains_a_model_that_knows_unseen_words(tmp_path, capsys):
    text, model = tmp_path / "text", str(tmp_path / "model.fe")
    text.write_text("".join(" ".join(line) + "\n" for line in TEXT), "utf-8")
    options = ["--bucket", "5000", "--sample", "0", "--jamo", "1"]
    assert main(["train", "fasttext", str(text), "-o", model, *options]) == 0
    assert main(["similar", model, "rabbity", "--topn", "1"]) == 0
    nearest, _ = fe.load(model).wv.most_similar("rabbity")[0]
    assert nearest.startswith("rabbit")
    assert nearest in capsys.readouterr().out
