"""Where each of some pieces starts, when they lie end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def running_total(sizes: NDArray[Any]) -> NDArray[np.int64]:
    """0, and then each partial sum."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)])
