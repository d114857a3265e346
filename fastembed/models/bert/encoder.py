"""A loaded model: windows go in, and arrays come out."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import torch

from fastembed.models.bert import folder, pretrained, tuning
from fastembed.models.bert.batches import Batch, bucket, results
from fastembed.models.bert.recipe import Head, read_recipe
from fastembed.models.bert.windows import Splitter, Window
from fastembed.runtime.checks import all_finite
from fastembed.runtime.progress import Report
from fastembed.runtime.resources import usable_cores
from fastembed.vectors.arrays import Floats

Tensor = Any

# Tokens in a batch, and how many may be padding. On the CPU, a batch should stay in the cache.
CPU_BATCH = 1024, 48
DEVICE_BATCH = 16_384, 4096
LEAST_SHARE = 6_000_000  # multiplications in one product that repay the waking of a thread


class Encoder:
    def __init__(self, name: str, device: Any, precision: str, workers: int | None) -> None:
        self.device, self._workers = pretrained.usable_device(device), workers
        if precision == "int8" and not (self.device.type == "cpu" and tuning.has_onednn()):
            raise ValueError("precision='int8' runs only on a CPU, and needs torch with oneDNN")
        try:
            self._open(name, precision)
        except (OSError, MemoryError, ImportError):
            raise
        except Exception as error:  # damaged files raise many kinds, and tokenizers a bare one
            kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
            raise ValueError(f"cannot use {name}: {kind}{error}") from error

    def _open(self, name: str, precision: str) -> None:
        config = pretrained.read_config(read_recipe(folder.find(name, folder.SETTINGS)).encoder)
        recipe = read_recipe(folder.find(name, folder.EVERYTHING))
        self.source = os.path.abspath(name) if os.path.isdir(name) else name
        self.family, self.pooling = config.model_type, recipe.pooling
        if precision == "int8":
            self._check_family("precision='int8'")
        dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        model = pretrained.read_model(recipe.encoder, config, dtype)
        tokenizer = pretrained.read_tokenizer(recipe.encoder, config.vocab_size)

        self._embeddings = getattr(model, "embeddings", None)
        limit = recipe.max_length or tokenizer.model_max_length
        limit = min(limit, getattr(config, "max_position_embeddings", limit) - self._first_position)
        self.splitter = Splitter(tokenizer, int(limit), recipe.lower_case)
        self._pad = tokenizer.pad_token_id or 0
        self._has_segments = getattr(config, "type_vocab_size", 0) > 1
        self.layers: int = config.num_hidden_layers
        # A plain encoder's later layers serve its training task, and say little of a lone word.
        self.static_layer = self.layers if recipe.is_declared else 1
        self.width: int = config.hidden_size
        self.head = Head(recipe, self.width)
        if self.device.type == "cpu" and self.family in pretrained.FAMILIES:
            tuning.tune(model, precision)
        self._model = model.to(self.device)

    def _check_family(self, purpose: str) -> None:
        if self.family not in pretrained.FAMILIES:
            families = ", ".join(pretrained.FAMILIES)
            raise ValueError(f"{purpose} is not supported for {self.family}, only for {families}")

    @property
    def _first_position(self) -> int:
        """RoBERTa and its kin count on from the row that they keep for padding."""
        table = getattr(self._embeddings, "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        return 0 if padding is None else int(padding) + 1

    def pooled(self, texts: list[list[int]], pooling: str, layer: int, report: Report) -> Floats:
        """A vector for each text's ids, to which each window adds the tokens that it owns.

        The pooling "pieces" is the mean without [CLS] and [SEP].
        """
        windows = [w for text, ids in enumerate(texts) for w in self.splitter.windows(ids, text)]
        if pooling == "pieces":
            windows = list(map(self.splitter.without_added, windows))
        counts = np.zeros(len(texts), np.float32)
        start, combine = (-np.inf, np.maximum) if pooling == "max" else (0, np.add)
        vectors = np.full((len(texts), self.width), start, np.float32)
        pool = partial(self._pool, pooling=pooling, layer=layer)
        for done, (window, vector) in enumerate(self._each(pool, windows), 1):
            combine(vectors[window.text], vector, out=vectors[window.text])
            counts[window.text] += window.own.stop - window.own.start
            report(done / len(windows))
        return vectors if pooling == "max" else vectors / counts.clip(1)[:, None]

    def finished(self, pooled: Floats) -> Floats:
        """After the model's own Dense and Normalize modules."""
        (vectors,) = results(partial(_as_array, self.head), [torch.from_numpy(pooled)], 1)
        return vectors

    def per_token(self, windows: list[Window], layer: int) -> Floats:
        """A row for each token of one text."""
        return self._joined(partial(self._states, layer=layer), windows)

    def inputs(self, windows: list[Window]) -> list[Floats]:
        """For each token: its own, its segment's and its position's vector, and the model's sum."""
        self._check_family("input_embeddings")
        size = self._model.get_input_embeddings().embedding_dim
        parts = np.hsplit(self._joined(self._input_parts, windows), [size, 2 * size, 3 * size])
        return [part.copy() for part in parts]

    def _joined(self, work: Callable[[Batch], Tensor], windows: list[Window]) -> Floats:
        parts = {id(window): rows[window.own] for window, rows in self._each(work, windows)}
        return np.concatenate([parts[id(window)] for window in windows])

    def _each(
        self, work: Callable[[Batch], Tensor], windows: list[Window]
    ) -> Iterator[tuple[Window, Floats]]:
        on_cpu = self.device.type == "cpu"
        budget, padding = CPU_BATCH if on_cpu else DEVICE_BATCH
        batches = bucket(windows, budget, padding if self.family in pretrained.FAMILIES else 0)
        workers = self._workers or min(torch.get_num_threads(), usable_cores())
        worth = sum(len(window.ids) for window in windows) * self.width**2 // LEAST_SHARE
        workers = max(1, min(workers, worth)) if on_cpu else 1
        with closing(results(partial(_as_array, work), batches, workers)) as arrays:
            for batch, array in zip(batches, arrays, strict=True):
                yield from zip(batch, array, strict=True)

    def _arguments(self, batch: Batch) -> dict[str, Tensor]:
        lengths = np.array([len(window.ids) for window in batch])
        filled = np.arange(lengths.max()) < lengths[:, None]
        arrays = {"input_ids": np.full(filled.shape, self._pad)}
        arrays["input_ids"][filled] = np.concatenate([window.ids for window in batch])
        arrays["attention_mask"] = filled
        if self._has_segments and batch[0].segments:  # a pair, which comes alone
            arrays["token_type_ids"] = np.array([batch[0].segments])
        return {
            name: torch.as_tensor(array, dtype=torch.long, device=self.device)
            for name, array in arrays.items()
        }

    def _states(self, batch: Batch, layer: int) -> Tensor:
        is_last = layer == self.layers
        options = {"output_hidden_states": not is_last, "output_attentions": False}
        output = self._model(**self._arguments(batch), **options, return_dict=True)
        return output.last_hidden_state if is_last else output.hidden_states[layer]

    def _pool(self, batch: Batch, pooling: str, layer: int) -> Tensor:
        """The maximum of each window's own tokens, or their sum, or [CLS] once for each."""
        states = self._states(batch, layer).float()
        spans = torch.tensor([(w.own.start, w.own.stop) for w in batch], device=self.device)
        places = torch.arange(states.shape[1], device=self.device)
        own = ((spans[:, :1] <= places) & (places < spans[:, 1:]))[:, :, None]
        if pooling == "cls":
            return states[:, 0] * own.sum(dim=1)
        if pooling == "max":
            return states.masked_fill(~own, -torch.inf).amax(dim=1)
        return (states * own).sum(dim=1)

    def _input_parts(self, batch: Batch) -> Tensor:
        arguments = self._arguments(batch)
        del arguments["attention_mask"]
        ids = arguments["input_ids"]
        token = self._model.get_input_embeddings()(ids)
        counted = ids != self._pad if self._first_position else torch.ones_like(ids)
        rows = {
            "token_type_embeddings": arguments.get("token_type_ids", torch.zeros_like(ids)),
            "position_embeddings": counted.cumsum(dim=1) * counted + self._first_position - 1,
        }
        tables = [(getattr(self._embeddings, name, None), row) for name, row in rows.items()]
        others = [torch.zeros_like(token) if table is None else table(row) for table, row in tables]
        combined = self._embeddings(**arguments)  # type: ignore[misc]
        return torch.cat([token, *others, combined], dim=2)


def _as_array(work: Callable[[Any], Tensor], batch: Any) -> Floats:
    with torch.inference_mode():
        array: Floats = work(batch).float().cpu().numpy()
    if not all_finite(array):
        raise ValueError("the model gave NaN or infinity: its weights are damaged")
    return array
