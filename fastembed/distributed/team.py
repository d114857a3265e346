"""The client's side of a job: giving steps to the workers, and going on when one is lost.

The scheduler only places one actor on each worker. Data then moves from worker to worker.
"""

import logging
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar

from distributed import Client, wait

import fastembed
from fastembed.distributed.member import PATIENCE, Agent, Lost, Member, Parcel
from fastembed.runtime.progress import Report
from fastembed.runtime.resources import checked_memory, worker_count

logger = logging.getLogger(__name__)

T = TypeVar("T")

MOST_LOSSES = 3  # in a row, with no step of the job finished between them
WAIT_FOR_ANY = 60  # seconds
WAIT_FOR_RESTART = 5


class Team:
    """A member on each of some workers. Once it has lost one, it can only be dismissed."""

    def __init__(self, client: Client, addresses: list[str]) -> None:
        self._client = client
        self._peers = [(address, f"fastembed-{uuid.uuid4().hex}") for address in addresses]
        self._futures: list[Any] = []
        self.holds_rows = False
        """Whether the members have the rows of the co-occurrence matrix."""

    def assemble(self, threads: int | None, max_memory: int | None) -> None:
        for address, key in self._peers:
            arguments = key, fastembed.__version__, threads, max_memory
            # The key of the task must differ from its arguments, or Dask would take one for it.
            place = {"key": f"{key}-agent", "workers": [address], "actor": True}
            self._futures.append(self._client.submit(Agent, *arguments, **place))
        with self._client.as_current():
            self._watching(lambda seconds: wait(self._futures, seconds))
            self._agents = [future.result() for future in self._futures]
        self.keep(range(self.size))

    def keep(self, ranks: Sequence[int]) -> None:
        """Go on with only these members, numbered anew."""
        leaving = [future for rank, future in enumerate(self._futures) if rank not in ranks]
        for members in (self._peers, self._futures, self._agents):
            members[:] = [members[rank] for rank in ranks]
        self._release(leaving)
        limits = self.each(_introduce, self._peers, own=range(self.size))
        self.threads, self.memory = map(min, zip(*limits, strict=True))
        """Those of the weakest member."""

    @property
    def size(self) -> int:
        return len(self._peers)

    def each(
        self,
        step: Callable[..., T],
        *arguments: Any,
        own: Sequence[Any] | None = None,
        report: Report | None = None,
    ) -> list[T]:
        """step(member, *arguments) on every member; with `own`, own[rank] is the last argument."""
        extras = [()] * self.size if own is None else [(item,) for item in own]
        return self._run([(step, *arguments, *extra) for extra in extras], report)

    def first(self, step: Callable[..., T], *arguments: Any) -> T:
        """As `each`, on one member."""
        return self._run([(step, *arguments)], None)[0]  # type: ignore[no-any-return]

    def _run(self, calls: list[tuple[Any, ...]], report: Report | None) -> list[Any]:
        asked = {rank: self._ask(rank, "begin", Parcel(call)) for rank, call in enumerate(calls)}
        results: dict[int, Any] = {}
        while asked:
            busy: dict[int, Any] = {}
            for rank, answer in asked.items():
                state, value = self._answer(rank, answer).opened()
                if state == "failed":
                    raise value
                (busy if state == "busy" else results)[rank] = value
            asked = {rank: self._ask(rank, "news") for rank in busy}
            if report is not None:
                report((len(results) + sum(busy.values())) / len(calls))
        return [results[rank] for rank in range(len(calls))]

    def _ask(self, rank: int, method: str, *arguments: Parcel) -> Any:
        try:
            return getattr(self._agents[rank], method)(*arguments)
        except RuntimeError as error:  # how Dask says that an actor is gone
            raise Lost(f"worker {self._peers[rank][0]} has left the cluster") from error

    def _answer(self, rank: int, answer: Any) -> Any:
        try:
            return self._watching(answer.result, self._futures)
        except Lost:
            raise
        except OSError as error:  # a step's own errors come as values
            raise Lost(f"worker {self._peers[rank][0]} does not answer") from error

    def _watching(self, result: Callable[[float], T], placed: Sequence[Any] = ()) -> T:
        """Dask would wait for ever for a worker that has gone."""
        while True:
            with suppress(TimeoutError):
                return result(2 * PATIENCE)
            gone = {address for address, _ in self._peers} - self._client.nthreads().keys()
            if gone or any(future.status != "finished" for future in placed):
                raise Lost(f"worker {min(gone, default='')} has left the cluster")

    def dismiss(self) -> None:
        self._release(self._futures)

    def _release(self, futures: list[Any]) -> None:
        if futures and self._client.status == "running":
            with suppress(OSError):  # a scheduler that is gone has released them
                self._client.cancel(futures)


def _introduce(member: Member, peers: list[tuple[str, str]], rank: int) -> tuple[int, int]:
    member.peers, member.rank = peers, rank
    return member.threads, member.memory


class Cluster:
    """The workers of a client, for the length of one job."""

    def __init__(self, client: Client, workers: int | None, max_memory: float | None) -> None:
        if not isinstance(client, Client) or client.asynchronous:
            raise TypeError(
                "client must be a blocking distributed.Client, as in "
                f"Client('tcp://scheduler:8786'), not {client!r}"
            )
        self._client = client
        self._threads = None if workers in (None, -1) else worker_count(workers)
        self._max_memory = checked_memory("max_memory", max_memory)
        self._team: Team | None = None
        self._wanted = 1

    def attempt(self, work: Callable[[Team], T]) -> T:
        """work(team), and after a loss the same again with a new team, whose members are empty."""
        losses = 0
        while True:
            try:
                if self._team is None:
                    self._team = Team(self._client, self._present())
                    self._team.assemble(self._threads, self._max_memory)
                return work(self._team)
            except Lost as loss:
                self.__exit__()
                if (losses := losses + 1) > MOST_LOSSES:
                    raise ConnectionError(
                        f"{loss}, and {MOST_LOSSES} more tries failed too. See the workers' logs: "
                        "if they ran out of memory, raise their limit or add workers"
                    ) from loss
                logger.warning("%s; going on with the workers that there are", loss)

    def _present(self) -> list[str]:
        """A worker that died is often restarted, and worth a short wait."""
        started = time.monotonic()
        while len(addresses := sorted(self._client.nthreads())) < self._wanted:
            waited = time.monotonic() - started
            if addresses and waited > WAIT_FOR_RESTART:
                break
            if waited > WAIT_FOR_ANY:
                raise ConnectionError(f"the cluster has had no workers for {WAIT_FOR_ANY} seconds")
            time.sleep(PATIENCE / 2)
        self._wanted = len(addresses)
        return addresses

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        team, self._team = self._team, None
        if team is not None:
            team.dismiss()
