"""Epochs on a cluster, which go back to the client's copy of the weights if a worker is lost."""

import logging
import time
from abc import ABC, abstractmethod
from functools import partial

import numpy as np

from fastembed.distributed.team import Cluster, Team
from fastembed.runtime.progress import Report

logger = logging.getLogger(__name__)

Sums = list[float]
Outcome = tuple[Sums, int, int]  # of a member's epoch: its sums, rounds, and bytes sent

# The weights are fetched once the work at risk is both so many seconds and so many fetches long.
AT_RISK_SECONDS, AT_RISK_FETCHES = 30, 20


class Rounds(ABC):
    """Subclasses say how members get ready, take and give the weights, and train an epoch."""

    def __init__(self, cluster: Cluster, epochs: int, watched: bool) -> None:
        """With `watched`, callbacks need the weights after each epoch, and may edit them."""
        self._cluster, self._epochs, self._watched = cluster, epochs, watched
        self._prepared: Team | None = None
        self._loaded: Team | None = None
        self._fetched: int | None = None  # the epochs behind the client's weights
        self._trained = 0  # and behind the members'
        self._fetch_seconds = self._fetched_at = 0.0

    @abstractmethod
    def prepare(self, team: Team) -> None: ...

    @abstractmethod
    def send(self, team: Team, epochs_done: int) -> None: ...

    @abstractmethod
    def run_epoch(self, team: Team, number: int, report: Report) -> list[Outcome]: ...

    @abstractmethod
    def fetch(self, team: Team, epochs_done: int) -> None:
        """It must write to the client's weights only once it has everything."""

    def ready(self, team: Team) -> None:
        if self._prepared is not team:
            self.prepare(team)
            self._prepared = team

    def in_rounds(self, number: int, report: Report) -> Sums:
        if self._fetched is None:
            self._fetched, self._fetched_at = number, time.monotonic()
        return self._cluster.attempt(partial(self._reach, number, self._fetched, report))

    def _reach(self, number: int, fetched: int, report: Report, team: Team) -> Sums:
        self.ready(team)
        if self._watched or self._loaded is not team:
            self.send(team, fetched)
            self._loaded, self._trained = team, fetched
        for again in range(self._trained, number):
            self.run_epoch(team, again, lambda fraction: None)
        sums, rounds, sent = zip(*self.run_epoch(team, number, report), strict=True)
        self._trained = number + 1
        logger.info("%d workers, %d rounds, at most %d bytes sent", team.size, rounds[0], max(sent))

        started = time.monotonic()
        affordable = max(AT_RISK_SECONDS, AT_RISK_FETCHES * self._fetch_seconds)
        if self._watched or number + 1 == self._epochs or started - self._fetched_at > affordable:
            self.fetch(team, number + 1)
            self._fetched, self._fetched_at = number + 1, time.monotonic()
            self._fetch_seconds = self._fetched_at - started
        return list(np.sum(sums, axis=0).tolist())
