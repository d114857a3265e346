"""Every class that can be saved: how to make one, and what can be asked of it.

The contract test and the fuzzer of model files both run over this table.
"""

import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fastembed as fe

FIXTURES = Path(__file__).parent / "fixtures"


class Text(NamedTuple):
    """Something to ask about: two words, and documents as token lists and as raw texts."""

    a: Any
    b: Any
    tokens: list[list[Any]]

    @property
    def raw(self) -> list[str]:
        return [" ".join(map(str, document)) for document in self.tokens]


def text_of(words: list[Any], documents: int = 40) -> Text:
    """In which the first two words are common, and often stand together."""
    random = np.random.default_rng(0)
    drawn = (random.zipf(1.3, i % 14) % len(words) for i in range(documents))
    tokens = [[words[i] for i in ids] + words[:2] * (len(ids) % 2) for ids in drawn]
    return Text(words[0], words[1 % len(words)], tokens)


TEXT = text_of(["new", "york", "고양이", "a_rather_long_word", *(f"w{i}" for i in range(16))])

Call = Callable[[Any, Text], Any]


class Subject(NamedTuple):
    make: Callable[..., Any]
    """From a source, a number of workers and further options."""
    queries: list[Call]
    updates: tuple[Call, ...] = ()
    """Calls that change the model."""
    slow: dict[str, Any] | None = None
    """Options that make for many seconds of compiled work on a long text."""


def trainer(name: str, **usual: Any) -> Callable[..., Any]:
    return lambda source, workers, **more: getattr(fe, name)(
        source, workers=workers, **usual | more
    )


def estimator(name: str, **usual: Any) -> Callable[..., Any]:
    return lambda source, workers, **more: getattr(fe, name)(n_jobs=workers, **usual | more).fit(
        source
    )


def part(make: Callable[..., Any], take: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: take(make(*arguments, **options))


def on(attribute: str, calls: list[Call]) -> list[Call]:
    return [lambda m, t, call=call: call(getattr(m, attribute), t) for call in calls]


def tagged(model: Any, text: Text) -> list[Any]:
    pairs = zip(text.tokens, model.dv.index_to_key, strict=False)
    return [fe.TaggedDocument(tokens, [tag]) for tokens, tag in pairs]


VECTORS: list[Call] = [
    lambda m, t: m[t.a],
    lambda m, t: (m.index_to_key, m.key_to_index),
    lambda m, t: m.most_similar(t.a),
    lambda m, t: m.most_similar_batch([t.a, t.b] * 3),
    lambda m, t: m.similarity(t.a, t.b),
    lambda m, t: m.get_mean_vector([t.a, t.b]),
    lambda m, t: m.embed(t.tokens),
    lambda m, t: m.encode(t.tokens),
]
SUBWORDS: list[Call] = [
    *VECTORS,
    lambda m, t: (m["unseen"], m["고양이가"], m.most_similar("yorker")),
    lambda m, t: m.embed([["unseen", t.a]]),
    lambda m, t: (m.get_sentence_vector([t.a, "unseen"]), list(m.buckets_word)),
]
PHRASES: list[Call] = [
    lambda m, t: m[t.raw[5].split()],
    lambda m, t: list(m[[text.split() for text in t.raw]]),
    lambda m, t: m.find_phrases(t.raw),
]
TERMS: list[Call] = [
    lambda m, t: m.transform(t.raw),
    lambda m, t: m.transform(t.raw[5:6]),
    lambda m, t: m.transform(t.tokens),
    lambda m, t: m.get_feature_names_out(),
]
TOPICS: list[Call] = [
    lambda m, t: m.transform(t.tokens),
    lambda m, t: m.transform(np.eye(3, m.n_features_in_, dtype=int)),
    lambda m, t: m.topics(),
    lambda m, t: m.coherence(t.tokens),
]
WORD_UPDATES: tuple[Call, ...] = (
    lambda m, t: m.train(t.tokens, epochs=1),
    lambda m, t: m.build_vocab([*t.tokens, ["unseen", t.a] * 9], update=True),
    lambda m, t: m.train([["unseen", t.a, t.b] * 9], epochs=1),
)

WORDS = {"min_count": 1, "vector_size": 20, "hs": 1, "epochs": 2, "sample": 0}
SLOW_WORDS = {"vector_size": 1000, "window": 200, "negative": 50, "alpha": 1e-4, "epochs": 99}
word2vec = trainer("Word2Vec", **WORDS)
fasttext = trainer("FastText", bucket=50, **WORDS)
phrases = trainer("Phrases", min_count=1, threshold=0.5, connector_words=["w0"])

SUBJECTS = {
    "Corpus": Subject(
        trainer("Corpus"),
        [
            lambda m, t: list(m),
            lambda m, t: list(m[::-2]),
            lambda m, t: m.vocabulary().counts,
            lambda m, t: fe.Word2Vec(m, workers=1, **WORDS).wv.vectors,
            lambda m, t: fe.Cooccurrence(m, min_count=1).matrix,
            lambda m, t: fe.NgramModel(m, smoothing="mle").counts,
            lambda m, t: list(fe.Phrases(m, min_count=1)[m]),
            lambda m, t: fe.CountVectorizer(ngram_range=(1, 2)).fit_transform(m),
        ],
    ),
    "Vocabulary": Subject(
        part(trainer("Corpus"), lambda corpus: corpus.vocabulary()),
        [
            lambda m, t: (m.keys, m.counts, t.a in m),
            lambda m, t: m.one_hot([t.a, "unseen"]),
            lambda m, t: fe.Word2Vec(t.tokens, vocabulary=m, workers=1).wv.vectors,
            lambda m, t: fe.Cooccurrence(t.tokens, vocabulary=m).matrix,
        ],
    ),
    "KeyedVectors": Subject(
        part(word2vec, lambda model: model.wv),
        VECTORS,
        (
            lambda m, t: m.add_vectors(["unseen"], np.ones((1, m.vector_size))),
            lambda m, t: m.sort_by_descending_frequency(),
            lambda m, t: m.unit_normalize_all(),
        ),
    ),
    "Word2Vec": Subject(
        word2vec,
        [
            *on("wv", VECTORS),
            lambda m, t: m.predict_output_word([t.a, t.b]),
            lambda m, t: m.score(t.tokens),
        ],
        WORD_UPDATES,
        SLOW_WORDS,
    ),
    "FastTextKeyedVectors": Subject(
        part(fasttext, lambda model: model.wv),
        SUBWORDS,
        (lambda m, t: m.adjust_vectors(), lambda m, t: m.sort_by_descending_frequency()),
    ),
    "FastText": Subject(
        fasttext,
        [*on("wv", SUBWORDS), lambda m, t: m.predict_output_word([t.a, t.b])],
        WORD_UPDATES,
        SLOW_WORDS,
    ),
    "Doc2Vec": Subject(
        trainer("Doc2Vec", **WORDS),
        [
            *on("wv", VECTORS[:3]),
            lambda m, t: m.dv.most_similar([m.infer_vector(t.tokens[5], epochs=2)]),
            lambda m, t: m.infer_vectors(t.tokens, epochs=2),
        ],
        (
            lambda m, t: m.train(tagged(m, t), epochs=1),
            lambda m, t: m.build_vocab(tagged(m, t._replace(tokens=[["unseen"] * 9])), update=True),
            lambda m, t: m.train(tagged(m, t), epochs=1),
        ),
        SLOW_WORDS,
    ),
    "Phrases": Subject(
        phrases,
        [*PHRASES, lambda m, t: m.export_phrases(), lambda m, t: dict(m.vocab)],
        (lambda m, t: m.add_vocab(t.raw),),
    ),
    "FrozenPhrases": Subject(part(phrases, lambda model: model.freeze()), PHRASES),
    "Cooccurrence": Subject(
        trainer("Cooccurrence", min_count=1),
        [
            lambda m, t: m.matrix,
            lambda m, t: (m.count(t.a, t.b), m.probability(t.a, t.b), m.pmi(t.a, t.b)),
            lambda m, t: m.ppmi(),
            lambda m, t: fe.GloVe(m, 4, epochs=1, workers=1).wv.vectors,
            lambda m, t: fe.PPMI(m, 2).wv.vectors,
        ],
        slow={"window": 10_000},
    ),
    "GloVe": Subject(
        trainer("GloVe", min_count=1, vector_size=20, epochs=2),
        [*on("wv", VECTORS), lambda m, t: m.cooccurrence.matrix],
        (lambda m, t: m.train(1),),
        {"epochs": 10**6},
    ),
    "PPMI": Subject(
        trainer("PPMI", min_count=1, vector_size=5),
        [*on("wv", VECTORS), lambda m, t: m.matrix @ np.ones(m.matrix.shape[1])],
        slow={"vector_size": 2000},
    ),
    "NgramModel": Subject(
        trainer("NgramModel"),
        [
            lambda m, t: m.score(t.tokens[5]),
            lambda m, t: m.score(t.raw[5], tokenize="words"),
            lambda m, t: m.score_batch(t.tokens, per_token=True),
            lambda m, t: m.perplexity(t.tokens),
            lambda m, t: m.probability(t.b, [t.a]),
            lambda m, t: m.predict([t.a, t.b], topn=None),
            lambda m, t: m.generate([t.a], seed=1),
        ],
        slow={"order": 64},
    ),
    "CountVectorizer": Subject(
        estimator("CountVectorizer", ngram_range=(1, 2)), TERMS, slow={"ngram_range": (1, 12)}
    ),
    "TfidfVectorizer": Subject(estimator("TfidfVectorizer"), TERMS, slow={"ngram_range": (1, 12)}),
    "CentroidVectorizer": Subject(
        estimator("CentroidVectorizer", weighting="sif", random_state=0), TERMS, slow={}
    ),
    "LSA": Subject(
        estimator("LSA", n_components=2, random_state=0),
        [*TOPICS, *on("wv", VECTORS[:3])],
        slow={"n_components": 100, "n_iter": 10**5},
    ),
    "LDA": Subject(
        estimator("LDA", n_components=2, max_iter=5, random_state=0),
        [*TOPICS, lambda m, t: m.perplexity(t.tokens)],
        slow={"n_components": 100, "max_iter": 10**5},
    ),
}


def fixture_of(kind: str) -> Path:
    name = {"KeyedVectors": "vectors", "NgramModel": "ngram"}.get(kind, kind.lower())
    return FIXTURES / f"{name}-1.fe"


def leaves(result: Any) -> Iterator[Any]:
    """The plain values and arrays that a result is made of."""
    if isinstance(result, dict | list | tuple):
        for item in result.items() if isinstance(result, dict) else result:
            yield from leaves(item)
    else:
        yield result.toarray() if hasattr(result, "toarray") else result


def is_finite(result: Any) -> bool:
    numbers = (x for x in leaves(result) if isinstance(x, float | np.floating | np.ndarray))
    return all(np.isfinite(x).all() for x in map(np.asarray, numbers) if x.dtype.kind == "f")


def is_clear(error: BaseException) -> bool:
    """Whether our own code worded an error, and not Python or NumPy from deep within a call."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    usual = isinstance(error, ValueError | TypeError | KeyError | RuntimeError | MemoryError)
    if frame.filename.endswith(".pyx"):
        return usual
    worded = (frame.line or "").startswith("raise ")
    return usual and worded and "numpy" not in Path(frame.filename).parts
