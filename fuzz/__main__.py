"""python -m fuzz SECONDS [TARGET...]: fuzzes each target in a process of its own.

`make fuzz` runs this on the sanitized build. Inputs that reach new code are kept under
build/fuzz/TARGET for the next run, and one that fails is written beside that folder.
"""

import importlib
import logging
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

from fuzz import TARGETS

KEPT = Path(__file__).parents[1] / "build" / "fuzz"
CAPS = ["-timeout=20", "-rss_limit_mb=3000", "-malloc_limit_mb=1000", "-max_len=8192"]
MOST_SEEDS = 200


def fuzz(name: str, seconds: str) -> None:
    logging.disable(logging.WARNING)
    target = importlib.import_module(f"fuzz.{name}")
    seeds = list(target.seeds())
    (KEPT / name).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        for number, seed in enumerate(random.sample(seeds, min(len(seeds), MOST_SEEDS))):
            (KEPT / name / f"seed-{number}").write_bytes(seed)
        options = [*CAPS, f"-max_total_time={seconds}", f"-artifact_prefix={KEPT / name}-"]
        atheris.Setup(
            [name, *options, str(KEPT / name)], lambda data: target.check(data, Path(folder))
        )
        atheris.Fuzz()


def main(seconds: str, *names: str) -> int:
    if len(names) == 1:
        # Never left, since the package imports its modules at their first use.
        atheris.instrument_imports(include=["fastembed"]).__enter__()
        fuzz(names[0], seconds)
    command = [sys.executable, "-m", "fuzz", seconds]
    return any([subprocess.call([*command, name]) for name in names or TARGETS])  # noqa: C419


sys.exit(main(*sys.argv[1:]))
