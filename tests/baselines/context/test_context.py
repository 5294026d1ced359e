import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from giuria_baselines import Setting, build, load_model, run_baseline, save_model, train_baseline
from giuria_baselines.context.description import Context
from giuria_baselines.context.sources import Neighbours
from giuria_baselines.experiment.cross_validation import run_experiment
from giuria_baselines.inputs import describe_context, join_context, training_posts
from giuria_data_schema.task.loading import load_task
from giuria_scorer.api import score
from tests.baselines.synthetic import FILLERS


def cross_validated(task):
    return run_experiment(["context-graph"], task, "contextual", folds=2, resamples=20, features=0).records()


def scored(name, task):
    return score(run_baseline(name, task, "contextual"), task=task, track="contextual").score


@pytest.fixture(scope="module")
def trained(task):
    return train_baseline("context-graph", task, "contextual")


@pytest.fixture(scope="module")
def training(task):
    posts, labels = training_posts(task, "contextual")
    (posts,) = join_context(task, "contextual", posts)
    return posts, labels, describe_context(task, "contextual", [posts], 0)


@pytest.fixture
def folder(task_folder, tmp_path):
    return shutil.copytree(task_folder, tmp_path / "task")


def test_the_graph_tells_of_authors_that_training_never_saw(task, trained):
    assert score(trained.run, task=task, track="contextual").score > scored("svm", task) + 0.12


def test_shuffled_context_does_no_harm(folder):
    context = pd.read_csv(folder / "context.csv", dtype=str)
    context["tweet"] = np.random.default_rng(0).permutation(context["tweet"])
    context.to_csv(folder / "context.csv", index=False)
    task = load_task(folder)
    assert scored("context-graph", task) > scored("svm", task) - 0.05  # two standard errors on 200 items


def test_labels_left_in_the_context_are_not_used(folder, trained):
    labels = pd.concat(pd.read_csv(folder / name, dtype=str) for name in ("train.csv", "gold.csv"))
    context = pd.read_csv(folder / "context.csv", dtype=str)
    context.merge(labels).rename(columns={"hate": "Hate"}).to_csv(folder / "context.csv", index=False)
    assert run_baseline("context-graph", load_task(folder), "contextual") == trained.run


def test_a_column_that_only_training_posts_have_is_not_used(task, folder, trained):
    labels = pd.read_csv(folder / "train.csv", dtype=str).rename(columns={"hate": "verdict"})
    context = pd.read_csv(folder / "context.csv", dtype=str)
    context.merge(labels, how="left").to_csv(folder / "context.csv", index=False)
    assert run_baseline("context-graph", load_task(folder), "contextual") == trained.run
    assert cross_validated(load_task(folder)) == cross_validated(task)


def test_context_as_pandas_saves_it_gives_the_same_run(folder, trained):
    context = pd.read_csv(folder / "context.csv", dtype={"tweet": str, "user": float})
    context.rename(columns=str.upper).sample(frac=1).to_csv(folder / "context.csv", index=False, sep=";")
    edges = pd.read_csv(folder / "friends.csv", dtype={"source": float})
    pd.concat([edges, edges]).to_csv(folder / "friends.csv", index=False)
    assert run_baseline("context-graph", load_task(folder), "contextual") == trained.run


def test_posts_without_context_get_the_answer_of_the_text(task, trained):
    texts = task.item_table("contextual", "test").column("body")[:]
    text_model = train_baseline("svm", task, "textual").model
    for posts in (texts, pd.DataFrame({"text": texts, "user": "stranger", "followers": None, "thread": "0"})):
        np.testing.assert_array_equal(trained.model.predict_proba(posts), text_model.predict_proba(texts))
        assert list(trained.model.predict(posts)) == list(text_model.predict(texts))


def test_a_saved_model_keeps_its_context(trained, training, tmp_path):
    save_model(trained.model, tmp_path / "model")
    posts = training[0]
    np.testing.assert_array_equal(
        load_model(tmp_path / "model").predict_proba(posts), trained.model.predict_proba(posts)
    )


def test_no_neighbour_source_sees_a_post_s_own_label(trained, training):
    posts, labels, _ = training
    codes = (labels == "yes").astype(int)
    # Two posts with nothing in common trade labels, which leaves the class shares as they were.
    posts = pd.concat([posts, pd.DataFrame({"text": [""]})])
    before, after = np.append(codes, 1 - codes[0]), np.append(codes, codes[0])
    after[0] = 1 - codes[0]
    sources = [source for source in trained.model.sources.values() if isinstance(source, Neighbours)]
    assert len(sources) == 5
    moved = 0
    for source in sources:
        one, other = (clone(source).fit_evidence(posts, version, 2) for version in (before, after))
        np.testing.assert_allclose(one[0], other[0])
        moved += not np.allclose(one, other)
    assert moved >= 4  # the label does reach the post's neighbours


def test_context_cannot_give_random_labels_away():
    """Leaving one out of a huge group, or learning one value a post, would mirror or memorise the label."""
    rng = np.random.default_rng(0)
    labels = rng.choice(["a", "b"], 600)
    bios = [f"{number} {' '.join(rng.choice(FILLERS, 3))}" for number in range(600)]
    posts = pd.DataFrame({"text": "", "all": "x", "own": range(1, 601), "bio": bios})
    context = Context("own", None, ["all"], ["own"], ["bio"])
    model = build("context-graph", Setting(context=context)).fit(posts, labels)
    assert np.mean(model.classes_[model.held_out_.argmax(axis=1)] == labels) < 0.58


def test_dropping_a_source_equals_training_without_it(trained, training):
    posts, labels, _ = training
    sources = {name: trained.model.sources[name] for name in ("metadata", "group thread")}
    expected = clone(trained.model).set_params(sources=sources).fit(posts, labels).predict(posts)
    (reduced,) = trained.model.predict_using(posts, [sources])
    assert list(reduced) == list(expected) != list(trained.model.predict(posts))
