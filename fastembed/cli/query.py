"""`fastembed similar`, `analogy` and `info`."""

import argparse

from fastembed.cli.inputs import add_model_argument, key_for, open_model
from fastembed.cli.options import add_options, given_options
from fastembed.cli.output import add_json_option, show
from fastembed.cli.tags import add_tags_option, chosen_vectors
from fastembed.vectors.keyed import KeyedVectors


def similar(parser: argparse.ArgumentParser) -> None:
    def run(arguments: argparse.Namespace) -> None:
        vectors = chosen_vectors(open_model(arguments), arguments)
        options = given_options(arguments, KeyedVectors.most_similar)
        found = {w: vectors.most_similar(key_for(vectors, w), **options) for w in arguments.words}
        show(arguments, found, ((word, *pair) for word, pairs in found.items() for pair in pairs))

    add_model_argument(parser)
    parser.add_argument("words", nargs="+", metavar="WORD")
    add_options(parser, KeyedVectors.most_similar, omit=("positive", "negative"))
    add_tags_option(parser)
    add_json_option(parser)
    parser.set_defaults(run=run)


def analogy(parser: argparse.ArgumentParser) -> None:
    def run(arguments: argparse.Namespace) -> None:
        vectors = chosen_vectors(open_model(arguments), arguments)
        a, b, c = (key_for(vectors, word) for word in (arguments.A, arguments.B, arguments.C))
        found = vectors.analogy(a, b, c, **given_options(arguments, KeyedVectors.analogy))
        show(arguments, found, found)

    add_model_argument(parser)
    for name in "ABC":
        parser.add_argument(name)
    add_options(parser, KeyedVectors.analogy)
    add_tags_option(parser)
    add_json_option(parser)
    parser.set_defaults(run=run)


def info(parser: argparse.ArgumentParser) -> None:
    def run(arguments: argparse.Namespace) -> None:
        model = open_model(arguments)
        summary = {"kind": model.kind, **model._summary()}
        show(arguments, summary, summary.items())

    add_model_argument(parser)
    add_json_option(parser)
    parser.set_defaults(run=run)
