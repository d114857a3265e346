"""`fastembed train`."""

import argparse
import inspect
import os
from functools import partial
from typing import Any

import fastembed
from fastembed.cli.inputs import add_corpus_arguments, read_corpus
from fastembed.cli.options import add_options, given_options
from fastembed.storage.atomic import check_output
from fastembed.storage.paths import expand
from fastembed.text.corpus import Deferred

# Each class takes a corpus as its first argument, and checks its settings before it reads one.
MODELS = {
    "word2vec": "Word2Vec",
}
PYTHON_ONLY = ("corpus_file", "null_word")


def train(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, metavar="KIND")
    for name, class_name in MODELS.items():
        cls = getattr(fastembed, class_name)
        summary = (inspect.getdoc(cls) or "").partition("\n")[0]
        command = kinds.add_parser(name, help=summary, description=summary)
        command.add_argument("-o", "--output", required=True, metavar="MODEL", help="where to save")
        add_corpus_arguments(command)
        add_options(
            command, cls, omit=(next(iter(inspect.signature(cls).parameters)), *PYTHON_ONLY)
        )
        command.set_defaults(run=partial(_train, cls))


def _train(cls: Any, arguments: argparse.Namespace) -> None:
    _check_target(arguments.output, arguments.sources)
    corpus = Deferred(partial(read_corpus, arguments))
    cls(corpus, **given_options(arguments, cls)).save(arguments.output)


def _check_target(output: str, sources: list[str]) -> None:
    if output == "-":
        raise ValueError("a model cannot go to standard output: give -o a file name")
    check_output(output)
    files = (file for source in sources if source != "-" for file in expand(source))
    if os.path.isfile(output) and any(
        os.path.exists(f) and os.path.samefile(f, output) for f in files
    ):
        raise ValueError(f"{output} is part of the corpus: give -o another name")
