"""giuria gold"""

from pathlib import Path
from typing import Any

import click

from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.terminal import format_option
from giuria_scorer.commands.judgment_options import judgment_options, print_notes
from giuria_scorer.commands.options import FILE, protect_inputs
from giuria_scorer.judgments.adjudication import adjudication_sheet, read_decisions
from giuria_scorer.judgments.built_gold import Decisions
from giuria_scorer.judgments.gold import build_gold, check_decisions
from giuria_scorer.judgments.model import Judgments
from giuria_scorer.judgments.reading import read_judgments
from giuria_scorer.judgments.reliability import Questions, own_questions, read_questions
from giuria_scorer.judgments.scheme import VOTED_KINDS, GoldKind


def _share(context: click.Context, option: click.Parameter, value: str) -> float:
    try:
        number = float(value.removesuffix("%").replace(",", "."))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise click.BadParameter("give a share, such as 0.65 or 65%.")
    return number / 100 if number > 1 or value.endswith("%") else number


@click.command()
@judgment_options
@click.option("--out", type=FILE, required=True, help="Where to write the gold, as CSV.")
@click.option(
    "--kind",
    type=click.Choice(VOTED_KINDS, case_sensitive=False),
    help="The most voted label, or each label's share of the votes.  [default: the scheme's, else label]",
)
@click.option("--test-questions", type=FILE, help="Items with their right label, to test the annotators.")
@click.option("--test-layer", metavar="LAYER", help="The layer that the test questions test.")
@click.option(
    "--threshold",
    metavar="SHARE",
    default="65%",
    show_default=True,
    callback=_share,
    help="Drop annotators who get less than this right.",
)
@click.option("--drop-test-questions", is_flag=True, help="Leave the test questions out of the gold.")
@click.option("--decisions", type=FILE, help="The adjudication sheet, with its decision column filled in.")
@click.option("--adjudicate", type=FILE, help="Where to write that sheet.  [default: beside --out]")
@format_option("text", "json")
def gold(
    out: Path,
    kind: GoldKind | None,
    test_questions: Path | None,
    test_layer: str | None,
    threshold: float,
    drop_test_questions: bool,
    decisions: Path | None,
    adjudicate: Path | None,
    output_format: str,
    **reading: Any,
) -> None:
    """Build gold from judgments by majority or as the annotators' distribution, and list the disputes.

    Disputed items stay out of the gold and go to an adjudication sheet. Fill in its decision column, and run
    the command again with --decisions.
    """
    sheet = adjudicate or out.parent / f"{out.stem}.adjudicate.csv"
    protect_inputs([*reading["source"], test_questions], [out, sheet])
    protect_inputs([decisions], [out])
    judgments = read_judgments(**reading)
    if test_questions:
        questions: Questions | None = read_questions(test_questions, judgments, layer=test_layer)
    else:
        questions = own_questions(judgments, test_layer)
    if not questions and (test_layer or drop_test_questions):
        raise click.UsageError("--test-layer and --drop-test-questions need --test-questions.")
    result = build_gold(
        judgments,
        kind=kind,
        questions=questions,
        threshold=threshold,
        decisions=read_decisions(decisions) if decisions else None,
        keep_questions=not drop_test_questions,
    )
    if sheet.exists():
        _protect_decisions(sheet, judgments, result.decisions)
    out.write_bytes(result.to_csv().encode())
    if result.disputes or sheet.exists():
        sheet.write_bytes(adjudication_sheet(result).encode())
    print_notes(result.notes)
    click.echo(result.render(output_format), nl=False)
    if result.disputes:
        click.echo(
            f"{out} lacks the disputed items. Fill in the decision column of {sheet}, "
            "then run this again with that file as --decisions.",
            err=True,
        )


def _protect_decisions(sheet: Path, judgments: Judgments, taken: Decisions) -> None:
    """Refuses to overwrite a sheet that holds decisions which were not read this time."""
    if check_decisions(judgments, read_decisions(sheet)).keys() - taken.keys():
        raise refuse(
            "unread-decisions",
            Message("This sheet holds decisions that would be lost."),
            Message("Give it as --decisions, or write the new sheet elsewhere with --adjudicate."),
            source=str(sheet),
        )
