"""`fastembed embed`."""

import argparse
import io
import sys
from contextlib import nullcontext
from typing import IO

import numpy as np

from fastembed.cli.inputs import (
    add_corpus_arguments,
    add_model_argument,
    check_target,
    open_vectors,
    read_corpus,
)
from fastembed.cli.options import add_options, given_options
from fastembed.cli.output import add_json_option
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import suffixes
from fastembed.vectors.export import write_rows
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.nearest import Floats

JSON_ROWS = 4096


def embed(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_corpus_arguments(parser)
    parser.add_argument(
        "-o", "--output", default="-", help="a file: a NumPy array if it ends in .npy, or else text"
    )
    add_options(parser, KeyedVectors.embed)
    add_json_option(parser)
    parser.epilog = "Without --tokenize, text is split as the model's own text was."
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    is_array = suffixes(output)[0] == ".npy"
    if is_array and arguments.json:
        raise ValueError("--json cannot go to a .npy file")
    if arguments.model == "-" and "-" in arguments.sources:
        raise ValueError("standard input (-) cannot be both the vectors and the text")
    if output != "-":
        check_target(output, arguments.model, *arguments.sources)
    vectors = open_vectors(arguments)
    arguments.tokenize = getattr(arguments, "tokenize", vectors.tokenize)
    if arguments.tokenize is None:
        raise ValueError(
            f"{arguments.model} does not say how its text was split: "
            "give --tokenize whitespace or --tokenize words"
        )
    means = vectors.embed(read_corpus(arguments), **given_options(arguments, vectors.embed))
    write = _write_array if is_array else _write_json if arguments.json else write_rows
    with nullcontext(sys.stdout.buffer) if output == "-" else open_output(output) as stream:
        write(stream, means)


def _write_array(stream: IO[bytes], means: Floats) -> None:
    """`np.save` would write to the file's descriptor, past any compression."""
    np.lib.format.write_array_header_1_0(stream, np.lib.format.header_data_from_array_1_0(means))
    stream.write(means.reshape(-1).view(np.uint8).data)


def _write_json(stream: IO[bytes], means: Floats) -> None:
    stream.write(b"[")
    for start in range(0, len(means), JSON_ROWS):
        write_rows(text := io.BytesIO(), means[start : start + JSON_ROWS])
        rows = text.getvalue()[:-1].replace(b"\t", b",").replace(b"\n", b"],\n[")
        stream.write(b"%s[%s]" % (b",\n" if start else b"", rows))
    stream.write(b"]\n")
