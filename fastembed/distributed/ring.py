"""GloVe on a cluster, where no two workers ever train one row, so nothing has to be merged.

Of n members, member k keeps words k, k + n, ... and all their cells. The context rows are cut into
blocks in the same way, and go round the ring (Gemulla et al. 2011). In a round, a member trains its
words against the block that it has, and then passes that on.
"""

import numpy as np

from fastembed.counts.cells import Cells, Indices
from fastembed.distributed.member import Member
from fastembed.distributed.pairs import hand_out
from fastembed.distributed.rounds import Outcome, Rounds
from fastembed.distributed.team import Cluster, Team
from fastembed.runtime.progress import Report
from fastembed.storage.paged import Paged
from fastembed.storage.spool import Spool
from fastembed.training import weights
from fastembed.training.glove_run import (
    EPOCHS,
    TILES,
    GloVeRun,
    GloVeSettings,
    Opened,
    train_tiles,
)
from fastembed.training.tiles import Tiles, dealt, group_count, groups_at_once, spans_of
from fastembed.vectors.arrays import Floats


class RingRun(GloVeRun, Rounds):
    def __init__(
        self,
        cluster: Cluster,
        watched: bool,
        cells: Cells,
        settings: GloVeSettings,
        epochs_before: int,
        opened: Opened,
    ) -> None:
        GloVeRun.__init__(self, cells, settings, epochs_before, opened)
        Rounds.__init__(self, cluster, settings.epochs, watched)

    def train(self, number: int, report: Report) -> list[float]:
        return self.in_rounds(number, report)

    def prepare(self, team: Team) -> None:
        cells, settings = self._cells, self._settings
        hand_out(team, cells)
        groups = group_count(cells, settings.vector_size, team.memory, team.threads, team.size)
        at_once = groups_at_once(cells, groups * team.size, team.memory, team.threads)
        team.each(_deal, settings, groups, at_once, 16 * cells.stored // team.size)

    def _blocks(self, team: Team, epochs_done: int) -> list[list[Floats]]:
        """Views of the words and contexts that each member has between two epochs."""
        words, contexts = self._weights[..., : self._settings.vector_size + 1]
        n = team.size
        return [[words[k::n], contexts[_block(k, n, epochs_done, 0) :: n]] for k in range(n)]

    def send(self, team: Team, epochs_done: int) -> None:
        blocks = [[rows.copy() for rows in own] for own in self._blocks(team, epochs_done)]
        team.each(_load, own=blocks)

    def run_epoch(self, team: Team, number: int, report: Report) -> list[Outcome]:
        return team.each(_train, number, report=report)

    def fetch(self, team: Team, epochs_done: int) -> None:
        for own, trained in zip(self._blocks(team, epochs_done), team.each(_give), strict=True):
            for rows, new in zip(own, trained, strict=True):
                rows[:] = new[: len(rows)]


def _block(rank: int, size: int, epoch: int, turn: int) -> int:
    """An epoch begins with the block with which the one before ended."""
    return (rank + epoch * (size - 1) + turn) % size


class Station:
    """What a member holds: its words' weights, one block of contexts, and tiles for each block."""

    def __init__(self, settings: GloVeSettings, words: int, tiles: list[Tiles]) -> None:
        self.settings, self.tiles = settings, tiles
        height, stride = -(-words // len(tiles)), weights.stride_for(settings.vector_size + 1)
        self.weights = weights.zeros(4 * height, stride).reshape(2, height, 2, stride)
        self.weights[:, :, 1] = 1  # the accumulators of the padding
        self.rows = self.weights[..., : settings.vector_size + 1]


def _deal(member: Member, settings: GloVeSettings, groups: int, at_once: int, size: int) -> None:
    """Deal our rows into tiles, and swap those whose mirror images another member trains."""
    cells: Cells = member.held.pop("cells")
    n, chosen = member.size, range(member.rank, groups * member.size, member.size)
    # By context block, our group and its group: where the tile lies, and the one to be mirrored.
    spans, first = np.zeros((n, groups, groups, 4), np.int64), 0
    with Spool(np.uint64, member.memory if size <= member.memory // 2 else 0) as spool:
        random = settings.random(TILES)
        for job in dealt(cells, groups * n, chosen, at_once, random, member.threads):
            batch = slice(first, first := first + len(job.sizes))
            own = spans_of(job.sizes).reshape(-1, groups, n, 2).transpose(2, 0, 1, 3)
            spans[:, batch, :, :2] = spool.size + own
            spool.append(job.records)
            if cells.half:
                shares = [
                    _tiles_at(job.records, own[k]) if k != member.rank else () for k in range(n)
                ]
                for block, share in enumerate(member.swap(shares)):
                    if share:
                        spans[block, :, batch, 2:] = spans_of(share[1], spool.size).swapaxes(0, 1)
                        spool.append(share[0])
            member.report(first / groups)
        records = spool.paged()
    spans[member.rank, :, :, 2:] = spans[member.rank, :, :, :2].swapaxes(0, 1) * cells.half
    member.held["station"] = Station(settings, cells.words, [Tiles(records, s) for s in spans])


def _tiles_at(records: np.ndarray, spans: Indices) -> tuple[np.ndarray, Indices]:
    """Some tiles end to end, and their sizes."""
    starts, ends = spans[..., 0], spans[..., 1]
    return Paged(records).gather(starts.ravel(), ends.ravel()), ends - starts


def _load(member: Member, blocks: list[Floats]) -> None:
    for rows, given in zip(member.held["station"].rows, blocks, strict=True):
        rows[: len(given)] = given


def _give(member: Member) -> Floats:
    return np.array(member.held["station"].rows)


def _train(member: Member, number: int) -> Outcome:
    station: Station = member.held["station"]
    settings, sums, member.sent = station.settings, [], 0
    random = settings.random(EPOCHS, number * member.size + member.rank)
    for turn in range(member.size):
        if turn:
            station.rows[1] = member.pass_on(station.rows[1].copy())
        block = _block(member.rank, member.size, number, turn)
        plan = station.weights, station.tiles[block], settings, random, member.threads
        sums.append(train_tiles(*plan, member.part(turn, member.size), block == member.rank))
    return np.sum(sums, axis=0).tolist(), member.size, member.sent
