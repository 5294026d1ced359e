import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from giuria_data_schema.errors import Message, Refusal, excerpt, refuse
from giuria_data_schema.runs.files import RunFile, run_files
from giuria_data_schema.runs.routing import Choice, Route
from giuria_data_schema.task.loading import load_task
from giuria_data_schema.task.package import TaskPackage
from giuria_data_schema.terminal import format_option
from giuria_scorer.commands import options
from giuria_scorer.inputs.references import Settings, with_track_keys
from giuria_scorer.inputs.routing import RoutedRun, route_run
from giuria_scorer.inputs.run_paths import sent_files


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@options.task_options(required=True)
@options.run_options
@click.option("--confirm", is_flag=True, help="Keep to --track even if a file's name points to another.")
@format_option("text", "json")
@click.pass_context
def validate(
    ctx: click.Context,
    runs: tuple[Path, ...],
    task: str,
    track: str | None,
    split: str | None,
    invalid: str | None,
    match: str | None,
    confirm: bool,
    output_format: str,
) -> None:
    """Check runs as the site would, without the gold.

    A RUN is a file, a zip or a folder. Every run is checked; the exit status is 1 if any is refused.
    """
    keys = Settings(invalid=invalid, match=match).track_keys()
    package, _ = with_track_keys(load_task(Path(task)), track, keys)
    files = list(_files(runs, package))
    choice = Choice([track] if track else [], several_files=len(files) > 1, confirmed=confirm)
    verdicts = []
    for name, file in files:
        routed = file if isinstance(file, Refusal) else _route(name, file, package, choice, split)
        verdicts.append(verdict := _verdict(name, routed))
        if verdict["entries"] and output_format == "text":
            click.echo(_line(verdict, "--confirm" if track else "--track"))
        if not verdict["valid"]:
            click.echo(f"Error: {verdict['message']}", err=True)
    valid = all(verdict["valid"] for verdict in verdicts)
    if output_format == "json":
        click.echo(json.dumps({"valid": valid, "runs": verdicts}, ensure_ascii=False, indent=2))
    ctx.exit(0 if valid else 1)


def _files(runs: tuple[Path, ...], task: TaskPackage) -> Iterator[tuple[str, RunFile | Refusal]]:
    """What to call each run, and its file or why it cannot be opened."""
    for file, path in sent_files(runs):
        try:
            data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
            for one in run_files([(path, data)], task):
                yield f"{file}{excerpt(one.path.removeprefix(path), 200)}", one
        except OSError as error:
            cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
            yield str(file), refuse("unreadable-file", cause, source=str(file))
        except Refusal as refusal:
            yield str(file), refusal


def _route(
    name: str, file: RunFile, task: TaskPackage, choice: Choice, split: str | None
) -> Route[RoutedRun] | Refusal:
    try:
        return route_run(file.data, task, choice, split, name=name, path=file.path, limits=file.limits)
    except Refusal as refusal:
        return refusal


def _verdict(name: str, routed: Route[RoutedRun] | Refusal) -> dict[str, Any]:
    """One run's entry in the JSON: where it is valid, and its problems."""
    found = Route[RoutedRun]({"": routed}) if isinstance(routed, Refusal) else routed
    refusals = [result for result in found.results.values() if isinstance(result, Refusal)]
    problems = dict.fromkeys(problem for refusal in refusals for problem in refusal.problems)
    notes = [*found.notes.values(), *(note for entry in found.valid.values() for note in entry.notes)]
    return {
        "file": name,
        "valid": not refusals,
        "entries": [{"track": e.track, "split": e.split, "items": e.items} for e in found.valid.values()],
        "undecided": found.question and str(found.question.problems[0].cause),
        "notes": list(dict.fromkeys(map(str, notes))),
        "problems": [
            {"code": one.code, "count": one.count, "lines": one.lines, "message": one.render()}
            for one in problems
        ],
        "message": "\n".join(dict.fromkeys(map(str, refusals))) or None,
    }


def _line(verdict: dict[str, Any], settling_option: str) -> str:
    """The text for a valid run: its tracks, notes and open choice."""
    places = (f"track {e['track']}, split {e['split']} ({e['items']:,} items)" for e in verdict["entries"])
    lines = [f"{verdict['file']}: valid for {'; '.join(places)}", *verdict["notes"]]
    if verdict["undecided"]:
        lines.append(f"{verdict['undecided']} The site will ask; {settling_option} settles it.")
    return "\n  ".join(lines)
