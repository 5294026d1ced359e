"""Run the suites: each is a module of this package that defines `run(quick) -> Iterable[Row]`."""

import importlib
import json
import os
import platform
import re
from dataclasses import asdict
from pathlib import Path

import click

from benchmarks.harness import Row
from giuria_data_schema.terminal import format_option
from giuria_scorer.reports.tables import MISSING, ResultColumn, ResultTable, as_markdown, as_text

# Found in the source, since importing a module that is not a suite might run a peer's script.
SUITES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("*.py")
    if re.search(r"^def run\(\s*quick", path.read_text(encoding="utf-8"), re.MULTILINE)
)
COLUMNS = [
    ResultColumn("Work", numeric=False),
    *map(ResultColumn, ("Ours", "Peer", "Ratio", "Target")),
    ResultColumn("Verdict", numeric=False),
    *map(ResultColumn, ("Our memory", "Peer's memory")),
    ResultColumn("Notes", numeric=False),
]


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return MISSING
    return (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") + (unit if unit in "×%" else f" {unit}")


def megabytes(size: float | None) -> str:
    return figure(size and size / 1e6, "MB")


def cells(row: Row) -> list[str]:
    targets = [
        row.target and figure(row.target, "×"),
        row.limit and f"< {figure(row.limit, row.unit)}",
        row.max_bytes and f"≤ {megabytes(row.max_bytes)}",
    ]
    return [
        row.work,
        figure(row.ours, row.unit),
        figure(row.peer, row.unit),
        figure(row.ratio, "×"),
        ", ".join(target for target in targets if target) or MISSING,
        {True: "met", False: "MISSED", None: MISSING}[row.met],
        megabytes(row.ours_bytes),
        megabytes(row.peer_bytes),
        "; ".join(filter(None, (row.peer_name, row.note))),
    ]


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--quick", is_flag=True, help="Small inputs only, to see that the suites work.")
@format_option("text", "markdown", "json")
def main(suites: tuple[str, ...], quick: bool, output_format: str) -> None:
    """Measure Giuria beside its peers. Without names, runs every suite that does not set DEFAULT = False."""
    results: dict[str, list[Row]] = {}
    try:
        for name in suites or SUITES:
            suite = importlib.import_module(f"benchmarks.{name}")
            if suites or getattr(suite, "DEFAULT", True):
                for row in suite.run(quick):
                    results.setdefault(name, []).append(row)
                    click.echo(f"{name}: " + "  ".join(cells(row)[:6]), err=True)
    finally:
        # What was measured before a failure or Ctrl-C is still worth printing.
        click.echo(report(results, output_format))


def report(results: dict[str, list[Row]], output_format: str) -> str:
    if output_format == "json":
        rows = [
            {"suite": name, **asdict(row), "ratio": row.ratio, "met": row.met}
            for name, suite in results.items()
            for row in suite
        ]
        return json.dumps(rows, indent=2)
    machine = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}."
    table = ResultTable(COLUMNS, [[cells(row) for row in rows] for rows in results.values()], machine)
    return (as_markdown if output_format == "markdown" else as_text)(table)


if __name__ == "__main__":
    main()
