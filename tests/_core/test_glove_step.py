import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fastembed._core.glove import Train

RECORD = np.dtype([("row", "u2"), ("column", "u2"), ("log", "f4")])
RATE, X_MAX, EXPONENT = 0.05, 10, 0.75
KERNELS = ["glove.c", "product.c"]


def numpy_step(weights, size, i, j, log):
    """Stanford's update, in float64. Returns the cost."""
    (w, w_squares), (c, c_squares) = weights[0, i], weights[1, j]
    residual = w[:size] @ c[:size] + w[size] + c[size] - log
    error = min(1, np.exp(log) / X_MAX) ** EXPONENT * residual
    gradients = [np.append(RATE * np.clip(error * x[:size], -100, 100), error) for x in (c, w)]
    for row, squares, gradient in zip((w, c), (w_squares, c_squares), gradients, strict=True):
        row[: size + 1] -= gradient / np.sqrt(squares[: size + 1])
        squares[: size + 1] += gradient**2
    return error * residual / 2


def check(size, count, spread, mirrored, tolerance):
    random = np.random.default_rng(size)
    weights = random.normal(0, spread, (2, 9, 2, (size // 16 + 1) * 16)).astype(np.float32)
    weights[:, :, 1] = random.uniform(1, 3, weights[:, :, 1].shape)
    cells = *random.integers(9, size=(2, count)), random.uniform(-2, 4, count)
    records = np.rec.fromarrays(cells, RECORD)
    steps = records.tolist()
    steps += [(j, i, log) for i, j, log in steps if i != j and mirrored]
    before, expected = weights.copy(), weights.astype(np.float64)
    cost = sum(numpy_step(expected, size, *step) for step in steps)

    plan = np.zeros((1, 2), np.int64), np.array([[0, count, 0, count * mirrored]])
    job = Train(weights, size, 1, records.view(np.uint64), *plan, RATE, X_MAX, EXPONENT, 1)
    job.run()
    assert job.sums[0, [0, 2]] == pytest.approx([cost, len(steps)], rel=tolerance)
    assert (weights[..., size + 1 :] == before[..., size + 1 :]).all()
    return weights - before, expected - before


@pytest.mark.parametrize("spread", [0.3, 10], ids=["plain", "clipped"])
def test_one_step_equals_numpy(isa, spread):
    for size in [*range(1, 132), 200, 300, 1001]:
        change, expected = check(size, 1, spread, False, 1e-3)
        np.testing.assert_allclose(change, expected, rtol=1e-3, atol=1e-5 * spread)


@pytest.mark.parametrize("size", [1, 7, 16, 50, 100, 128, 300])
@pytest.mark.parametrize("mirrored", [False, True])
def test_each_step_sees_those_before_it(isa, size, mirrored):
    change, expected = check(size, 261, 0.1, mirrored, 1e-3)
    np.testing.assert_allclose(change, expected, rtol=3e-3, atol=3e-3)


def test_neon_agrees_with_portable_c_under_emulation(tmp_path):
    compiler, emulator = shutil.which("aarch64-linux-gnu-gcc"), shutil.which("qemu-aarch64")
    if not (compiler and emulator):
        pytest.skip("needs aarch64-linux-gnu-gcc and qemu-aarch64")
    check, program = Path(__file__).with_name("counts_neon_check.c"), tmp_path / "check"
    csrc = check.parents[2] / "csrc"
    build, kernels = [compiler, "-O0", f"-I{csrc}"], [csrc / "kernels" / k for k in KERNELS]
    for name in ("neon", "portable"):
        header = f"-DFE_SIMD_HEADER=<simd/{name}.h>"
        subprocess.run([*build, header, "-r", *kernels, "-o", tmp_path / f"{name}.o"], check=True)
    objects = tmp_path.glob("*.o")
    subprocess.run([*build, "-static", check, *objects, "-lm", "-o", program], check=True)
    lines = subprocess.check_output([emulator, program], text=True).splitlines()
    change, difference = np.loadtxt(lines).T
    assert len(change) == 3 * 70
    assert (difference < 1e-4 * change).all()
