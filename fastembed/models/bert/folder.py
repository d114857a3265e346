"""Finding a model's files, in a folder or on the Hugging Face hub."""

import errno
import json
import os
from pathlib import Path
from typing import Any

from huggingface_hub import errors, snapshot_download
from huggingface_hub.utils import tqdm

# Settings, vocabularies and safetensors weights: neither code nor pickles.
SETTINGS = ["*.json"]
EVERYTHING = [*SETTINGS, "*.txt", "*.model", "*model.safetensors", "model-*.safetensors"]
OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


class _QuietBar(tqdm):  # type: ignore[misc]
    """Shown only in a terminal, and only for a real download."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": None, "delay": 1})


def find(name: str, files: list[str]) -> Path:
    """The folder of that name, or else the hub's copy of these files."""
    if os.path.isdir(name):
        return Path(name)
    if os.path.exists(name):
        raise NotADirectoryError(errno.ENOTDIR, "Name the model's folder, not a file", name)
    if name.startswith(".") or os.path.isabs(name):
        raise FileNotFoundError(errno.ENOENT, "No such folder", name)
    try:
        options = {"allow_patterns": files, "ignore_patterns": OTHER_RUNTIMES}
        return Path(snapshot_download(name, tqdm_class=_QuietBar, **options))
    except errors.HFValidationError:
        problem = "is not a model's name on the Hugging Face hub, such as 'owner/model'"
    except errors.HfHubHTTPError as error:
        problem = (
            f"the Hugging Face hub does not give it (status {error.response.status_code}). "
            "Check the spelling of 'owner/model'; for a private model, run: hf auth login"
        )
    except errors.LocalEntryNotFoundError as error:
        problem = (
            "has not been downloaded, and cannot be now. Check the name, the network and "
            f"HF_HUB_OFFLINE ({str(error.__cause__ or error).strip().splitlines()[0]})"
        )
    raise OSError(f"{name!r} is not a folder, and {problem}")


def read_json(path: Path, kind: type = dict) -> Any:
    """An empty dict or list if there is no such file."""
    if not path.exists():
        return kind()
    try:
        value = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(value, kind):
        raise ValueError(f"{path} holds a {type(value).__name__}, not a {kind.__name__}")
    return value
