"""Making a model faster on the CPU: transformers' own layers call quicker operations."""

import logging
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.activations import GELUActivation
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from fastembed.models.bert.linear import Int8Linear, PackedLinear, Tensor

logger = logging.getLogger(__name__)

# A linear layer, and the activation of the same module that is applied straight after it.
ACTIVATED = {"dense": "intermediate_act_fn", "lin1": "activation", "ffn": "activation"}
ATTENTION = "fastembed_bfloat16"
MASKED = -1e30  # not infinite: a padding token may be allowed to see no other
LONGEST_PLAIN = 512  # tokens; beyond, a whole matrix of scores is too large for the cache


def has_onednn() -> bool:
    return bool(torch.backends.mkldnn.is_available())


def has_bfloat16() -> bool:
    """Whether the CPU has instructions for it. oneDNN alone would also emulate them."""
    return has_onednn() and bool(torch.cpu._is_avx512_bf16_supported())


def tune(model: Any, precision: str) -> None:
    """For the families whose modules are known to use their linear layers only by calling them."""
    if precision == "bfloat16" and not has_bfloat16():
        logger.warning("this CPU lacks AVX-512 BF16, so bfloat16 may be slower than float32")
        return
    if not has_onednn():
        return
    layer = Int8Linear if precision == "int8" else PackedLinear
    for module in list(model.modules()):
        for name, linear in list(module.named_children()):
            if type(linear) is torch.nn.Linear:
                gelu = type(getattr(module, ACTIVATED.get(name, ""), None)) is GELUActivation
                if gelu:
                    setattr(module, ACTIVATED[name], torch.nn.Identity())
                weight = linear.weight.data
                bias = weight.new_zeros(len(weight)) if linear.bias is None else linear.bias.data
                setattr(module, name, layer(weight, bias, gelu))
    if precision != "float32" and has_bfloat16() and model.config._attn_implementation == "sdpa":
        AttentionInterface.register(ATTENTION, _attend_in_bfloat16)
        AttentionMaskInterface.register(ATTENTION, sdpa_mask)
        model.set_attn_implementation(ATTENTION)


def _attend_in_bfloat16(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> Any:
    """Two plain products, which reach oneDNN's bfloat16 kernels as torch's fused one does not."""
    if query.shape[2] > LONGEST_PLAIN:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    packed = {"dtype": torch.bfloat16, "memory_format": torch.contiguous_format}
    scores = (query.to(**packed) * options["scaling"]) @ key.to(**packed).transpose(2, 3)
    if mask is not None:
        scores += torch.where(mask, 0, MASKED).to(scores.dtype)
    mixed = scores.softmax(dim=-1) @ value.to(**packed)
    return mixed.transpose(1, 2).to(query.dtype, memory_format=torch.contiguous_format), None
