"""The official baseline of HaSpeeDe 2's task C, on synthetic archives."""

from giuria_baselines import fitting_baselines, train_baseline
from giuria_data_schema.runs.splits import read_task_run

from ...data_schema.create.test_haspeede2_task_c import SETS, imported


def test_memory_marks_a_training_utterance_in_a_run_that_covers_every_post(tmp_path):
    (id, _, hs), *others = SETS["tweets"]
    task = imported(tmp_path, SETS | {"tweets": [(id, "ecco che vergogna", hs), *others], "dev": training()})
    assert "memory" in fitting_baselines(task, "nu-tweets")
    assert "memory" not in fitting_baselines(task, next(iter(task.spec.tracks)))
    run = read_task_run(train_baseline("memory", task, "nu-tweets").run, task, "nu-tweets", ["test"])[1]
    assert run.tolist() == [(0, 1, 2)] + [(0, 0, 0)] * len(others)


def training():
    """Posts whose first two tokens, which are their utterance, are always the same."""
    return [(id, f"che vergogna {id}", hs) for id, _, hs in SETS["dev"]]
