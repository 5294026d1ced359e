import numpy as np

from giuria_baselines.models.folds import grouped_folds, growing_folds, stratified_folds


def test_stratified_folds_spread_each_class():
    labels = np.array([*"a" * 40, *"b" * 10, "c"])
    folds = stratified_folds(labels, 5, 0)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(51))
    assert [list(labels[held]).count("b") for _, held in folds] == [2] * 5
    assert all(not set(train) & set(held) for train, held in folds)


def test_grouped_folds_keep_authors_apart_and_spread_the_unknown():
    keys = np.array([*"aaaabbbccdde", *[""] * 12])
    folds = grouped_folds(keys.tolist(), 3, 0)
    assert [len(held) for _, held in folds] == [8, 8, 8]
    assert all(set(keys[train]) & set(keys[held]) <= {""} for train, held in folds)


def test_growing_folds_train_on_the_past_alone():
    moments = np.array([5, 1, np.nan, 3, 3, 3, 2, 6, 4, 7.0])
    folds = [(sorted(moments[train]), sorted(moments[held])) for train, held in growing_folds(moments, 2)]
    assert folds == [([1, 2], [3, 3, 3, 4]), ([1, 2, 3, 3, 3, 4], [5, 6, 7])]
    assert growing_folds(np.ones(5), 2) == growing_folds(np.full(5, np.nan), 2) == []
