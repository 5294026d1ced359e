"""Sentence embeddings from a pretrained model."""

from functools import lru_cache
from typing import Any

import numpy as np

from giuria_baselines.hub import batches_by_length, has_bfloat16, padded, pretrained, token_ids, tokeniser_of
from giuria_baselines.posts import Posts, Stateless, texts_of
from giuria_baselines.progress import tracked

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
_REMEMBERED = 30_000


class _Encoder:
    """A loaded model and its latest embeddings, which the folds of an experiment ask for again and again."""

    def __init__(self, name: str, depth: float):
        import torch

        self.tokeniser = tokeniser_of(name)
        config = pretrained("AutoConfig", name)
        config.num_hidden_layers = max(1, round(config.num_hidden_layers * depth))
        precision = torch.bfloat16 if has_bfloat16() else torch.float32
        network = pretrained("AutoModel", name, config=config).to(precision).eval()
        self.network = network.get_encoder() if config.is_encoder_decoder else network
        self.width = config.hidden_size
        self.known: dict[str, np.ndarray] = {}

    def embed(self, texts: list[str]) -> np.ndarray:
        vectors = {text: self.known.get(text) for text in texts}
        new = [text for text, vector in vectors.items() if vector is None]
        sequences = token_ids(self.tokeniser, new) if new else []
        for rows in tracked(batches_by_length(sequences, 32)):
            pooled = self._pool([sequences[row] for row in rows])
            vectors.update(zip((new[row] for row in rows), pooled, strict=True))
        if len(self.known) + len(new) > _REMEMBERED:
            self.known = {}
        self.known.update((text, np.asarray(vectors[text])) for text in new[:_REMEMBERED])
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, self.width)

    def _pool(self, sequences: list[list[int]]) -> Any:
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
