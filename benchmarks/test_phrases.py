"""Learning and applying phrases, and gensim's readers and tokenizer, each beside gensim."""

import importlib
from functools import partial

import pytest

TOOLS = ["fastembed", "gensim"]
SETTINGS = {
    "default": {},
    "npmi, connectors": {
        "scoring": "npmi",
        "threshold": 0.5,
        "connector_words": {"a", "an", "the", "of", "in", "and"},
    },
}


def module(tool, name):
    return importlib.import_module(f"{tool}.{name}")


def lines(tool, path):
    return module(tool, "models.word2vec").LineSentence(str(path))


def token_lists(path):
    return list(lines("fastembed", path))


def learn(tool, settings, sentences):
    return module(tool, "models.phrases").Phrases(sentences, **settings)


def learned(tool, settings, path, frozen):
    sentences = token_lists(path)
    model = learn(tool, settings, sentences)
    return model.freeze() if frozen else model, sentences


def apply_to_corpus(prepared):
    joined = prepared[0][prepared[1]]
    return getattr(joined, "n_tokens", None) or sum(map(len, joined))  # gensim's result is lazy


def apply_to_each(prepared):
    return sum(len(prepared[0][sentence]) for sentence in prepared[1])


def learn_and_apply(tool, settings, sentences):
    return apply_to_corpus((learn(tool, settings, sentences), sentences))


def preprocess(tool, path):
    split = module(tool, "utils").simple_preprocess
    with open(path, encoding="utf-8") as texts:
        return sum(len(split(text)) for text in texts)


def vocabulary(model):
    return {"counted": len(model.vocab), "phrases": len(model.export_phrases())}


def tokens(count):
    return {"tokens": count}


@pytest.fixture
def timed(measure):
    def timed(job, tool, run, **options):
        imports = [f"{tool}.{name}" for name in ("models.phrases", "models.word2vec", "utils")]
        measure(job, tool, run, imports=imports, **{"quality": tokens} | options)

    return timed


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("source", ["file", "token lists"])
def test_learn(timed, data, tool, source):
    read = partial(lines, tool) if source == "file" else token_lists
    prepare, job = partial(read, data("wiki.txt")), f"phrases: learn from {source}"
    timed(job, tool, partial(learn, tool, {}), prepare=prepare, quality=vocabulary)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("job", [apply_to_corpus, apply_to_each])
@pytest.mark.parametrize("form", ["counts", "frozen"])
def test_apply(timed, data, tool, job, form):
    prepare = partial(learned, tool, {}, data("wiki.txt"), form == "frozen")
    timed(f"phrases: {job.__name__.replace('_', ' ')}, {form}", tool, job, prepare=prepare)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("settings", SETTINGS)
def test_file_to_joined_tokens(timed, data, tool, settings):
    run = partial(learn_and_apply, tool, SETTINGS[settings])
    job = f"phrases: learn and apply, {settings}"
    timed(job, tool, run, prepare=partial(lines, tool, data("wiki.txt")))


@pytest.mark.parametrize("tool", TOOLS)
def test_simple_preprocess(timed, data, tool):
    timed("simple_preprocess", tool, partial(preprocess, tool, data("wiki.txt")))
