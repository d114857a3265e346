"""N-gram models beside KenLM: `--peer lmplz=PATH`, and its Python package for scoring."""

import subprocess
from functools import partial

import pytest

import fastembed as fe

OURS = ["fastembed.models.ngram"]
LMPLZ_MEMORY = "1G"
REPEATS = 5


def train(path, order, threads):
    return fe.NgramModel(fe.Corpus(path, workers=threads), order, workers=threads)


def train_to_arpa(path, order, threads, output):
    train(path, order, threads).save_arpa(output)
    return output


def lmplz(program, path, order, output):
    options = ["-o", order, "-S", LMPLZ_MEMORY, "-T", output.parent, "--text", path]
    options += ["--discount_fallback", "--arpa", output]
    subprocess.run([program, *map(str, options)], check=True, capture_output=True)
    return output


def quality(test, folder, result):
    is_model = isinstance(result, fe.NgramModel)
    model = result if is_model else fe.NgramModel.load_arpa(result)
    found = {"perplexity": model.perplexity(test), "known": model.perplexity(test, False)}
    found["n-grams"] = sum(model.counts)
    if is_model:
        result = folder / "model.fe"
        model.save(result)
    found["bytes each"] = result.stat().st_size / found["n-grams"]
    result.unlink()
    return found


@pytest.mark.parametrize("tool", ["fastembed", "fastembed, to ARPA", "lmplz"])
@pytest.mark.parametrize("order", [3, 5])
def test_text_to_model(measure, data, peer, threads, tmp_path, order, tool):
    path, output = data("wiki_train.txt"), tmp_path / "model.arpa"
    if tool == "lmplz":
        run = partial(lmplz, peer("lmplz"), path, order, output)
    elif tool == "fastembed":
        run = partial(train, path, order, threads)
    else:
        run = partial(train_to_arpa, path, order, threads, output)
    check = partial(quality, data("wiki_test.txt"), tmp_path)
    measure(f"ngram order {order}", tool, run, quality=check, imports=OURS * (tool != "lmplz"))


@pytest.fixture(scope="module", params=[3, 5])
def saved(request, data, threads, tmp_path_factory):
    """The order, and one model in both formats."""
    folder = tmp_path_factory.mktemp("ngram")
    model = train(data("wiki_train.txt"), request.param, threads)
    model.save(folder / "model.fe")
    model.save_arpa(folder / "model.arpa")
    del model
    yield request.param, folder / "model.fe", folder / "model.arpa"
    for path in folder.iterdir():
        path.unlink()


def open_kenlm(path):
    import kenlm

    return kenlm.Model(str(path))


def with_sentences(load, path, test, words):
    """The lines of the test text, or its runs of a few words."""
    sentences = test.read_text("utf-8").splitlines()
    if words:
        tokens = " ".join(sentences).split()
        sentences = [" ".join(tokens[i : i + words]) for i in range(0, len(tokens), words)]
    return load(path), sentences


def score_batch(given):
    model, sentences = given
    return [model.score_batch(sentences) for _ in range(REPEATS)][-1]


def score_each(given):
    model, sentences = given
    return [[model.score(sentence) for sentence in sentences] for _ in range(REPEATS)][-1]


def mean_score(scores):
    return {"mean score": sum(scores) / len(scores)}


@pytest.mark.parametrize("tool", ["fastembed, batch", "fastembed, loop", "kenlm, loop"])
@pytest.mark.parametrize("words", [None, 8], ids=["lines", "short"])
def test_scoring(measure, data, saved, words, tool):
    order, ours, arpa = saved
    source = fe.load, ours
    if tool == "kenlm, loop":
        pytest.importorskip("kenlm")
        source = open_kenlm, arpa
    measure(
        f"ngram order {order}, scoring {'8 words' if words else 'lines'} {REPEATS} times",
        tool,
        score_batch if tool.endswith("batch") else score_each,
        prepare=partial(with_sentences, *source, data("wiki_test.txt"), words),
        quality=mean_score,
    )


def open_arpa(path):
    return fe.NgramModel.load_arpa(path)


@pytest.mark.parametrize("tool", ["fastembed", "kenlm"])
def test_reading_arpa(measure, saved, tool):
    order, _, arpa = saved
    if tool == "kenlm":
        pytest.importorskip("kenlm")
    run = partial(open_kenlm if tool == "kenlm" else open_arpa, arpa)
    measure(f"ngram order {order}, reading ARPA", tool, run, imports=OURS)
