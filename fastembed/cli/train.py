"""`fastembed train`."""

import argparse
import inspect
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import fastembed
from fastembed.cli.inputs import add_corpus_arguments, check_target, read_corpus
from fastembed.cli.options import Parser, add_options, given_options
from fastembed.text.corpus import Deferred

KINDS = {
    "word2vec": ("train.word2vec", "word vectors by CBOW or skip-gram"),
    "fasttext": ("words.fasttext", "word vectors built from character n-grams"),
    "doc2vec": ("words.doc2vec", "a vector for each line of text"),
    "glove": ("counts.glove", "word vectors fitted to co-occurrence counts"),
    "ppmi": ("counts.ppmi", "word vectors from the SVD of positive PMI"),
    "lsa": ("topics.lsa", "topics by latent semantic analysis"),
    "lda": ("topics.lda", "topics by latent Dirichlet allocation"),
    "ngram": ("ngram.train", "an n-gram language model"),
}


def train(parser: Parser) -> None:
    parser.add_commands("KIND", KINDS)


def word2vec(parser: Parser) -> None:
    declare_trainer(parser, fastembed.Word2Vec, omit=("corpus_file", "null_word"))


def declare_trainer(
    parser: Parser, trainer: Callable[..., Any], omit: Collection[str] = ()
) -> None:
    """`trainer` takes a corpus first, checks its settings before it reads, and returns a model."""
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="where to save")
    add_corpus_arguments(parser)
    add_options(parser, trainer, omit=(next(iter(inspect.signature(trainer).parameters)), *omit))
    parser.set_defaults(run=partial(_train, trainer))


def _train(trainer: Callable[..., Any], arguments: argparse.Namespace) -> None:
    check_target(arguments.output, *arguments.sources)
    corpus = Deferred(partial(read_corpus, arguments))
    trainer(corpus, **given_options(arguments, trainer)).save(arguments.output)
