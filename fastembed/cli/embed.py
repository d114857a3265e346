"""`fastembed embed`."""

import argparse
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from typing import IO, Any

import numpy as np

from fastembed.cli.inputs import (
    FILE_OPTIONS,
    add_corpus_arguments,
    add_model_argument,
    check_target,
    open_model,
    read_corpus,
    vectors_in,
)
from fastembed.cli.options import add_options, given_options
from fastembed.cli.output import add_json_option
from fastembed.models.bert import Bert
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import expand, name_of, suffixes
from fastembed.text.decoding import File
from fastembed.text.files import Files
from fastembed.text.tokenizers import Tokenize
from fastembed.vectors.arrays import Floats, unit
from fastembed.vectors.export import write_rows
from fastembed.vectors.keyed import KeyedVectors

JSON_ROWS = 4096
# With an owner or a hyphen, and no file type: a mistyped file's name is not sent to the hub.
HUB_NAME = re.compile(r"\w[\w.]*[-/][\w./-]*")


def embed(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_corpus_arguments(parser)
    parser.add_argument(
        "-o", "--output", default="-", help="a file: a NumPy array if it ends in .npy, or else text"
    )
    add_options(parser, KeyedVectors.embed)
    add_options(parser, Bert.encode)
    add_options(parser, Bert)
    add_json_option(parser)
    parser.epilog = (
        "Without --tokenize, text is split as the model's own text was. MODEL may also be a "
        "Hugging Face encoder, as a folder or as owner/name, which takes --pooling, --precision "
        "and --device."
    )
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    is_array = suffixes(output)[0] == ".npy"
    if is_array and arguments.json:
        raise ValueError("--json cannot go to a .npy file")
    if arguments.model == "-" and "-" in arguments.sources:
        raise ValueError("standard input (-) cannot be both the vectors and the text")
    on_hub = _is_hub_name(arguments.model)
    if output != "-":
        check_target(output, *([] if on_hub else [arguments.model]), *arguments.sources)
    is_encoder = on_hub or _is_encoder_folder(name_of(arguments.model))
    rows = _encode(arguments) if is_encoder else _from_words(arguments)
    write = _write_array if is_array else _write_json if arguments.json else write_rows
    with nullcontext(sys.stdout.buffer) if output == "-" else open_output(output) as stream:
        write(stream, rows)


def _is_hub_name(name: str) -> bool:
    is_file = os.path.lexists(name.partition("/")[0]) or re.search(r"\.[a-zA-Z]\w*$", name)
    return bool(HUB_NAME.fullmatch(name)) and not is_file


def _is_encoder_folder(name: str) -> bool:
    return any(os.path.isfile(os.path.join(name, f)) for f in ("config.json", "modules.json"))


def _refuse(arguments: argparse.Namespace, names: tuple[str, ...], reason: str) -> None:
    flags = [f"--{name.replace('_', '-')}" for name in names if name in arguments]
    if flags:
        raise ValueError(f"{flags[0]} does not apply to {arguments.model}, which {reason}")


def _encode(arguments: argparse.Namespace) -> Floats:
    _refuse(arguments, ("tokenize", "pre_normalize"), "is an encoder with a tokenizer of its own")
    for flag, (name, *_) in FILE_OPTIONS.items():
        if getattr(arguments, f"file_{name}") is not None:
            raise ValueError(f"{flag} applies to vector files, and {arguments.model} is an encoder")
    texts = _texts(arguments)
    model = Bert(arguments.model, **given_options(arguments, Bert))
    return model.encode(texts, **given_options(arguments, model.encode))


def _texts(arguments: argparse.Namespace) -> Iterator[str]:
    """The lines or fields as they are, since a `Corpus` keeps only tokens."""
    sources: list[File] = []
    for name in arguments.sources:
        sources += [sys.stdin.buffer] if name == "-" else expand(name)
    files = Files(sources, **given_options(arguments, Files))
    return files.lines() if files.field is None else files.field_values()


def _from_words(arguments: argparse.Namespace) -> Floats:
    _refuse(arguments, ("pooling", "precision", "device"), "is not a Hugging Face encoder")
    model = open_model(arguments)
    if hasattr(model, "transform") and hasattr(model, "wv"):
        return _transform(arguments, model)
    vectors = vectors_in(model, arguments.model)
    vectors.tokenize = _tokenize(arguments, vectors.tokenize)
    if not hasattr(model, "infer_vectors"):
        return vectors.embed(read_corpus(arguments), **given_options(arguments, vectors.embed))
    _refuse(arguments, ("pre_normalize",), "infers a vector for each text")
    options = given_options(arguments, model.infer_vectors)
    return _scaled(arguments, model.infer_vectors(read_corpus(arguments), **options))


def _transform(arguments: argparse.Namespace, model: Any) -> Floats:
    """By LSA or centroids, which weigh words in their own way."""
    _refuse(arguments, ("pre_normalize",), "has weights of its own")
    shared = {"n_jobs": vars(arguments).get("workers"), "progress": vars(arguments).get("progress")}
    model.set_params(tokenize=_tokenize(arguments, model.wv.tokenize), **shared)
    return _scaled(arguments, np.asarray(model.transform(read_corpus(arguments)), np.float32))


def _scaled(arguments: argparse.Namespace, rows: Floats) -> Floats:
    return unit(rows) if getattr(arguments, "post_normalize", False) else rows


def _tokenize(arguments: argparse.Namespace, usual: Tokenize | None) -> Tokenize:
    """Settles how the corpus is read."""
    arguments.tokenize = tokenize = getattr(arguments, "tokenize", usual)
    if tokenize is None:
        raise ValueError(
            f"{arguments.model} does not say how its text was split: "
            "give --tokenize whitespace or --tokenize words"
        )
    return tokenize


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
