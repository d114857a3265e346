"""Vector files in and out."""

from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from fastembed.runtime.checks import flag, real, whole
from fastembed.storage.paths import Path
from fastembed.text.decoding import File, file_name
from fastembed.vectors import export, projector
from fastembed.vectors.editing import EditableStore, ranks_as_counts
from fastembed.vectors.reading import Spelling, read_counts, read_vectors
from fastembed.vectors.store import check_dtype


class Formats(EditableStore):
    @classmethod
    def load_word2vec_format(
        cls,
        fname: File,
        fvocab: File | None = None,
        binary: bool | None = False,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
        *,
        key_type: type = str,
    ) -> Self:
        """Read word2vec's text or binary format, GloVe's text, or fastText's `.vec`.

        Args:
            fname: a file or URL, compressed or not, or an open file.
            fvocab: lines of a key and its count. Without it, "count" only records the order.
            binary: whether the file is binary; None tells from its first row.
            encoding: the encoding of a vector file's keys.
            unicode_errors: what to do with a key that does not decode, as `errors` in `open`.
            limit: read only so many vectors from the top of a vector file.
            datatype: always float32.
            no_header: take a first line of two integers for a row. Any other is always a row.
            key_type: str, or int to read integer keys back.
        """
        check_dtype(datatype)
        spelling = Spelling(encoding, unicode_errors, key_type)
        keys, vectors = read_vectors(fname, spelling, binary, no_header, limit)
        store = cls.over(cls.contents_class(keys, vectors))
        store.expandos = ranks_as_counts(len(store))
        if fvocab is not None:
            store.expandos["count"] = read_counts(fvocab, keys, spelling)
        return store

    def intersect_word2vec_format(
        self,
        fname: File,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        *,
        key_type: type = str,
    ) -> None:
        """Take the file's vector for each key that is in both. No key is added.

        Args:
            fname: as for `load_word2vec_format`, like `binary` and the arguments after it.
            lockf: `vectors_lockf` for those keys: 0 freezes them, and 1 lets training go on.
        """
        lockf = real("lockf", lockf)
        keys, vectors = read_vectors(fname, Spelling(encoding, unicode_errors, key_type), binary)
        if vectors.shape[1] != self.vector_size:
            raise ValueError(
                f"{file_name(fname)} has {vectors.shape[1]} dimensions, not {self.vector_size}"
            )
        theirs = keys.find_all(self.contents.index.table())
        ours = np.flatnonzero(theirs >= 0)
        if not len(ours):
            raise ValueError(
                f"none of the {len(self):,} keys is in {file_name(fname)}: call build_vocab() "
                "first, and pass key_type=int if the keys are integers"
            )
        factors = np.ravel(self.vectors_lockf).astype(np.float32)
        if len(factors) not in (1, len(self)):
            raise ValueError(f"vectors_lockf has {len(factors):,} values for {len(self):,} keys")
        factors = np.resize(factors, len(self))
        factors[ours] = lockf
        self.contents.matrix()
        self.contents.write(ours, vectors[theirs[ours]])
        self.vectors_lockf = factors

    def save_word2vec_format(
        self,
        fname: File,
        fvocab: File | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str | None = "count",
    ) -> None:
        """Write word2vec's format. As text it is also fastText's, and with no header GloVe's.

        Args:
            fname: a file or URL, compressed if its name says so, or an open binary file.
            fvocab: where to write each key with its `sort_attr`.
            binary: write float32 bytes, and not the shortest decimals that read back exactly.
            total_vec: the count for the header, when more rows will be appended.
            write_header: start with a line of the count and the vector size.
            prefix: put before each key.
            append: add to the files.
            sort_attr: write the rows by falling value of this attribute, if there is one.
        """
        total = len(self) if total_vec is None else whole("total_vec", total_vec, len(self))
        counts = self._attributes().get(sort_attr or "")
        if fvocab is not None and counts is None:
            raise ValueError(f"fvocab needs the attribute {sort_attr!r}, which the keys lack")
        export.write_word2vec(
            self.contents,
            fname,
            counts_file=fvocab,
            binary=flag("binary", binary),
            header=total if write_header else None,
            prefix=prefix,
            append=append,
            counts=counts,
        )

    def save_projector(self, folder: Path) -> None:
        """Write the files that TensorBoard's embedding projector opens."""
        projector.write_projector(self.contents, folder)

    @classmethod
    def load_projector(
        cls,
        path: Path,
        metadata: Path | None = None,
        *,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        key_type: type = str,
    ) -> Self:
        """Read the files of TensorBoard's embedding projector.

        Args:
            path: a folder with tensors.tsv and metadata.tsv; or, with `metadata`, the numbers.
            metadata: the labels. Of several columns, which have a heading, the first is taken.
            encoding: the encoding of the files.
            unicode_errors: what to do with a label that does not decode.
            key_type: str, or int to read integer keys back.
        """
        spelling = Spelling(encoding, unicode_errors, key_type)
        return cls.over(cls.contents_class(*projector.read_projector(path, metadata, spelling)))
