"""Pretrained models from the Hugging Face hub or a folder, on the CPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from giuria_baselines.extras import require_extra
from giuria_baselines.posts.frames import encodable
from giuria_data_schema.errors import Message, excerpt, refuse

MAX_TOKENS = 128


def pretrained(loader: str, name: str, **settings: Any) -> Any:
    """`transformers.<loader>.from_pretrained`. Code that comes with a model is never run."""
    require_extra("neural")
    import transformers

    # Its reports of unused and new layers describe just what we asked for.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, loader).from_pretrained(name, trust_remote_code=False, **settings)
    except Exception as error:  # the hub's client, JSON and each weight format have their own
        raise refuse(
            "no-such-model",
            Message(
                "The model “%(name)s” cannot be loaded: %(error)s",
                name=excerpt(name, 120),
                error=excerpt(str(error).strip().partition("\n")[0], 200),
            ),
            Message("Name a model on the Hugging Face hub, or a folder that holds one."),
        ) from error


def tokeniser_of(name: str) -> Any:
    """The model's tokeniser, set to pad on the right."""
    tokeniser = pretrained("AutoTokenizer", name, padding_side="right")
    if tokeniser.pad_token is None:
        tokeniser.pad_token = tokeniser.eos_token
    return tokeniser


def token_ids(tokeniser: Any, texts: list[str]) -> list[list[int]]:
    """Each text's token ids: at least one, and at most `MAX_TOKENS`."""
    limit = min(MAX_TOKENS, tokeniser.model_max_length)
    sequences = tokeniser(list(map(encodable, texts)), truncation=True, max_length=limit)["input_ids"]
    return [sequence or [tokeniser.pad_token_id] for sequence in sequences]


def has_bfloat16() -> bool:
    """Whether this CPU has native bfloat16 arithmetic, which is about three times as fast as float32."""
    import torch

    # Versions of torch that cannot tell get 32-bit floats.
    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def batches_by_length(sequences: Sequence[Sequence[int]], size: int) -> list[np.ndarray]:
    """Batches of at most `size` row numbers, grouped by length so that little padding is needed."""
    order = np.argsort([len(sequence) for sequence in sequences], kind="stable")
    return [order[start : start + size] for start in range(0, len(order), size)]


def padded(sequences: Sequence[Sequence[int]], filler: int) -> tuple[Any, Any]:
    """Ids [sequences x longest], and the mask of the real ones."""
    import torch

    lengths = torch.tensor([len(sequence) for sequence in sequences])
    mask = torch.arange(int(lengths.max())) < lengths[:, None]
    ids = torch.full(mask.shape, filler)
    ids[mask] = torch.tensor([token for sequence in sequences for token in sequence])
    return ids, mask
