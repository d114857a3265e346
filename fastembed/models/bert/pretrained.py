"""Opening an encoder and its tokenizer with transformers, and refusing what would mislead."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from fastembed.models.bert.folder import read_json

# Encoders whose padding is fully masked, and which `tune` may alter. The tests build each.
FAMILIES = (
    *("albert", "bert", "camembert", "deberta-v2", "distilbert", "electra"),
    *("modernbert", "mpnet", "roberta", "xlm-roberta"),
)
LOCAL = {"local_files_only": True, "trust_remote_code": False}
NO_BAR = {"disable": True}
_loading = threading.Lock()  # transformers changes global settings while it loads


def read_config(folder: Path) -> Any:
    """It comes before the weights, so that a wrong kind of model is not downloaded."""
    if not (settings := read_json(folder / "config.json")):
        raise ValueError("it has no config.json")
    family = settings.get("model_type")
    if family not in transformers.CONFIG_MAPPING:
        raise ValueError(f"transformers has no model type {family!r}, and remote code is never run")
    config = transformers.AutoConfig.from_pretrained(folder, **LOCAL)
    is_encoder = family in MODEL_FOR_MASKED_LM_MAPPING_NAMES and not settings.get("is_decoder")
    if config.is_encoder_decoder or not is_encoder:
        kind = "an encoder-decoder" if config.is_encoder_decoder else "a decoder, or not for text"
        raise ValueError(f"this {family} is {kind}, but an encoder such as BERT is needed")
    own_class = settings.get("auto_map", {}).get("AutoModel", "").rpartition(".")[2]
    if own_class not in ("", transformers.MODEL_MAPPING[type(config)].__name__):
        raise ValueError(f"it needs its own class {own_class}, and remote code is never run")
    refused = ["quantization_config", "transformers_weights"]
    # transformers has dropped these encoders' relative positions, and would ignore the setting.
    if family in FAMILIES and family != "modernbert":
        refused.append("position_embedding_type")
    for name in refused:
        if settings.get(name) not in (None, "absolute"):
            raise ValueError(f"it declares {name} = {settings[name]!r}, which is not supported")
    return config


def read_model(folder: Path, config: Any, dtype: Any) -> Any:
    if not any(folder.glob("model*.safetensors")):
        raise ValueError(
            "it has no model.safetensors, and pickled weights are never loaded. If you trust "
            "them, open the model with transformers and call save_pretrained"
        )
    kind = transformers.MODEL_MAPPING[type(config)]
    # Named here, since config.json could otherwise name a kernel to download and run.
    attention = "sdpa" if kind._supports_sdpa else "eager"
    with _quietly():
        model, report = kind.from_pretrained(
            folder,
            config=config,
            dtype=dtype,
            attn_implementation=attention,
            use_safetensors=True,
            local_files_only=True,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    wrong = [*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]
    if wrong := sorted(name for name in wrong if not name.startswith("pooler.")):
        raise ValueError(
            f"{len(wrong)} of its weights are missing or of the wrong shape, such as {wrong[0]}"
        )
    if config.model_type in FAMILIES:
        model.pooler = None
    return model.eval().requires_grad_(False)


def read_tokenizer(folder: Path, rows: int) -> Any:
    """`rows` is the number of token vectors that the model has."""
    with _quietly():
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **LOCAL)
    if not tokenizer.is_fast:
        raise ValueError(f"its {type(tokenizer).__name__} cannot give character offsets")
    # Without its files, transformers makes a tokenizer that knows no word.
    if not rows // 2 < len(tokenizer) <= rows:
        raise ValueError(
            f"its tokenizer has {len(tokenizer):,} tokens and its weights {rows:,}: "
            "the tokenizer's files are missing, or belong to another model"
        )
    return tokenizer


def usable_device(device: Any) -> Any:
    try:
        return torch.empty(0, device="cpu" if device is None else device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"torch cannot use the device {device!r}: {cause}") from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Without transformers' bar and its report on the weights, which are checked here."""
    logging = transformers.utils.logging
    with _loading:
        level = logging.get_verbosity()
        hook = logging.set_tqdm_hook(lambda bar, given, named: bar(*given, **named | NO_BAR))
        logging.set_verbosity_error()
        try:
            yield
        finally:
            logging.set_verbosity(level)
            logging.set_tqdm_hook(hook)
