"""Making a model faster on the CPU: transformers' own layers call quicker operations."""

import logging
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.activations import GELUActivation
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from fastembed._core.softmax import WIDEST, softmax
from fastembed.models.bert.linear import Int8Linear, PackedLinear, Tensor

logger = logging.getLogger(__name__)

# A linear layer, and the activation of the same module that is applied straight after it.
ACTIVATED = {"dense": "intermediate_act_fn", "lin1": "activation", "ffn": "activation"}
ATTENTION = "fastembed_bfloat16"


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
    # Rounding to bytes, and the floor of the softmax, would turn them into plausible numbers.
    if precision != "float32" and not all(w.sum().isfinite() for w in model.parameters()):
        raise ValueError("its weights hold NaN or infinity")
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
    # The attention below masks only padding, and ModernBERT's layers also mask far tokens.
    is_plain = (
        model.config._attn_implementation == "sdpa" and model.config.model_type != "modernbert"
    )
    if precision != "float32" and has_bfloat16() and is_plain:
        AttentionInterface.register(ATTENTION, _attend_in_bfloat16)
        AttentionMaskInterface.register(ATTENTION, _keep_mask)
        model.set_attn_implementation(ATTENTION)


def _keep_mask(attention_mask: Tensor, **_: Any) -> Tensor:
    """A row for each text, true where it has a token. Its padding follows those."""
    return attention_mask


def _attend_in_bfloat16(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, **options: Any
) -> Any:
    """Two plain products, which reach oneDNN's bfloat16 kernels as torch's fused one does not."""
    texts, _, length, _ = query.shape
    if length > WIDEST:
        return sdpa_attention_forward(module, query, key, value, mask[:, None, None], **options)
    packed = {"dtype": torch.bfloat16, "memory_format": torch.contiguous_format}
    scores = query.to(**packed) @ key.to(**packed).transpose(2, 3)
    bits = scores.view(texts, -1, length).view(torch.uint16).numpy()
    softmax(bits, mask.sum(dim=1).numpy(), options["scaling"])
    return (scores @ value.to(**packed)).transpose(1, 2).to(**packed | {"dtype": query.dtype}), None
