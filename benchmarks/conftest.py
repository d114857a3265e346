"""Options, the `measure` fixture, and the table that ends a run."""

import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from benchmarks.isolated import Process

SHARED = Path(__file__).parents[2] / "shared" / "data"
RESULTS = defaultdict(list)


def pytest_addoption(parser):
    add = parser.getgroup("fastembed").addoption
    add("--corpus", type=Path, help="a text file, in place of each job's usual one")
    add("--data", type=Path, default=SHARED, help="the folder with unpack.py and eval/")
    add("--threads", type=int, default=2)
    add("--rounds", type=int, default=3, help="runs of each of our jobs")
    add("--peer-rounds", type=int, default=1, help="runs of each peer's job")
    add("--peer", action="append", default=[], metavar="NAME=PATH", help="a compiled peer")


@pytest.fixture(scope="session")
def threads(pytestconfig):
    return pytestconfig.getoption("threads")


@pytest.fixture(scope="session")
def data(pytestconfig):
    """Gives the path of one of the usual files, or of `--corpus` in its place."""

    def path(name):
        if corpus := pytestconfig.getoption("corpus"):
            return corpus
        folder, unpack = (
            pytestconfig.cache.mkdir("data"),
            pytestconfig.getoption("data") / "unpack.py",
        )
        if not (folder / name).exists():
            if not unpack.exists():
                pytest.skip(f"there is no {unpack}: give --corpus or --data")
            subprocess.run([sys.executable, unpack, folder], check=True)
        return folder / name

    return path


@pytest.fixture(scope="session")
def test_sets(pytestconfig):
    """The folder of analogy and similarity files, which may not exist."""
    return pytestconfig.getoption("data") / "eval"


@pytest.fixture(scope="session")
def peer(pytestconfig):
    """Gives the path of a compiled peer, or skips."""
    paths = dict(option.split("=", 1) for option in pytestconfig.getoption("peer"))
    return lambda name: Path(paths.get(name) or pytest.skip(f"give --peer {name}=PATH"))


@pytest.fixture
def measure(benchmark, pytestconfig, threads):
    """Times `run` in fresh processes. A job's first tool is the one that the others are set beside.

    `run` is given what `prepare` returns, if there is one, and `quality` what `run` returns. All
    three must pickle. Modules in `imports` are loaded before the clock starts.
    """

    def measure(job, tool, run, *, prepare=None, quality=None, imports=(), environment=()):
        process, inspections = None, []

        def setup():
            nonlocal process
            process = Process(imports, dict(environment))
            if prepare:
                process.prepare(prepare)

        rounds = pytestconfig.getoption("rounds" if tool.startswith("fastembed") else "peer_rounds")
        benchmark.group, benchmark.name = job, tool
        with pytest.MonkeyPatch.context() as patch:
            for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
                patch.setitem(os.environ, name, str(threads))
            benchmark.pedantic(
                lambda: process.run(run),
                setup=setup,
                teardown=lambda: inspections.append(process.inspect(quality)),
                rounds=rounds,
            )
        peaks, scores = zip(*inspections, strict=True)
        means = {name: statistics.mean(score[name] for score in scores) for name in scores[0]}
        benchmark.extra_info.update(peak_bytes=max(peaks), **means)
        RESULTS[job].append((tool, benchmark.stats["median"], max(peaks), means))

    return measure


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("median time, its ratio to the first row's, peak memory, mean quality")
    for job, rows in RESULTS.items():
        terminalreporter.line(job, bold=True)
        for tool, seconds, peak, scores in rows:
            quality = "  ".join(f"{name} {value:.4g}" for name, value in scores.items())
            figures = f"{seconds:9.3f} s {seconds / rows[0][1]:7.2f}x {peak / 1e6:7.0f} MB"
            terminalreporter.line(f"  {tool:<28}{figures}  {quality}")
