"""GloVe's checkpoints, which leave out the counts: those take longer to write than an epoch."""

import copy
import zlib
from typing import Any

from fastembed.counts.cooccurrence import Cooccurrence
from fastembed.training.callbacks import Checkpoint

COMPARED = 10_000  # cells


class WeightsCheckpoint(Checkpoint):
    def on_epoch_end(self, model: Any) -> None:
        bare = copy.copy(model)
        bare.cooccurrence = None
        super().on_epoch_end(bare)


def digest(counts: Cooccurrence) -> int:
    """Tells these counts from others, by their words, each row's length and the first values."""
    words, cells, result = counts.vocabulary, counts._cells, 0
    first = cells.values.between(0, min(cells.stored, COMPARED))
    for array in (*words.table.arrays(), words.counts, cells.starts, first):
        result = zlib.crc32(array.astype(array.dtype.newbyteorder("<"), copy=False).data, result)
    return result
