import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import fastembed as fe
from fastembed._core.cpu import SUPPORTED

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    for fixture, marker in (("isa", "kernel"), ("data", "corpus")):
        if fixture in getattr(item, "fixturenames", ()):
            item.add_marker(marker)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    required = os.environ.get("FASTEMBED_NO_SKIPS") and not item.get_closest_marker("compiled_peer")
    if report.skipped and required:
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of real text, test sets and reference output."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared/data, which is not part of the repository")
    return SHARED


@pytest.fixture(scope="session")
def data(shared, pytestconfig):
    """The folder with wiki.txt and the other unpacked corpora."""
    folder = pytestconfig.cache.mkdir("corpora") / "unpacked"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as apart:
            subprocess.run([sys.executable, shared / "unpack.py", Path(apart, "new")], check=True)
            with suppress(OSError):  # another process of this run was quicker
                Path(apart, "new").rename(folder)
    return folder


@pytest.fixture(scope="session")
def wiki(data):
    return fe.Corpus(data / "wiki.txt")


@pytest.fixture(params=SUPPORTED)
def isa(request, monkeypatch):
    """Runs a test on each instruction set that the machine has."""
    monkeypatch.setenv("FASTEMBED_ISA", request.param)
    return request.param


@pytest.fixture
def python():
    """Runs a script in a new process, and returns what it printed."""

    def run(script, *arguments, **environment):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=120, env=os.environ | environment
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
