"""What a sentence-transformers model declares about itself. Each setting is used or refused."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from fastembed.models.bert.folder import read_json
from fastembed.runtime.checks import optional_whole

POOLING_FLAGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}
ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "Sigmoid", "SiLU")
# Settings that are accepted only when empty or at these values.
USUAL: dict[str, object] = {
    "model_type": "SentenceTransformer",
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
}
OF_A_TEXT = dict.fromkeys(("module_input_name", "module_output_name"), "sentence_embedding")
HARMLESS = ("__version__", "similarity_fn_name", "unpad_inputs", "in_features", "out_features")


@dataclass
class Recipe:
    """The defaults are those of a plain encoder."""

    encoder: Path
    is_declared: bool = False
    max_length: int | None = None
    lower_case: bool = False
    pooling: str = "mean"
    steps: list[tuple[str, Path]] = field(default_factory=list)
    """The Dense and Normalize modules that follow pooling."""
    kept_size: int | None = None


def read_recipe(folder: Path) -> Recipe:
    modules = [_module(folder, entry) for entry in read_json(folder / "modules.json", list)]
    if not modules:
        return Recipe(folder)
    kinds = [kind for kind, _ in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or set(kinds[2:]) - {"Dense", "Normalize"}:
        raise ValueError(
            f"its modules are {', '.join(kinds)}, but only Transformer and Pooling, "
            "followed by any Dense and Normalize, are supported"
        )
    encoder = modules[0][1]
    recipe = Recipe(encoder, is_declared=True, pooling=_pooling(modules[1][1]), steps=modules[2:])

    settings = read_json(folder / "config_sentence_transformers.json")
    recipe.kept_size = optional_whole("truncate_dim", settings.pop("truncate_dim", None), 1)
    prompts = settings.pop("prompts", None) or {}
    settings["default prompt"] = prompts.get(settings.pop("default_prompt_name", None))
    _refuse_others(settings, USUAL)

    settings = read_json(min(encoder.glob("sentence_*_config.json"), default=encoder / "none"))
    recipe.max_length = optional_whole("max_seq_length", settings.pop("max_seq_length", None), 1)
    recipe.lower_case = bool(settings.pop("do_lower_case", False))
    _refuse_others(settings, USUAL | {"module_output_name": "token_embeddings"})
    return recipe


def _module(folder: Path, entry: dict[str, str]) -> tuple[str, Path]:
    kind, path = entry["type"], Path(entry["path"])
    if path.anchor or ".." in path.parts:
        raise ValueError(f"modules.json names {path}, which is outside the model's folder")
    is_standard = kind.startswith("sentence_transformers.")
    return kind.rpartition(".")[2] if is_standard else kind, folder / path


def _refuse_others(settings: dict[str, Any], usual: dict[str, Any]) -> None:
    for name, value in settings.items():
        if value and name not in HARMLESS and value != usual.get(name):
            raise ValueError(f"it declares {name} = {value!r}, which is not supported")


def _pooling(folder: Path) -> str:
    if not (settings := read_json(folder / "config.json")):
        raise ValueError(f"{folder.name}/config.json, which says how to pool, is missing")
    flags = [name.partition("pooling_mode_")[2] for name, is_on in settings.items() if is_on]
    modes = settings.get("pooling_mode") or [POOLING_FLAGS.get(f, f) for f in flags if f] or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in POOLING_FLAGS.values():
        raise ValueError(f"it pools by {mode}, but only one of cls, mean and max is supported")
    return mode


class Head:
    """What becomes of a pooled vector."""

    def __init__(self, recipe: Recipe, size: int) -> None:
        self._kept_size = recipe.kept_size
        self._steps = [_step(kind, folder) for kind, folder in recipe.steps]
        self.size: int = self(torch.zeros(1, size, dtype=torch.float32)).shape[1]

    def __call__(self, vectors: Any) -> Any:
        for step in self._steps:
            vectors = step(vectors)
        return vectors[:, : self._kept_size].contiguous()


def _step(kind: str, folder: Path) -> Any:
    settings = read_json(folder / "config.json")
    if kind == "Normalize":
        _refuse_others(settings, OF_A_TEXT)
        return torch.nn.functional.normalize
    path = settings.pop("activation_function", "torch.nn.Tanh")
    name = path.rpartition(".")[2]
    if not path.startswith("torch.nn.") or name not in ACTIVATIONS:
        raise ValueError(f"{folder.name} has the activation {path}, which is not supported")
    has_bias = settings.pop("bias", True)
    _refuse_others(settings, OF_A_TEXT)
    if not (file := folder / "model.safetensors").exists():
        raise ValueError(f"{folder.name} has no {file.name}, and pickled weights are never loaded")
    weights, activate = load_file(file), getattr(torch.nn, name)()
    weight = weights["linear.weight"].float().clone()
    bias = weights["linear.bias"].float().clone() if has_bias else None
    return lambda vectors: activate(torch.nn.functional.linear(vectors, weight, bias))
