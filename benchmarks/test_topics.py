"""LSA beside scikit-learn's TruncatedSVD, and LDA beside tomotopy, each from the same counts."""

import warnings
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.special import gammaln

import fastembed as fe
from benchmarks.test_svd import load
from benchmarks.test_vectorizers import CORPORA, texts_in
from fastembed.counts.coherence import MEASURES, coherences
from fastembed.counts.terms import term_matrix

COMPONENTS, TOPICS, BETA = 200, 100, 0.01
# A sweep of ours gains about as much as one of tomotopy's; a fifth more is the margin for seeds.
PEER_SWEEPS, OUR_SWEEPS = 200, 240


@pytest.fixture(scope="module", params=CORPORA)
def texts(request, data):
    return request.param, texts_in(data(CORPORA[request.param]))


def stored(matrix, tmp_path_factory):
    path = tmp_path_factory.mktemp("topics") / "matrix.npz"
    sparse.save_npz(path, matrix, compressed=False)
    return path


@pytest.fixture(scope="module")
def tfidf(texts, tmp_path_factory):
    return stored(fe.TfidfVectorizer(min_df=2).fit_transform(texts[1]), tmp_path_factory)


@pytest.fixture(scope="module")
def counts(texts, tmp_path_factory):
    """Words in 5 documents or more, without the 200 most frequent."""
    corpus = fe.Corpus(texts[1], tokenize="words")
    matrix = term_matrix(corpus, np.arange(len(corpus.table)), len(corpus.table), dtype=np.int32)
    kept = np.bincount(matrix.indices) >= 5
    kept[np.argsort(-corpus.counts)[:200]] = False
    return stored(matrix[:, kept], tmp_path_factory)


def our_lsa(threads, matrix):
    model = fe.LSA(COMPONENTS, n_jobs=threads)
    model.fit_transform(matrix)
    return model


def truncated_svd(threads, matrix):
    from sklearn.decomposition import TruncatedSVD

    model = TruncatedSVD(COMPONENTS)
    model.fit_transform(matrix)
    return model


def accuracy(model):
    """Randomized singular values fall short of the true ones, so more is better."""
    values = model.singular_values_
    return {"sum of singular values": float(values.sum()), "last": float(values[-1])}


@pytest.mark.parametrize("tool", ["fastembed", "scikit-learn"])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_lsa(measure, threads, texts, tfidf, dtype, tool):
    measure(
        f"lsa-{texts[0]}-{dtype}",
        tool,
        partial(our_lsa if tool == "fastembed" else truncated_svd, threads),
        prepare=partial(load, tfidf, dtype),
        quality=accuracy,
        imports=["fastembed.models.lsa" if tool == "fastembed" else "sklearn.decomposition"],
    )


def lda_quality(matrix, tokens, alpha, top_words):
    """log p(words, topics) for each token, from either tool's last draw; and coherence."""
    documents, words, topics = tokens
    total = 0.0
    for rows, columns, prior in (
        (documents, topics, np.asarray(alpha, np.float64)),
        (topics, words, np.full(matrix.shape[1], BETA)),
    ):
        cells = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
        each, mass = prior[cells.indices], prior.sum()
        total += (gammaln(cells.data + each) - gammaln(each)).sum()
        total -= (gammaln(cells.sum(axis=1) + mass) - gammaln(mass)).sum()
    scores = {name: coherences(matrix, np.array(top_words), name).mean() for name in MEASURES}
    return {"log-likelihood": total / len(topics), **scores}


def our_lda(threads, seed, matrix):
    from fastembed.training import topic_run

    samplers, make = [], topic_run.Sampler  # the model does not keep its last draw

    def watched(*arguments):
        samplers.append(make(*arguments))
        return samplers[0]

    topic_run.Sampler = watched
    model = fe.LDA(
        TOPICS, max_iter=OUR_SWEEPS, topic_word_prior=BETA, n_jobs=threads, random_state=seed
    )
    return matrix, model.fit(matrix), samplers[0]


def our_quality(result):
    matrix, model, sampler = result
    top_words = [[word for word, _ in topic] for topic in model.topics()]
    return lda_quality(matrix, sampler.tokens.T, sampler.alpha, top_words)


def tomotopy_documents(path, seed):
    import tomotopy

    matrix, model = load(path, np.int32), tomotopy.LDAModel(k=TOPICS, eta=BETA, seed=seed)
    names = np.arange(matrix.shape[1]).astype(str).astype(object)
    tokens = np.repeat(names[matrix.indices], matrix.data)
    for document in np.split(tokens, np.cumsum(np.asarray(matrix.sum(axis=1)).ravel())):
        if len(document):
            model.add_doc(document.tolist())
    return matrix, model


def tomotopy_lda(threads, prepared):
    with warnings.catch_warnings(action="ignore"):  # that threads do not repeat
        prepared[1].train(PEER_SWEEPS, workers=threads)
    return prepared


def tomotopy_quality(result):
    matrix, model = result
    words, topics = (
        np.concatenate([getattr(d, x) for d in model.docs]) for x in ("words", "topics")
    )
    documents = np.repeat(np.arange(len(model.docs)), [len(d) for d in model.docs])
    top_words = [[int(word) for word, _ in model.get_topic_words(k)] for k in range(TOPICS)]
    return lda_quality(matrix, (documents, words, topics), model.alpha, top_words)


@pytest.mark.parametrize("tool", ["fastembed", "tomotopy"])
@pytest.mark.parametrize("seed", [1, 2, 3], ids="seed{}".format)
def test_lda(measure, threads, texts, counts, seed, tool):
    """Coherence moves much with the seed: compare the means of all."""
    if tool == "fastembed":
        run, quality = partial(our_lda, threads, seed), our_quality
        prepare, imports = partial(load, counts, np.int32), ["fastembed.models.lda"]
    else:
        pytest.importorskip("tomotopy")
        run, quality = partial(tomotopy_lda, threads), tomotopy_quality
        prepare, imports = partial(tomotopy_documents, counts, seed), []
    job = f"lda-{texts[0]}, seed {seed}"
    measure(job, tool, run, prepare=prepare, quality=quality, imports=imports)
