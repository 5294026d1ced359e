"""Networks trained by gradient descent: a BiLSTM, and any Hugging Face model fine-tuned."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.base import clone

from giuria_baselines.extras import require_extra
from giuria_baselines.features.pretrained import (
    MAX_TOKENS,
    batches_by_length,
    has_bfloat16,
    padded,
    pretrained,
    token_ids,
    tokeniser_of,
)
from giuria_baselines.features.word_vectors import WordVectors
from giuria_baselines.models.calibration import Blend, Calibrated
from giuria_baselines.models.decisions import Goal
from giuria_baselines.models.folds import stratified_folds
from giuria_baselines.posts.frames import Posts, texts_of
from giuria_baselines.progress import tracked

DEFAULT_TRANSFORMER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BATCH = 16
_HELD_OUT = 8  # one post in this many picks the epoch and the thresholds


class _Network(Calibrated):
    """The training loop. What it learns is kept as plain arrays in `weights_`."""

    epochs: int
    rate: float
    seed: int

    def _sequences(self, posts: Posts) -> list[list[int]]:
        """Each post's token ids."""
        raise NotImplementedError

    def _build(self) -> Any:
        """A new, untrained torch module."""
        raise NotImplementedError

    def _logits(self, network: Any, sequences: list[list[int]]) -> Any:
        """Logits [sequences x classes] for one batch."""
        raise NotImplementedError

    def _fit(self, posts: Posts, codes: np.ndarray) -> np.ndarray:
        require_extra("neural")
        import torch

        self.__dict__.pop("_trained", None)
        sequences = self._sequences(posts)
        train, held = stratified_folds(codes, _HELD_OUT, self.seed)[0]
        train = train if len(train) else held
        evidence = np.full((len(codes), 1, len(self.classes_)), np.nan)
        best = np.inf
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            network = self._build()
            for _ in self._train(network, [sequences[row] for row in train], codes[train]):
                scores = self._scores(network, [sequences[row] for row in held])
                # A handful of held-out posts cannot rank the epochs; the last one stands.
                if (loss := Blend(scores, codes[held]).loss) < best or len(held) < 50:
                    best, evidence[held] = loss, scores
                    learned = (pair for pair in network.named_parameters() if pair[1].requires_grad)
                    self.weights_ = {name: values.detach().numpy().copy() for name, values in learned}
        return evidence

    def _train(self, network: Any, sequences: list[list[int]], codes: np.ndarray) -> Iterator[None]:
        """Train the network in place, yielding after each epoch."""
        import torch

        random = np.random.default_rng(self.seed)
        learned = [values for values in network.parameters() if values.requires_grad]
        optimiser = torch.optim.AdamW(learned, self.rate, fused=True)
        steps = self.epochs * -(-len(codes) // _BATCH)
        # Rises over the first tenth of the steps, then falls to nothing.
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min(10 * (step + 1) / steps, (steps - step) / (0.9 * steps), 1)
        )
        for _ in tracked(range(self.epochs), 1):
            network.train()
            order = random.permutation(len(codes))
            batches = batches_by_length([sequences[row] for row in order], _BATCH)
            for number in tracked(random.permutation(len(batches)).tolist()):
                rows = order[batches[number]]
                logits = self._logits(network, [sequences[row] for row in rows])
                torch.nn.functional.cross_entropy(logits, torch.as_tensor(codes[rows])).backward()
                torch.nn.utils.clip_grad_norm_(learned, 1)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
            yield

    def _scores(self, network: Any, sequences: list[list[int]]) -> np.ndarray:
        """Evidence [sequences x 1 x classes], without gradients."""
        import torch

        network.eval()
        scores = np.zeros((len(sequences), 1, len(self.classes_)))
        for rows in tracked(batches_by_length(sequences, 32)):
            with torch.no_grad():
                scores[rows, 0] = self._logits(network, [sequences[row] for row in rows]).numpy()
        return scores

    @cached_property
    def _trained(self) -> Any:
        import torch

        network = self._build()
        for name, values in network.named_parameters():
            if values.requires_grad:
                values.data.copy_(torch.tensor(self.weights_[name]))
        return network

    def _evidence(self, posts: Posts) -> np.ndarray:
        require_extra("neural")
        return self._scores(self._trained, self._sequences(posts))


class BiLSTM(_Network):
    """One LSTM in each direction over fixed word vectors, max-pooled."""

    def __init__(
        self,
        vectors: WordVectors | None = None,
        *,
        epochs: int = 8,
        rate: float = 0.003,
        metric: str | Goal = "macro_f1",
        seed: int = 0,
    ):
        self.vectors = vectors
        self.epochs = epochs
        self.rate = rate
        self.metric = metric
        self.seed = seed

    def _fit(self, posts: Posts, codes: np.ndarray) -> np.ndarray:
        self.vectors_ = clone(self.vectors or WordVectors(seed=self.seed)).fit(posts)
        return super()._fit(posts, codes)

    def _sequences(self, posts: Posts) -> list[list[int]]:
        words = self.vectors_.rows(posts)
        return [
            words.symbols[start:end][:MAX_TOKENS].tolist() or [0] for start, end in pairwise(words.offsets)
        ]

    def _build(self) -> Any:
        import torch
        from torch import nn

        vectors, hidden = self.vectors_.vectors_, 64
        # Word vectors share a large common part, which would drown their differences.
        vectors = vectors - vectors.mean(axis=0)
        vectors[0] = 0
        return nn.ModuleDict(
            {
                "words": nn.Embedding.from_pretrained(torch.tensor(vectors / (vectors.std() or 1))),
                "directions": nn.ModuleList(
                    nn.LSTM(vectors.shape[1], hidden, batch_first=True) for _ in "fb"
                ),
                "dropout": nn.Dropout(0.3),
                "classes": nn.Linear(2 * hidden, len(self.classes_)),
            }
        )

    def _logits(self, network: Any, sequences: list[list[int]]) -> Any:
        import torch

        # Reversing each post ourselves keeps padding out of the backward pass, without slow packed sequences.
        pooled = []
        for lstm, stride in zip(network["directions"], (1, -1), strict=True):
            ids, mask = padded([sequence[::stride] for sequence in sequences], 0)
            states, _ = lstm(network["dropout"](network["words"](ids)))
            pooled.append(states.masked_fill(~mask[..., None], -1).amax(1))
        return network["classes"](network["dropout"](torch.cat(pooled, 1)))


class Transformer(_Network):
    """A pretrained model with a new last layer, fine-tuned.

    Its word embeddings stay as they are: they are most of a multilingual model's weights, and a task's few
    posts touch few of them. A saved model holds the rest, and loads those again by the model's name.
    """

    def __init__(
        self,
        model: str = DEFAULT_TRANSFORMER,
        *,
        epochs: int = 3,
        rate: float = 5e-5,
        metric: str | Goal = "macro_f1",
        seed: int = 0,
    ):
        self.model = model
        self.epochs = epochs
        self.rate = rate
        self.metric = metric
        self.seed = seed

    def _fit(self, posts: Posts, codes: np.ndarray) -> np.ndarray:
        self.__dict__.pop("_tokeniser", None)
        return super()._fit(posts, codes)

    @cached_property
    def _tokeniser(self) -> Any:
        return tokeniser_of(self.model)

    def _sequences(self, posts: Posts) -> list[list[int]]:
        return token_ids(self._tokeniser, texts_of(posts))

    def _build(self) -> Any:
        network = pretrained(
            "AutoModelForSequenceClassification",
            self.model,
            num_labels=len(self.classes_),
            pad_token_id=self._tokeniser.pad_token_id,
            ignore_mismatched_sizes=True,
        ).float()
        network.get_input_embeddings().requires_grad_(False)
        return network

    def _logits(self, network: Any, sequences: list[list[int]]) -> Any:
        import torch

        ids, mask = padded(sequences, self._tokeniser.pad_token_id)
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16()):
            return network(input_ids=ids, attention_mask=mask.long()).logits.float()
