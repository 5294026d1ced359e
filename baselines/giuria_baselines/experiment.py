"""Cross-validation of several baselines on a track's training data. Gold is never opened."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from giuria_baselines.context import ContextGraph
from giuria_baselines.corpus.dates import DateOrder
from giuria_baselines.findings import SCHEMES, Ablation, Experiment, has_named_features, strongest_features
from giuria_baselines.folds import Fold, grouped_folds, growing_folds, stratified_folds
from giuria_baselines.inputs import describe_context, join_context, posts_of, training_posts
from giuria_baselines.moments import read_moments
from giuria_baselines.posts import cells_of
from giuria_baselines.progress import Progress, reporting, step, tracked
from giuria_baselines.recipes import Setting, build
from giuria_baselines.registry import BASELINES, Options, check_baseline, check_options
from giuria_baselines.sources import keys_of
from giuria_baselines.training import fit_for
from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.gold import Gold, Items
from giuria_data_schema.package import Task
from giuria_data_schema.tables import require_column
from giuria_scorer.comparison import Comparison, compare_codes
from giuria_scorer.intervals import RESAMPLES


def _folds(
    task: Task,
    track: str,
    posts: pd.DataFrame,
    by: str,
    column: str | None,
    dates: DateOrder | None,
    folds: int,
    seed: int,
) -> list[Fold]:
    table, rules = task.train_table(track), task.track(track)
    if by == "stratified":
        return stratified_folds(np.array(table.column(rules.label)), folds, seed)
    if by not in SCHEMES:
        raise ValueError(f"`by` is one of {', '.join(SCHEMES)}, not {by!r}.")
    column = column or getattr(rules.context, by, None)
    if column is None:
        raise refuse(
            "no-split-column",
            Message("Track %(track)s does not say which column holds the %(by)s.", track=track, by=by),
            Message("Choose a track with context, or name a column of the training data with --column."),
        )
    known = pd.DataFrame(
        table.to_dict()
        | {name: cells_of(posts, name)[: len(table)] for name in map(str, posts) if not table.find(name)}
    )
    column = known.columns[require_column(list(known.columns), column, table.name)]
    if by == "time":
        return growing_folds(read_moments(cells_of(known, column), table.line, dates), folds)
    authors = keys_of(known, column)
    return grouped_folds(authors, folds, seed) if any(authors) else []


def _variants(model: Any, items: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """A context model's labels with no source, with all, and with each alone and missing."""
    if isinstance(model, ContextGraph):
        sources = set(model.sources_)
        subsets = {"text": set(), "all": sources}
        for source in model.sources_:
            subsets |= {f"+{source}": {source}, f"-{source}": sources - {source}}
        yield from zip(subsets, model.predict_using(items, subsets.values()), strict=True)


def _ablation(variants: Comparison, sources: Sequence[str]) -> list[Ablation]:
    pairs = (
        (source, variants.pair(f"+{source}", "text"), variants.pair(f"-{source}", "all"))
        for source in sources
    )
    return [Ablation(source, a.difference, a.p, b.difference, b.p) for source, a, b in pairs]


def run_experiment(
    names: Sequence[str],
    task: Task,
    track: str,
    *,
    by: str = "stratified",
    folds: int = 5,
    column: str | None = None,
    dates: DateOrder | None = None,
    features: int = 15,
    resamples: int = RESAMPLES,
    options: Options | None = None,
    progress: Progress | None = None,
) -> Experiment:
    """Compare baselines on their held-out predictions. `by` is "stratified", "author" or "time".

    Each baseline is tuned again inside each fold. Extra training files are trained on and never held out.
    """
    options, names = options or Options(), list(dict.fromkeys(names))
    for name in names:
        check_baseline(name, task, track, options)
    check_options(names, options)
    rules = task.spec.tracks[track]
    values = task.spec.labels[rules.label].values
    posts, labels = training_posts(task, track, options.extra_train)
    if rules.context:
        (posts,) = join_context(task, track, posts)
    own = len(task.train_table(track))

    splits = _folds(task, track, posts, by, column, dates, folds, options.seed)
    if not splits or not all(len(train) for train, _ in splits):
        raise refuse(
            "no-folds",
            Message("The training data cannot be split: it has too few posts, authors or distinct times."),
        )

    def blank() -> np.ndarray:
        return np.zeros(own, np.int16)

    runs: dict[str, np.ndarray] = defaultdict(blank)
    variants: dict[str, np.ndarray] = defaultdict(blank)
    strongest, codes, truth = {}, pd.Index(values), np.full(own, -1, np.int16)
    setting = Setting(task.spec.language, rules.metric, options)
    with reporting(progress):
        if any(BASELINES[name].context for name in names):
            with step(0.05):
                # The items tell which columns a real run could use. Any other may be the label itself.
                test_sets = (posts_of(task, track, task.item_table(track, split)) for split in rules.splits)
                frames = [posts, *join_context(task, track, *test_sets)]
                setting = replace(setting, context=describe_context(task, track, frames, options.seed))
        for name in tracked(names, 0.98):
            for train, held in tracked(splits, 0.85):
                train, items = np.append(train, np.arange(own, len(posts))), posts.iloc[held]
                model = fit_for(name, setting, posts.iloc[train], labels[train], items)
                truth[held] = codes.get_indexer(pd.Index(labels[held]))
                runs[name][held] = codes.get_indexer(model.predict(items))
                for variant, predicted in _variants(model, items):
                    variants[variant][held] = codes.get_indexer(pd.Index(predicted))
            if features and has_named_features(model):
                strongest[name] = strongest_features(build(name, setting).fit(posts, labels), features)

    gold = Gold(Items(list(posts.index[:own]), task.spec.columns.id, rules.label, tuple(values)), truth, {})

    def compare(predictions: dict[str, np.ndarray]) -> Comparison:
        return compare_codes(gold, predictions, rules.metric, resamples=resamples, seed=options.seed)

    sources = [variant[1:] for variant in variants if variant.startswith("+")]
    return Experiment(compare(runs), by, len(splits), strongest, _ablation(compare(variants), sources))
