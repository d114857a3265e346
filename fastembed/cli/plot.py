"""`fastembed plot`."""

import argparse

from fastembed.cli.inputs import add_model_argument, check_target, key_for, open_model
from fastembed.cli.options import add_options, given_options
from fastembed.cli.tags import add_tags_option, chosen_vectors
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.plots import plot_loss


def plot(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="the words; by default, the most frequent"
    )
    parser.add_argument(
        "-o", "--output", required=True, help="an image, such as a .png, or a searchable .html page"
    )
    parser.add_argument("--top", type=int, metavar="INT", help="draw so many frequent words")
    parser.add_argument(
        "--arrow",
        nargs=2,
        action="append",
        default=[],
        metavar=("FROM", "TO"),
        help="join two words; give it once for each pair of an analogy",
    )
    parser.add_argument("--loss", action="store_true", help="draw the loss of each epoch instead")
    add_options(parser, KeyedVectors.plot, omit=("words", "path"))
    add_tags_option(parser)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> None:
    options, words, top = (
        given_options(arguments, KeyedVectors.plot),
        arguments.words,
        arguments.top,
    )
    if words and top is not None:
        raise ValueError("give words or --top, not both")
    if arguments.loss and (
        words or top is not None or arguments.arrow or arguments.tags or options
    ):
        raise ValueError("--loss draws no words, and takes none of their options")
    check_target(arguments.output, arguments.model)
    model = open_model(arguments)
    if arguments.loss:
        if not hasattr(model, "history"):
            raise ValueError(f"{arguments.model} holds a {model.kind}, which has no loss")
        plot_loss(model.history, arguments.output)
        return
    vectors = chosen_vectors(model, arguments)
    arrows = [[key_for(vectors, word) for word in pair] for pair in arguments.arrow]
    keys = [key_for(vectors, word) for word in words]
    vectors.plot(keys or top, arguments.output, arrows=arrows, **options)
