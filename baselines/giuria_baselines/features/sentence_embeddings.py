"""Sentence embeddings from a pretrained model."""

from functools import lru_cache
from typing import Any

import numpy as np

from giuria_baselines.features.base import Stateless
from giuria_baselines.features.pretrained import (
    batches_by_length,
    has_bfloat16,
    padded,
    pretrained,
    token_ids,
    tokeniser_of,
)
from giuria_baselines.posts.frames import Posts, texts_of
from giuria_baselines.progress import tracked

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
_CACHE_SIZE = 30_000


class _Encoder:
    """A loaded model with a cache of embeddings, which the folds of an experiment ask for repeatedly."""

    def __init__(self, name: str, depth: float):
        import torch

        self.tokeniser = tokeniser_of(name)
        config = pretrained("AutoConfig", name)
        config.num_hidden_layers = max(1, round(config.num_hidden_layers * depth))
        precision = torch.bfloat16 if has_bfloat16() else torch.float32
        network = pretrained("AutoModel", name, config=config).to(precision).eval()
        self.network = network.get_encoder() if config.is_encoder_decoder else network
        self.width = config.hidden_size
        self.cache: dict[str, np.ndarray] = {}

    def embed(self, texts: list[str]) -> np.ndarray:
        """Embeddings [texts x width], as float32."""
        vectors = {text: self.cache.get(text) for text in texts}
        new = [text for text, vector in vectors.items() if vector is None]
        sequences = token_ids(self.tokeniser, new) if new else []
        for rows in tracked(batches_by_length(sequences, 32)):
            pooled = self._pool([sequences[row] for row in rows])
            vectors.update(zip((new[row] for row in rows), pooled, strict=True))
        if len(self.cache) + len(new) > _CACHE_SIZE:
            self.cache = {}
        self.cache.update((text, np.asarray(vectors[text])) for text in new[:_CACHE_SIZE])
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, self.width)

    def _pool(self, sequences: list[list[int]]) -> Any:
        """The mean of the last hidden states of each sequence of token ids."""
        import torch

        ids, mask = padded(sequences, self.tokeniser.pad_token_id)
        with torch.inference_mode():
            states = self.network(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
        return ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).numpy()


_encoder = lru_cache(maxsize=1)(_Encoder)


class SentenceEmbeddings(Stateless):
    """The mean of a model's token states, `depth` of the way through its layers.

    The last layers of a paraphrase model learn to ignore tone and wording, which is where hate and irony lie.
    """

    def __init__(self, model: str = DEFAULT_ENCODER, depth: float = 0.75):
        self.model = model
        self.depth = depth

    def transform(self, posts: Posts) -> np.ndarray:
        return _encoder(self.model, self.depth).embed(texts_of(posts))
