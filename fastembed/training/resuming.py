"""What `checkpoint=` means: finding the unfinished training that a file may hold."""

import os
from dataclasses import asdict
from typing import Any

from fastembed.storage.atomic import check_output
from fastembed.storage.paths import Path, is_url, name_of
from fastembed.storage.saved import Saved
from fastembed.training.settings import Settings

FREE = ("workers", "progress", "max_memory")  # may change when a training is taken up again


def unfinished(kind: type[Saved], checkpoint: Path, settings: Settings) -> Any:
    """The model in the file, if it has `epochs_left`; its `_planned` settings must be these."""
    name = name_of(checkpoint)
    if is_url(name):
        raise ValueError("checkpoint must be a local file: for a URL, use a Checkpoint callback")
    check_output(name)
    if not os.path.isfile(name) or not os.path.getsize(name):
        return None
    earlier: Any = kind.load(name)  # refuses any other file, which must not be overwritten
    if not earlier.epochs_left:
        return None
    for setting, value in asdict(earlier._planned()).items():
        if setting not in FREE and value != getattr(settings, setting):
            raise ValueError(
                f"{name} is an unfinished training with {setting}={value}: give the same "
                "settings to go on with it, or delete it to start anew"
            )
    return earlier
