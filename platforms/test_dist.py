"""Installs what `make dist` built, each time in a new environment outside the checkout.

PYTHONS names further interpreters to try the wheel on, separated by spaces.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHONS = os.environ.get("PYTHONS", "").split()


def built(pattern):
    (path,) = ROOT.glob(f"dist/{pattern}")
    return path


class Environment:
    def __init__(self, folder, python, *requirements, compiler=False):
        subprocess.run([python, "-m", "venv", folder], check=True)
        self.folder = folder
        self.variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PATH")}
        self.variables["PATH"] = f"{folder}/bin" + f":{os.environ['PATH']}" * compiler
        options = ["--no-cache-dir"] if compiler else ["--only-binary", ":all:"]
        self.run("pip", "install", "--no-compile", *options, *requirements)

    def run(self, *command):
        done = subprocess.run(
            command, cwd=self.folder, env=self.variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def smoke(self, *modules):
        found = json.loads(self.run("python", ROOT / "platforms/smoke.py", *modules))
        flags = Path("/proc/cpuinfo").read_text().split()
        best = "avx512" if "avx512f" in flags else "avx2" if "avx2" in flags else "portable"
        assert found["instruction_sets"][0] == ("neon" if platform.machine() == "aarch64" else best)
        assert "train" in self.run("fastembed", "--help")
        return found

    def run_the_contract(self):
        """Only `tests` is copied, so the package can come from nowhere but the environment."""
        shutil.copytree(ROOT / "tests", self.folder / "tests")
        shutil.copy(ROOT / "pyproject.toml", self.folder)
        self.run("pip", "install", "pytest", "hypothesis")
        self.run("pytest", "tests/test_contract.py", "tests/test_file_names.py")


@pytest.fixture
def folder(tmp_path):
    yield tmp_path / "environment"
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("python", [sys.executable, *PYTHONS])
def test_the_wheel_works_with_the_newest_packages_and_no_compiler(folder, python):
    environment = Environment(folder, python, built("*-abi3-manylinux*.whl"))
    (openmp,) = environment.smoke()["openmp"]
    assert Path(openmp).parent.name == "fastembed.libs"
    environment.run_the_contract()


def test_the_wheel_works_with_the_oldest_python_and_packages_that_it_declares(folder):
    python = PROJECT["requires-python"].replace(">=", "python")
    oldest = [requirement.replace(">=", "==") for requirement in PROJECT["dependencies"]]
    environment = Environment(folder, python, built("*.whl"), *oldest)
    environment.smoke()
    environment.run_the_contract()


def test_the_wheel_works_beside_other_copies_of_openmp_in_either_order(folder):
    (torch,) = (r for r in PROJECT["optional-dependencies"]["test-all"] if r.startswith("torch"))
    environment = Environment(folder, sys.executable, built("*.whl"), torch)
    for order in ("torch sklearn fastembed", "fastembed sklearn torch"):
        assert len(environment.smoke(*order.split())["openmp"]) > 1


@pytest.mark.parametrize("source", ["sdist", "git"])
def test_an_install_from_source_works(folder, source):
    """From git, it is the last commit that is installed."""
    requirement = built("*.tar.gz") if source == "sdist" else f"git+{ROOT.as_uri()}"
    Environment(folder, sys.executable, requirement, compiler=True).smoke()
