"""A corpus whose ids lie on the workers, and whose words are counted over all of them."""

import io
import json
import logging
import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from distributed.protocol import pickle

from fastembed._core.keys import KeyTable, from_arrays
from fastembed.counts.cells import Indices
from fastembed.distributed.member import Member
from fastembed.distributed.shards import Piece, PieceStream, share_out
from fastembed.distributed.team import Cluster, Team
from fastembed.runtime.progress import progress_bar
from fastembed.storage.offsets import running_total
from fastembed.storage.paths import Path, expand, is_url, name_of
from fastembed.text.corpus import Corpus
from fastembed.text.files import Files
from fastembed.text.sources import open_source

logger = logging.getLogger(__name__)

Paths = Path | Iterable[Path]
Words = tuple[KeyTable, Indices, Indices]  # keys, counts, and the order of first appearance


class ShardedText(Corpus):
    """Stands in for a `Corpus` on the client. It has no ids, and no word rarer than `least`."""

    def __init__(
        self,
        cluster: Cluster,
        paths: Paths,
        reading: dict[str, Any],
        least: int,
        progress: bool | None,
    ) -> None:
        self.cluster, self._names, self._reading = cluster, _names(paths), reading
        self.tokenize = open_source(io.BytesIO(), **reading).tokenize
        self._progress = progress
        self._team: Team | None = None
        self._totals: list[int] = []
        self._tokens: list[int] = []
        keys, counts = cluster.attempt(partial(self._words, least))
        if len(keys) < 2:  # the error that follows will describe the rare ones
            keys, counts = cluster.attempt(partial(self._words, 0))
        self._keys, vars(self)["counts"] = keys, counts

    @property
    def table(self) -> KeyTable:
        return self._keys

    @property
    def n_tokens(self) -> int:
        return self._totals[1]

    def __len__(self) -> int:
        return self._totals[0]

    def read_by(self, team: Team) -> list[int]:
        """Have a team read the text, unless it has. Returns the tokens of each member."""
        if team is self._team:
            return self._tokens
        reading = pickle.dumps(self._reading)  # a tokenizer may fail to load: let that be a step's
        shards = team.first(_plan, self._names, reading)
        with progress_bar(self._progress, "reading", 100, "%") as bar:
            found = team.each(_read, reading, own=shards, report=bar.part(0, 100))
        documents, tokens = [size for size, _, _ in found], [size for _, size, _ in found]
        lacks = [lack for size, _, lack in found if size and lack]
        if lacks and len(lacks) == np.count_nonzero(documents):
            raise lacks[0]
        if self._totals not in ([], totals := [sum(documents), sum(tokens)]):
            raise ValueError("the corpus has changed since the job began: start it again")
        if max(tokens) > 1.5 * sum(tokens) / team.size:
            logger.warning(
                "one of %d workers has %.0f%% of the text, and the others will wait for it: give "
                "files of equal size, or uncompressed ones with many lines",
                *(team.size, 100 * max(tokens) / sum(tokens)),
            )
        self._team, self._totals, self._tokens = team, totals, tokens
        return tokens

    def _words(self, least: int, team: Team) -> tuple[KeyTable, Indices]:
        self.read_by(team)
        tables, counts, places = zip(*team.each(_count_words, least), strict=True)
        order = np.argsort(np.concatenate(places))
        return _joined(tables).take(order), np.concatenate(counts)[order]


def _names(paths: Paths) -> list[str]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not isinstance(listed, list | tuple) or not all(
        isinstance(path, str | os.PathLike) for path in listed
    ):
        raise TypeError(
            "workers read the text themselves: give a path, folder, glob or URL, or a list of "
            f"them, not {type(paths).__name__}"
        )
    if not listed:
        raise ValueError("the list of paths is empty")
    # A worker's own folder could hold another file of the same name.
    return [n if is_url(n) else os.path.join(os.getcwd(), n) for n in map(name_of, listed)]


def _plan(member: Member, names: list[str], reading: bytes) -> list[list[Piece]]:
    options, files = pickle.loads(reading), [file for name in names for file in expand(name)]
    Files([*files], options["field"], options["encoding"], options["errors"])  # refuses tables
    return share_out(files, member.size, options["encoding"])


def _read(member: Member, reading: bytes, pieces: list[Piece]) -> tuple[int, int, Exception | None]:
    """Returns the documents, the tokens, and an error that stands only if every shard has it."""
    options, lack = pickle.loads(reading), None

    def read(*more: io.BytesIO) -> Corpus:
        streams = [PieceStream(p, member.part(k, len(pieces))) for k, p in enumerate(pieces)]
        return Corpus([*streams, *more], **options, workers=member.threads, progress=False)

    try:
        text = read(io.BytesIO())
    except ValueError as error:
        if not str(error).startswith("no record in"):
            raise
        lack, record = ValueError(*error.args), json.dumps({options["field"]: None})
        text = read(io.BytesIO(record.encode(options["encoding"])))[:-1]
    member.held["text"] = text
    return len(text), text.n_tokens, lack


def _count_words(member: Member, least: int) -> Words:
    """Each member adds up the words of one spelling class, so none has to hold them all."""
    text: Corpus = member.held["text"]
    spellings, offsets = text.table.arrays()
    sums = np.append(np.uint16(0), np.cumsum(spellings, dtype=np.uint16))
    owners = np.diff(sums[offsets]) % member.size
    shares = [np.flatnonzero(owners == rank) for rank in range(member.size)]
    received = member.swap([(text.table.take(ids), text.counts[ids], ids) for ids in shares])

    keys, counts, places = KeyTable(), np.zeros(0, np.int64), np.zeros(0, np.int64)
    for rank, (theirs, their_counts, ids) in enumerate(received):
        rows = keys.find_all(theirs)
        counts[rows[rows >= 0]] += their_counts[rows >= 0]
        new = np.flatnonzero(rows < 0)
        keys, counts = theirs.take(new, after=keys), np.append(counts, their_counts[new])
        places = np.append(places, (rank << 32) + ids[new])
    kept = np.flatnonzero(counts >= least)
    return keys.take(kept), counts[kept], places[kept]


def _joined(tables: Iterable[KeyTable]) -> KeyTable:
    spellings, offsets = zip(*(table.arrays() for table in tables), strict=True)
    sizes = np.concatenate(list(map(np.diff, offsets)))
    return from_arrays(np.concatenate(spellings), running_total(sizes))
