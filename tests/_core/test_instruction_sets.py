import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fastembed as fe
from fastembed._core.cpu import SUPPORTED, instruction_set

HERE = Path(__file__).parent
CSRC = HERE.parents[1] / "csrc"


def test_the_variable_chooses_the_kernels(monkeypatch):
    def train(name):
        monkeypatch.setenv("FASTEMBED_ISA", name)
        assert instruction_set() == name
        return fe.Word2Vec([list("abcdefg")] * 50, workers=1, sample=0).wv.vectors

    best, portable = train(SUPPORTED[0]), train("portable")
    np.testing.assert_allclose(best, portable, atol=1e-4)
    assert (best == portable).all() == (len(SUPPORTED) == 1)  # the order of the sums differs


def test_an_instruction_set_that_the_machine_lacks_is_refused(monkeypatch):
    monkeypatch.setenv("FASTEMBED_ISA", "mmx")
    with pytest.raises(ValueError, match=r"FASTEMBED_ISA is 'mmx'.*portable"):
        fe.Word2Vec([["a", "b"]], min_count=1)


def test_neon_agrees_with_portable_c_under_emulation(tmp_path):
    compiler, emulator = shutil.which("aarch64-linux-gnu-gcc"), shutil.which("qemu-aarch64")
    if not (compiler and emulator):
        pytest.skip("needs aarch64-linux-gnu-gcc and qemu-aarch64")
    build = [compiler, "-O1", "-Wall", "-Werror", "-Wno-unused-function", f"-I{CSRC}"]
    objects = []
    for kernel in ("word2vec", "similarity"):
        for name in ("neon", "portable"):
            objects.append(tmp_path / f"{kernel}_{name}.o")
            source, header = CSRC / "kernels" / f"{kernel}.c", f"-DFE_SIMD_HEADER=<simd/{name}.h>"
            subprocess.run([*build, header, "-c", source, "-o", objects[-1]], check=True)
    program = tmp_path / "check"
    subprocess.run(
        [*build, "-static", HERE / "neon_check.c", *objects, "-lm", "-o", program], check=True
    )
    lines = subprocess.check_output([emulator, program], text=True).splitlines()
    change, difference = np.loadtxt(lines).T
    assert len(change) == 16
    assert (change > 0.01).all()
    assert (difference < 1e-4 * change).all()
