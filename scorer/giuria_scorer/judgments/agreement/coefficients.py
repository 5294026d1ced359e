"""Agreement coefficients as functions of how often each pattern of judgments occurs.

Items that got the same votes are one pattern, and `weights` [sample, pattern] says how often each occurs. One
row of weights gives the estimate, and resampled rows give a bootstrap over items whose cost does not depend
on their number. Every coefficient is an array [sample], with NaN where it is undefined. In the helpers,
`totals` [sample, label] counts judgments, and `differences` [sample] is the sum of the coincidence matrix off
its diagonal.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from giuria_scorer.stats.bootstrap import percentile_interval, resample

Coefficients = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Estimate:
    """A coefficient and its 95% percentile interval; None where it is undefined."""

    value: float | None = None
    interval: tuple[float, float] | None = None


def panel_coefficients(votes: np.ndarray, weights: np.ndarray, ordered: bool) -> Coefficients:
    """Fleiss' κ and Krippendorff's α of `votes` [patterns, labels], each with two judgments or more."""
    size = votes.sum(axis=1)
    totals = weights @ votes
    unequal = (size**2 - (votes**2).sum(axis=1)) / (size - 1)
    differences = weights @ unequal
    alpha = nominal = _nominal_alpha(differences, totals)
    if ordered:
        ranks = _midranks(totals)
        spread = 2 * (size * (ranks**2 @ votes.T) - (ranks @ votes.T) ** 2) / (size - 1)
        alpha = _ordinal_alpha((weights * spread).sum(axis=1), totals, ranks)
    return {
        "observed_agreement": 1 - _ratio(differences, totals.sum(axis=1)),
        "fleiss_kappa": _fleiss(differences, totals),
        "krippendorff_alpha": alpha,
        "nominal_alpha": nominal,
    }


def pair_coefficients(
    own: np.ndarray, others: np.ndarray, weights: np.ndarray, ordered: bool
) -> Coefficients:
    """One annotator's labels `own` [patterns] against the `others`' votes [patterns, labels].

    Each item counts once, shared among the others who judged it. Against one other annotator these are the
    textbook coefficients of two annotators.
    """
    shares = others / others.sum(axis=1, keepdims=True)
    mine, theirs = weights @ np.eye(others.shape[1])[own], weights @ shares
    items, totals = weights.sum(axis=1), mine + theirs
    differences = weights @ (1 - shares[np.arange(len(own)), own])
    alpha = _nominal_alpha(2 * differences, totals)
    if ordered:
        ranks = _midranks(totals)
        spread = ranks[:, own] ** 2 - 2 * ranks[:, own] * (ranks @ shares.T) + ranks**2 @ shares.T
        alpha = _ordinal_alpha(2 * (weights * spread).sum(axis=1), totals, ranks)
    return {
        "observed_agreement": 1 - _ratio(differences, items),
        "cohen_kappa": 1 - _ratio(differences * items, items**2 - (mine * theirs).sum(axis=1)),
        "fleiss_kappa": _fleiss(2 * differences, totals),
        "krippendorff_alpha": alpha,
    }


def estimate(
    coefficients: Callable[[np.ndarray], Coefficients], counts: np.ndarray, resamples: int, seed: int
) -> dict[str, Estimate]:
    """Each coefficient on patterns seen `counts` times, with its interval if `resamples` is not 0."""
    values = coefficients(counts[None].astype(float))
    samples = np.empty((len(values), 0))
    if resamples and counts.sum() > 1:
        samples = resample(
            lambda weights: np.array([*coefficients(weights.T.astype(float)).values()]),
            counts,
            resamples,
            seed,
        )
    return {name: _summarise(values[name][0], row) for name, row in zip(values, samples, strict=True)}


def _summarise(value: float, samples: np.ndarray) -> Estimate:
    """The value with the percentile interval of the resamples on which it is defined."""
    if np.isnan(value):
        return Estimate()
    samples = samples[~np.isnan(samples)]
    return Estimate(float(value), percentile_interval(samples) if len(samples) else None)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, or NaN where the denominator is 0."""
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=denominator > 1e-9)


def _unequal_pairs(totals: np.ndarray) -> np.ndarray:
    """How many ordered pairs of all judgments have different labels: the disagreement expected by chance."""
    return (totals * (totals.sum(axis=1, keepdims=True) - totals)).sum(axis=1)


def _fleiss(differences: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return 1 - _ratio(differences * totals.sum(axis=1), _unequal_pairs(totals))


def _nominal_alpha(differences: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return 1 - _ratio(differences * (totals.sum(axis=1) - 1), _unequal_pairs(totals))


def _midranks(totals: np.ndarray) -> np.ndarray:
    """Each label's centred mid-rank [sample, label]. The ordinal distance is their squared difference."""
    return totals.cumsum(axis=1) - totals / 2 - totals.sum(axis=1, keepdims=True) / 2


def _ordinal_alpha(spread: np.ndarray, totals: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Ordinal α, where `spread` [sample] sums the squared rank differences of the judgments within items."""
    judgments = totals.sum(axis=1)
    return 1 - _ratio(spread * (judgments - 1), 2 * judgments * (totals * ranks**2).sum(axis=1))
