"""Counting co-occurrences on a cluster. Member k ends up with rows k, k + n, k + 2n, ..."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastembed._core.tally import RunSums
from fastembed.counts.cells import Cells, Indices, cuts_of
from fastembed.counts.runs import Runs, batch_cells
from fastembed.counts.windows import Windows, count_pairs
from fastembed.distributed.member import Member
from fastembed.distributed.team import Team
from fastembed.distributed.text import ShardedText
from fastembed.runtime.progress import Progress, Report
from fastembed.storage.offsets import running_total
from fastembed.storage.paged import Paged
from fastembed.text.vocabulary import Vocabulary

Rows = tuple[NDArray[np.int32], NDArray[np.float64]]  # columns and values

LARGEST_FETCH = 1 << 22  # cells, from all members together


@count_pairs.register
def count_on_cluster(
    text: ShardedText, words: Vocabulary, windows: Windows, memory: int, threads: int, bar: Progress
) -> Cells:
    def count(team: Team) -> Cells:
        text.read_by(team)
        part = text.n_tokens / 3
        team.each(_count_own, words, windows, report=bar.part(0, part))
        unit, batch = windows.weights(words.counts.max())[1], batch_cells(team.memory, team.threads)
        lengths = _interleaved(team.each(_add_up, unit, batch, report=bar.part(part, part)))
        cells = _fetch(team, lengths, windows.symmetric, memory, bar.part(2 * part, part))
        team.holds_rows = True
        return cells

    return text.cluster.attempt(count)


def _count_own(member: Member, words: Vocabulary, windows: Windows) -> None:
    """In whole units, whose sums do not depend on how the text was shared out."""
    text = member.held.pop("text")
    if text.n_tokens:
        bar = _Relay(member.report, text.n_tokens)
        cells = count_pairs(text, words, windows, member.memory, member.threads, bar, divided=False)
    else:
        nothing = Paged(np.zeros(0, np.int32)), Paged(np.zeros(0))
        cells = Cells(np.zeros(len(words) + 1, np.int64), *nothing, windows.symmetric)
    member.held["cells"] = cells


class _Relay(Progress):
    def __init__(self, report: Report, total: int) -> None:
        super().__init__()
        self._report, self._total = report, total

    def reach(self, done: float) -> None:
        self._report(done / self._total)


def _add_up(member: Member, unit: float, batch: int) -> Indices:
    """Returns the lengths of this member's rows."""
    cells: Cells = member.held.pop("cells")
    size, mine = member.size, slice(member.rank, None, member.size)
    own = np.diff(cells.starts)
    lengths = np.stack(member.swap([own[rank::size].copy() for rank in range(size)]))
    # By this, which all of them know, all members cut the rows into the same batches.
    most = _interleaved(member.swap([lengths.sum(axis=0)] * size)) + 1
    job = RunSums(cells.words, unit, member.threads)

    def load(first: int, end: int) -> None:
        shares = [_share(cells, first, end, rank, size) for rank in range(size)]
        columns, values = map(np.concatenate, zip(*member.swap(shares), strict=True))
        rows, sizes = _rows(first, end, member.rank, size), np.zeros((size, end - first), np.int64)
        sizes[:, rows - first] = lengths[:, rows // size]
        places = running_total(sizes.ravel())
        runs = (end - first) * np.arange(size)[:, None]
        job.hold(first, places[runs + np.arange(end - first + 1)], columns, values)

    with Runs(cells.words, member.memory // 2) as result:
        result.add_run(job, most, most // size + 1, batch, member.report, load)
        member.held["cells"] = result.only(cells.half)
    return job.lengths[mine].copy()


def _rows(first: int, end: int, rank: int, size: int) -> Indices:
    return np.arange(first + (rank - first) % size, end, size)


def _share(cells: Cells, first: int, end: int, rank: int, size: int) -> Rows:
    """The cells of a member's rows, among first..end."""
    rows = _rows(first, end, rank, size)
    if not len(rows):
        return np.zeros(0, np.int32), np.zeros(0)
    spans = cells.starts[rows], cells.starts[rows + 1]
    return cells.columns.gather(*spans), cells.values.gather(*spans)


def _interleaved(parts: list[Indices]) -> Indices:
    whole = np.empty(sum(map(len, parts)), np.int64)
    for rank, part in enumerate(parts):
        whole[rank :: len(parts)] = part
    return whole


def _fetch(team: Team, lengths: Indices, half: bool, memory: int, report: Report) -> Cells:
    starts = running_total(lengths)
    with Runs(len(lengths), memory // 2) as runs:
        for first, end in pairwise(cuts_of(starts, min(LARGEST_FETCH, memory // 256)).tolist()):
            parts, taken = team.each(_between, first, end), [0] * team.size
            for row, length in enumerate(lengths[first:end].tolist(), first):
                rank = row % team.size
                span = slice(taken[rank], taken[rank] + length)
                runs.append(parts[rank][0][span], parts[rank][1][span])
                taken[rank] += length
            report(starts[end] / max(1, starts[-1]))
        runs.end_run(lengths)
        return runs.only(half)


def _between(member: Member, first: int, end: int) -> Rows:
    cells: Cells = member.held["cells"]
    span = cells.starts[first], cells.starts[end]
    return cells.columns.between(*span), cells.values.between(*span)


def hand_out(team: Team, cells: Cells) -> None:
    """Give each member its rows, unless it has them from counting."""
    if team.holds_rows:
        return
    team.each(_expect_rows, cells.words)
    for first, end in pairwise(cuts_of(cells.checked().starts, LARGEST_FETCH).tolist()):
        shares = [_share(cells, first, end, rank, team.size) for rank in range(team.size)]
        team.each(_add_rows, own=shares)
    team.each(_close_rows, np.diff(cells.starts), cells.half)


def _expect_rows(member: Member, words: int) -> None:
    member.held["runs"] = Runs(words, member.memory // 2)


def _add_rows(member: Member, rows: Rows) -> None:
    member.held["runs"].append(*rows)


def _close_rows(member: Member, lengths: Indices, half: bool) -> None:
    with member.held.pop("runs") as runs:
        runs.end_run(np.where(np.arange(len(lengths)) % member.size == member.rank, lengths, 0))
        member.held["cells"] = runs.only(half)
