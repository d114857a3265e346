"""Linear layers on oneDNN, whose weights are laid out once for its kernels."""

from functools import cache
from typing import Any

import numpy as np
import torch

from fastembed._core.int8 import quantize, restore

Tensor = Any

USUAL_ROWS = 512  # a hint for the layout of the weights
ROW_STEP = 16  # oneDNN compiles a kernel for each number of rows, so int8 uses few numbers


class PackedLinear(torch.nn.Module):  # type: ignore[misc]
    """float32 or bfloat16, perhaps with the GELU that follows it."""

    def __init__(self, weight: Tensor, bias: Tensor, gelu: bool) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS)
        self.bias, self.then = bias.clone(), "gelu" if gelu else "none"

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, self.then, [], "none")


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Each output's weights have a scale, and each token a range.

    So one token's outliers cost no other its precision, and tokens do not depend on their batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor, gelu: bool) -> None:
        super().__init__()
        scales = (weight.abs().amax(dim=1) / largest_weight()).clamp(min=1e-30)
        levels = (weight / scales[:, None]).round_()
        self.product = _Product(levels, scales)
        self.sums = (levels.sum(dim=1) * scales).numpy()
        self.bias, self.gelu = bias.numpy().copy(), gelu

    def forward(self, x: Tensor) -> Tensor:
        rows = np.ascontiguousarray(x.numpy()).reshape(-1, x.shape[-1])
        count, width = rows.shape
        levels = np.empty((count + -count % ROW_STEP, width), np.uint8)
        ranges = np.empty((count, 2), np.float32)
        quantize(rows, levels, ranges)
        products = self.product(levels)[:count]
        restore(products, ranges, self.sums, self.bias, self.gelu)
        return torch.from_numpy(products.reshape(*x.shape[:-1], -1))


class _Product:
    """Unsigned bytes times signed ones, in float32, with a scale for each output."""

    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        shape = [USUAL_ROWS, levels.shape[1]]
        packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), shape)
        self.weights = packed, scales, torch.zeros_like(scales, dtype=torch.long)

    def __call__(self, levels: np.ndarray) -> Any:
        rows = torch.from_numpy(levels), 1.0, 0
        output: tuple[object, ...] = 1.0, 0, torch.float32, "none", [], ""
        return torch.ops.onednn.qlinear_pointwise(*rows, *self.weights, None, *output).numpy()


@cache
def largest_weight() -> int:
    """Without VNNI, a CPU adds pairs of products in 16 bits, which only 7-bit weights fit."""
    size = 64
    for largest in (127, 63):
        product = _Product(torch.full((size, size), largest), torch.ones(size, dtype=torch.float32))
        if (product(np.full((size, size), 255, np.uint8)) == size * 255 * largest).all():
            return largest
    raise ValueError("this build of torch multiplies int8 wrongly: choose another precision")
