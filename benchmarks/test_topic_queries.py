"""What is asked of a fitted LDA model, beside tomotopy; and the sampler with many topics."""

import warnings
from functools import partial

import numpy as np
import pytest

import fastembed as fe
from benchmarks.test_topics import TOPICS
from benchmarks.test_vectorizers import CORPORA, each_corpus, some_texts_in

SWEEPS, MANY_SWEEPS, CALLS = 30, 10, 100
each_tool = pytest.mark.parametrize("tool", ["fastembed", "tomotopy"])


class Ours:
    def __init__(self, documents, topics, threads):
        self.documents = documents
        self.model = fe.LDA(topics, stop_words=None, min_df=1, n_jobs=threads)

    def fit(self, sweeps):
        self.model.set_params(max_iter=sweeps).fit(self.documents)

    def infer(self, documents):
        return self.model.transform(documents)

    def perplexity(self, documents):
        return self.model.perplexity(documents)

    def coherence(self):
        return self.model.coherence(measure="umass")


class Tomotopy:
    def __init__(self, documents, topics, threads):
        tomotopy = pytest.importorskip("tomotopy")
        self.documents, self.threads, self.model = documents, threads, tomotopy.LDAModel(k=topics)

    def fit(self, sweeps):
        for document in self.documents:
            self.model.add_doc(document)
        with warnings.catch_warnings(action="ignore"):  # that threads do not repeat
            self.model.train(sweeps, workers=self.threads)

    def _infer(self, documents):
        workers = min(self.threads, len(documents))
        return self.model.infer(list(map(self.model.make_doc, documents)), workers=workers)

    def infer(self, documents):
        return np.array(self._infer(documents)[0])

    def perplexity(self, documents):
        return np.exp(-sum(self._infer(documents)[1]) / sum(map(len, documents)))

    def coherence(self):
        from tomotopy.coherence import Coherence

        return Coherence(self.model, coherence="u_mass").get_score()


TOOLS = {"fastembed": Ours, "tomotopy": Tomotopy}
QUERIES = {
    "the topics of new documents": lambda tool, new: tool.infer(new),
    f"{CALLS} calls of one short document": lambda tool, new: [
        tool.infer([new[i % len(new)][i % 7 :][:20] or new[0][:1]]) for i in range(CALLS)
    ],
    "perplexity": lambda tool, new: tool.perplexity(new),
    "coherence": lambda tool, new: tool.coherence(),
}


def unfitted(name, path, topics, threads):
    """And a tenth of the documents held out, or fewer: tomotopy takes minutes for thousands."""
    documents = list(filter(None, fe.Corpus(some_texts_in(path), tokenize="words")))
    cut = min(200, len(documents) // 10)
    return TOOLS[name](documents[cut:], topics, threads), documents[:cut]


def fitted(name, path, threads):
    tool, new = unfitted(name, path, TOPICS, threads)
    tool.fit(SWEEPS)
    return tool, new


def ask(query, prepared):
    return QUERIES[query](*prepared)


def fit(prepared):
    prepared[0].fit(MANY_SWEEPS)


@each_tool
@pytest.mark.parametrize("query", QUERIES)
@each_corpus
def test_query(measure, data, threads, corpus, query, tool):
    prepare = partial(fitted, tool, data(CORPORA[corpus]), threads)
    measure(f"LDA on part of the {corpus}: {query}", tool, partial(ask, query), prepare=prepare)


@each_tool
@pytest.mark.parametrize("topics", [500, 1000])
@each_corpus
def test_many_topics(measure, data, threads, corpus, topics, tool):
    prepare = partial(unfitted, tool, data(CORPORA[corpus]), topics, threads)
    job = f"LDA on part of the {corpus}: {MANY_SWEEPS} sweeps of {topics} topics"
    measure(job, tool, fit, prepare=prepare)
