import json
import sys
from pathlib import Path
from typing import Any

import click

from giuria_data_schema.errors import Refusal
from giuria_data_schema.package import Task, load_task
from giuria_scorer.commands import options
from giuria_scorer.entries import read_entries
from giuria_scorer.naming import files_in
from giuria_scorer.terminal import format_option


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@options.task_options(required=True)
@format_option("text", "json")
@click.pass_context
def validate(
    ctx: click.Context,
    runs: tuple[Path, ...],
    task: str,
    track: str | None,
    split: str | None,
    output_format: str,
) -> None:
    """Check runs as the site would, without the gold.

    A RUN is a file or a folder of them. Every run is checked; the exit status is 1 if any is refused.
    """
    package = load_task(Path(task))
    verdicts = []
    for run in (file for path in runs for file in files_in(path) or [path]):
        verdicts.append(verdict := _verdict(run, package, track, split))
        if not verdict["valid"]:
            click.echo(f"Error: {verdict['message']}", err=True)
        elif output_format == "text":
            places = (
                f"track {e['track']}, split {e['split']} ({e['items']:,} items)" for e in verdict["entries"]
            )
            click.echo(f"{run}: valid for {'; '.join(places)}")
    valid = all(verdict["valid"] for verdict in verdicts)
    if output_format == "json":
        click.echo(json.dumps({"valid": valid, "runs": verdicts}, ensure_ascii=False, indent=2))
    ctx.exit(0 if valid else 1)


def _verdict(run: Path, task: Task, track: str | None, split: str | None) -> dict[str, Any]:
    verdict: dict[str, Any] = {"file": str(run), "valid": False, "entries": [], "problems": []}
    try:
        source = sys.stdin.buffer.read() if str(run) == "-" else run
        entries = read_entries(source, task, track, split, name=str(run))
    except OSError as error:
        return verdict | {"message": f"{error.filename}: {error.strerror}."}
    except Refusal as refusal:
        problems = [
            {
                "code": problem.code,
                "count": problem.count,
                "lines": problem.lines,
                "message": problem.render(),
            }
            for problem in refusal.problems
        ]
        return verdict | {"message": str(refusal), "problems": problems}
    places = [{"track": entry.track, "split": entry.split, "items": entry.items} for entry in entries]
    return verdict | {"valid": True, "entries": places, "message": None}
