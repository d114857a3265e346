"""`fastembed train`."""

import argparse
import inspect
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

import fastembed
from fastembed.cli.inputs import add_corpus_arguments, check_target, read_corpus
from fastembed.cli.options import Parser, add_options, given_options
from fastembed.storage.atomic import check_output
from fastembed.text.corpus import Corpus, Deferred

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
    allow_cluster(parser, fastembed.Word2Vec, "word2vec")
    parser.add_argument(
        "--rounds",
        type=int,
        metavar="INT",
        help="with --scheduler, how often in an epoch the workers merge their commonest words",
    )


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


def allow_cluster(parser: Parser, trainer: Callable[..., Any], job: str) -> None:
    """`job` names the function of `fastembed.distributed` that stands for `trainer`."""
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="train on the workers of this Dask scheduler, which read the files themselves",
    )
    parser.set_defaults(run=partial(_train_anywhere, trainer, job))


def _train_anywhere(trainer: Callable[..., Any], job: str, arguments: argparse.Namespace) -> None:
    rounds = vars(arguments).get("rounds")
    if arguments.scheduler is None:
        if rounds is not None:
            raise ValueError("--rounds applies only with --scheduler")
        _train(trainer, arguments)
        return
    if "-" in arguments.sources:
        raise ValueError("workers cannot read standard input (-): give them files or URLs")
    with suppress(FileNotFoundError):  # only the workers need to see the files
        check_target(arguments.output, *arguments.sources)
    check_output(arguments.output)
    options = given_options(arguments, Corpus) | given_options(arguments, trainer)
    options |= {} if rounds is None else {"rounds": rounds}
    train_there = getattr(fastembed.distributed, job)  # says what to install, if Dask is missing
    from distributed import Client

    with Client(arguments.scheduler, set_as_default=False) as client:
        model = train_there(arguments.sources, client, **options)
    model.save(arguments.output)
