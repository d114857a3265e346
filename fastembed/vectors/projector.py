"""The files of TensorBoard's embedding projector: rows of numbers, and a label for each."""

import os

from fastembed._core.keys import KeyTable
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import Path, name_of
from fastembed.text.decoding import numbered_lines
from fastembed.vectors.arrays import Floats
from fastembed.vectors.contents import Contents
from fastembed.vectors.export import check_keys, write_rows
from fastembed.vectors.reading import Spelling, read_vectors

TENSORS, METADATA = "tensors.tsv", "metadata.tsv"
CONFIG = f'embeddings {{\n  tensor_path: "{TENSORS}"\n  metadata_path: "{METADATA}"\n}}\n'


def write_projector(contents: Contents, folder: Path) -> None:
    vectors, keys, name = contents.matrix(), contents.index.table(), name_of(folder)
    check_keys(keys, b"\t\n\r", "the projector")
    labels = list(map(str, keys.tolist()))
    for label in labels:
        if label.isspace() or label != label.strip(" "):
            raise ValueError(f"the projector cannot hold the key {label!r}: strip its spaces")
    os.makedirs(name, exist_ok=True)
    with (
        open_output(os.path.join(name, "projector_config.pbtxt")) as config,
        open_output(os.path.join(name, METADATA)) as metadata,
        open_output(os.path.join(name, TENSORS)) as tensors,
    ):
        config.write(CONFIG.encode())
        metadata.write("\n".join([*labels, ""]).encode())
        write_rows(tensors, vectors)


def read_projector(
    path: Path, metadata: Path | None, spelling: Spelling
) -> tuple[KeyTable, Floats]:
    """`path` is the folder; or, with `metadata`, the file of numbers."""
    if metadata is None:
        if not os.path.isdir(name_of(path)):
            raise ValueError(f"{name_of(path)} is not a folder: name the labels with metadata=")
        path, metadata = (os.path.join(name_of(path), name) for name in (TENSORS, METADATA))
    _, vectors = read_vectors(path, spelling, keyed=False)
    lines = list(numbered_lines(metadata, spelling.encoding, spelling.errors))
    has_heading = bool(lines) and "\t" in lines[0][1].rstrip("\t")  # only several columns have one
    keys = KeyTable()
    for row, (number, line) in enumerate(lines[has_heading:]):
        try:
            if keys.add(spelling.typed(line.partition("\t")[0].strip(" "))) != row:
                raise ValueError(f"the label {line!r:.60} repeats, and keys must differ")
        except ValueError as error:
            raise ValueError(f"{name_of(metadata)}, line {number}: {error}") from None
    if len(keys) != len(vectors):
        raise ValueError(
            f"{name_of(metadata)} has {len(keys):,} labels, "
            f"but {name_of(path)} has {len(vectors):,} vectors"
        )
    return keys, vectors
