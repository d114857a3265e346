"""gensim's own examples, taken from the installed package and run with the imports changed."""

import re

import pytest
from gensim.models import phrases, word2vec

import fastembed as fe

OURS = re.compile(r"\bgensim(?=\.(models|utils)\b)")
# Downloads are not part of fastembed, and gensim itself fails the assertion of 60 entries.
SKIPPED = re.compile(r"downloader|glove_vectors|== 60")
PRELUDE = "from gensim.models.word2vec import LineSentence; sent = ['graph', 'minors']"
DOCUMENTED = [
    word2vec,
    word2vec.Word2Vec.__init__,
    word2vec.Word2Vec.train,
    word2vec.LineSentence.__init__,
    phrases,
    phrases.Phrases.__init__,
    phrases.Phrases.add_vocab,
    phrases.Phrases.find_phrases,
    phrases.FrozenPhrases.__init__,
]


def statements(documented):
    code = re.findall(r"^ *(?:>>>|\.\.\.) ?(.*)", documented.__doc__, re.MULTILINE)
    lines = [PRELUDE, *(line for line in code if not SKIPPED.search(line))]
    return "\n".join(lines).replace("/tmp/", "")


def comparable(names):
    """The program's variables that do not depend on random weights."""
    for name, value in names.items():
        if isinstance(value, type):
            continue
        if hasattr(value, "wv"):
            yield name, (set(value.wv.index_to_key), value.wv.vectors.shape, value.corpus_count)
        elif hasattr(value, "export_phrases"):
            yield name, (dict(value.vocab), value.export_phrases())
        elif hasattr(value, "phrasegrams"):
            yield name, value.phrasegrams
        elif hasattr(value, "shape"):
            yield name, value.shape
        elif isinstance(value, list | str | float) and name != "sims":
            yield name, value


@pytest.mark.parametrize("documented", DOCUMENTED, ids=lambda d: getattr(d, "__qualname__", "page"))
def test_the_api_reference_runs_with_the_same_results(documented, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program, results = statements(documented), []
    for source in (program, OURS.sub("fastembed", program)):
        names = {}
        exec(source, names)
        results.append(dict(comparable(names)))
    assert results[0] == results[1]
    assert len(results[0]) > 1


def test_modules_are_reached_as_attributes(python):
    script = """
import fastembed
from fastembed import models, utils
assert models.word2vec.Word2Vec is models.Word2Vec is fastembed.Word2Vec
assert models.keyedvectors.KeyedVectors is models.KeyedVectors is fastembed.KeyedVectors
assert models.phrases.Phraser is fastembed.FrozenPhrases and models.Phrases is fastembed.Phrases
assert models.callbacks.CallbackAny2Vec is fastembed.CallbackAny2Vec
assert models.word2vec.LineSentence is fastembed.LineSentence and models.word2vec.FAST_VERSION > -1
print(*fastembed.utils.simple_preprocess("A Café, 2 dogs", deacc=True))
"""
    assert python(script) == "cafe dogs"


def test_the_idioms_of_older_tutorials_run():
    text = [["hello", "big", "world"], ["hello", "small", "world"]] * 20
    model = fe.models.Word2Vec(alpha=0.025, min_alpha=0.025, compute_loss=True)
    model.build_vocab(text, progress_per=10)
    for _ in range(3):
        model.train(text, total_words=model.corpus_total_words, epochs=1, report_delay=1)
        model.alpha -= 0.002
        model.min_alpha = model.alpha
    model.init_sims(replace=True)
    assert (model.layer1_size, model.train_count, model.alpha) == (100, 3, pytest.approx(0.019))
    assert model.wv["hello"] @ model.wv["hello"] == pytest.approx(1)
