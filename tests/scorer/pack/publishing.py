"""Writes the results pack of some run files, as the site would."""

import hashlib
import zipfile

from giuria_data_schema.task.loading import load_task
from giuria_scorer import compare
from giuria_scorer.pack.writing import PackRun, write_pack


def publish(out, folder, runs):
    """Writes the pack of the phase `evaluation` to `out`, from run files by track. Returns its paths."""
    task, entries, comparisons = load_task(folder), [], {}
    for track, files in runs.items():
        named = {file.stem: file for file in files}
        comparisons[track] = compare(named, task=task, track=track, split="test")
        for run in comparisons[track].runs:
            data = named[run.name].read_bytes()
            digest = hashlib.sha256(data).hexdigest()
            figures = run.score, run.interval, run.rank
            entries.append(
                PackRun(run.name, track, run.name, run.name, data, named[run.name].name, digest, *figures)
            )
    with out.open("wb") as file:
        write_pack(
            file, task=task, phase="evaluation", number=1, runs=entries, teams=[], comparisons=comparisons
        )
    with zipfile.ZipFile(out) as archive:
        return archive.namelist()
