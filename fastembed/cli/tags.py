"""`--tags`, by which a command takes a Doc2Vec's documents in place of its words."""

import argparse
from typing import Any

from fastembed.cli.inputs import vectors_in
from fastembed.cli.options import switch
from fastembed.vectors.keyed import KeyedVectors


def add_tags_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tags",
        type=switch,
        default=False,
        metavar="0|1",
        help="use a Doc2Vec's document vectors, by their tags, and not its words",
    )


def chosen_vectors(model: Any, arguments: argparse.Namespace) -> KeyedVectors:
    if arguments.tags and not hasattr(model, "dv"):
        raise ValueError(f"--tags needs a Doc2Vec, and {arguments.model} holds a {model.kind}")
    return vectors_in(model.dv if arguments.tags else model, arguments.model)
