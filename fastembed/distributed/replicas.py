"""Word2Vec on a cluster: each worker trains a copy on its text, and they merge after each round.

Each row has an owner. Members send it their changes, and it sends the merged one back to all. So a
member's traffic hardly grows with their number, and the client has no part in a round.
"""

import math
from contextlib import ExitStack
from dataclasses import asdict, replace

import numpy as np
from numpy.typing import NDArray

from fastembed._core.changes import Apply, Compare, Merge, Take
from fastembed.distributed import merging
from fastembed.distributed.member import Member
from fastembed.distributed.merging import INPUTS, Round, Rule, Visits
from fastembed.distributed.rounds import Outcome, Rounds
from fastembed.distributed.team import Cluster, Team
from fastembed.distributed.text import ShardedText
from fastembed.models.word2vec import Word2Vec
from fastembed.runtime.progress import Report
from fastembed.text.passes import Passes
from fastembed.text.vocabulary import Vocabulary
from fastembed.training.settings import WordSettings
from fastembed.training.word_run import WordRun
from fastembed.vectors.arrays import Floats

Changes = tuple[NDArray[np.int32], NDArray[np.uint16]]  # places among an owner's rows, and values


class ReplicaRun(WordRun, Rounds):
    def __init__(
        self,
        cluster: Cluster,
        watched: bool,
        rounds: int | None,
        model: Word2Vec,
        settings: WordSettings,
        passes: Passes,
    ) -> None:
        WordRun.__init__(self, model, settings, passes)
        Rounds.__init__(self, cluster, settings.epochs, watched)
        assert isinstance(passes.corpus, ShardedText)
        self._text, self._rounds = passes.corpus, rounds

    def has_pair(self) -> bool:
        self._cluster.attempt(self.ready)
        return self._has_pair

    def train(
        self, number: int, report: Report, part: int = 0, parts: int = 1, stream: int = 0
    ) -> list[float]:
        return self.in_rounds(number, report)

    def prepare(self, team: Team) -> None:
        team.keep([rank for rank, tokens in enumerate(self._text.read_by(team)) if tokens])
        plan = self._settings, self._words, self.visits, self.size
        self._has_pair = any(team.each(_begin, *plan))

    def _matrices(self) -> list[Floats]:
        return [matrix[:, : self._settings.vector_size] for matrix in self._open.values()]

    def send(self, team: Team, epochs_done: int) -> None:
        """A part to each member, which passes it on to the others."""
        parts = [[m[rank :: team.size] for m in self._matrices()] for rank in range(team.size)]
        unless_zero = [[m.copy() if m.any() else 0 for m in part] for part in parts]
        team.each(_load, self._locks, own=unless_zero)

    def run_epoch(self, team: Team, number: int, report: Report) -> list[Outcome]:
        rounds = self._rounds or merging.usual_rounds(team.size)
        plan = merging.schedule(rounds, number == 0 and team.size > 1, self.size // team.size)
        return team.each(_train, number, plan, report=report)

    def fetch(self, team: Team, epochs_done: int) -> None:
        for rank, parts in enumerate(team.each(_give)):
            for matrix, part in zip(self._matrices(), parts, strict=True):
                matrix[rank :: team.size] = part


class Copies:
    """A matrix as this member has trained it, and as all members last agreed on it."""

    def __init__(self, member: Member, trained: Floats, size: int, visits: np.ndarray) -> None:
        self.trained, self.agreed = trained, trained.copy()
        self._member, self._size = member, size
        order = np.argsort(-visits, kind="stable").astype(np.int32)
        self._owned = [order[rank :: member.size].copy() for rank in range(member.size)]
        self.rates = np.zeros(len(self._owned[member.rank]), np.float32)
        """For each row that we own, the learning rates summed over the tokens since its merge."""

    def on(self, rows: NDArray[np.int32]) -> tuple[Floats, Floats, int, NDArray[np.int32], int]:
        return self.trained, self.agreed, self._size, rows, self._member.threads

    def changes(self, owner: int, share: float) -> Changes:
        due = self._owned[owner][: math.ceil(share * len(self._owned[owner]))]
        places = np.flatnonzero(Compare(*self.on(due)).changed()).astype(np.int32)
        return places, Take(*self.on(due[places])).changes()

    def merge(
        self, received: list[Changes], share: float, weights: Floats, axes: tuple[Floats, Floats]
    ) -> Changes:
        found = np.full((len(received), math.ceil(share * len(self.rates))), -1, np.int32)
        for row, (places, _) in zip(found, received, strict=True):
            row[places] = np.arange(len(places))
        places = np.flatnonzero(found.max(axis=0) >= 0).astype(np.int32)
        efforts = self.rates[places] * weights[self._owned[self._member.rank][places]]
        self.rates[: found.shape[1]] = 0
        values, found = [values for _, values in received], found.take(places, axis=1)
        return places, Merge(values, found, efforts, *axes, self._member.threads).merged()

    def apply(self, owner: int, merged: Changes) -> None:
        Apply(*self.on(self._owned[owner][merged[0]])).add(merged[1])


class Replica:
    def __init__(
        self, member: Member, settings: WordSettings, words: Vocabulary, visits: Visits, tokens: int
    ) -> None:
        self._member, self._visits, self._tokens = member, visits, tokens
        alpha = settings.alpha * (merging.RATE_GAIN if member.size > 1 else 1)
        own = replace(settings, alpha=alpha, workers=member.threads, progress=False)
        self._model = Word2Vec(**asdict(own))
        self._settings, text = self._model._settings(), member.held["text"]
        self._model._set_words(words, self._settings, None)
        self.run = WordRun(self._model, self._settings, Passes(text, member.threads, False))
        self._context = merging.context_size(text, settings, visits[INPUTS].sum())
        self._opened, self._copies = ExitStack(), dict[str, Copies]()

    def load(self, locks: Floats | None, parts: list[list[Floats | int]]) -> None:
        self._opened.close()
        self._model.wv.vectors_lockf = np.ones(1, np.float32) if locks is None else locks
        matrices, size = self._opened.enter_context(self.run.open_weights()), self._size
        for number, (name, visits) in enumerate(self._visits.items()):
            for rank, theirs in enumerate(parts):
                matrices[number][rank :: len(parts), :size] = theirs[number]
            self._copies[name] = Copies(self._member, matrices[number], size, visits)

    @property
    def _size(self) -> int:
        return self._settings.vector_size

    def part(self) -> list[Floats]:
        rows = slice(self._member.rank, None, self._member.size)
        return [copies.trained[rows, : self._size].copy() for copies in self._copies.values()]

    def epoch(self, number: int, plan: list[Round]) -> list[float]:
        member, tallies = self._member, []
        self._model.history = [0.0] * number  # by which an epoch's random numbers are chosen
        # Made anew, so that an epoch depends on nothing but the weights at its start.
        rule = Rule(self._visits, self._settings, self._context)
        for part, parts, share in plan:
            report = member.part(part, parts)
            tallies.append(self.run.train(number, report, part, parts, member.rank))
            if member.size > 1:
                rate = self.run._rate(number + (part + 0.5) / parts)
                self._merge(rule, rate * self._tokens / parts, share)
        return list(np.sum(tallies, axis=0).tolist())

    def _merge(self, rule: Rule, rates: float, share: float) -> None:
        member, matrices = self._member, self._copies.values()
        mine = [[m.changes(owner, share) for m in matrices] for owner in range(member.size)]
        axes = rule.axes({name: copies.trained for name, copies in self._copies.items()})
        received, merged = member.swap(mine), []
        for number, (name, copies) in enumerate(self._copies.items()):
            copies.rates += rates
            changes = [theirs[number] for theirs in received]
            merged.append(copies.merge(changes, share, rule.weights[name], axes[name]))
        for owner, theirs in enumerate(member.swap([merged] * member.size)):
            for copies, merged_rows in zip(matrices, theirs, strict=True):
                copies.apply(owner, merged_rows)


def _begin(
    member: Member, settings: WordSettings, words: Vocabulary, visits: Visits, tokens: int
) -> bool:
    replica = member.held["replica"] = Replica(member, settings, words, visits, tokens)
    return replica.run.has_pair()


def _load(member: Member, locks: Floats | None, part: list[Floats | int]) -> None:
    member.held["replica"].load(locks, member.swap([part] * member.size))


def _train(member: Member, number: int, plan: list[Round]) -> Outcome:
    member.sent = 0
    return member.held["replica"].epoch(number, plan), len(plan), member.sent


def _give(member: Member) -> list[Floats]:
    return member.held["replica"].part()  # type: ignore[no-any-return]
