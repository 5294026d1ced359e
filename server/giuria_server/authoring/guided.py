"""The guided form, which makes a package from an organiser's training, test and gold files."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypedDict
from zoneinfo import available_timezones

import numpy as np
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm
from flask_wtf.file import FileField, FileRequired
from wtforms import IntegerField, SelectField
from wtforms.validators import NumberRange, Optional

from giuria_data_schema.create.from_files import build_package
from giuria_data_schema.create.source_files import (
    SourceFiles,
    gold_columns,
    read_source,
    read_source_files,
    source_columns,
)
from giuria_data_schema.errors import Message, excerpt, refuse
from giuria_data_schema.kinds import LabelKind
from giuria_data_schema.kinds.classes import column_classes
from giuria_data_schema.option_names import options_as_fields
from giuria_data_schema.tables.id_index import IdIndex
from giuria_data_schema.tables.table import Table
from giuria_data_schema.task.package import TaskPackage
from giuria_scorer.inputs.column_names import find_name

from ..settings import settings
from ..storage import staged
from ..web.forms import Checkboxes, line, options, saved
from .forms import ABSENT_HELP, KIND_TITLES

_MOST_COLUMNS = 100
_CONLL_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")
_USUAL_NAMES = {
    "id_column": ("id", "anonymized_tweet_id", "tweet_id", "item"),
    "text_column": ("text", "anonymized_text", "full_text", "testo", "body", "content", "tweet"),
    "label_column": ("label", "hs", "class", "gold"),
}


class StagedTable(TypedDict):
    """An upload that waits among the staged files for the form's second step."""

    file: str
    name: str
    header: list[str]


@cache
def zones(including: str = "UTC") -> list[str]:
    return sorted({including, "UTC", *(zone for zone in available_timezones() if "/" in zone)})


class FilesForm(FlaskForm):
    train = FileField(_l("Training file"), description=_l("Participants get its ids, texts and labels."))
    test = FileField(
        _l("Test file"),
        [FileRequired()],
        description=_l("Participants get its ids and texts. It may be the same file as the gold."),
    )
    gold = FileField(
        _l("Gold file"), [FileRequired()], description=_l("The test items' ids and labels. It stays hidden.")
    )


class ColumnsForm(FlaskForm):
    title = line(_l("Title"))
    slug = line(_l("Short name"), 64, description=_l("For addresses and commands, such as haspeede4."))
    id_column = SelectField(_l("Column of the ids"))
    text_column = SelectField(_l("Column of the texts"))
    label_column = SelectField(_l("Column of the labels"))
    more_labels = Checkboxes(
        _l("Further label columns"),
        description=_l(
            "Several labels are ranked together. A set or a distribution may have a column a value."
        ),
    )
    kind = SelectField(_l("Kind of answer"), choices=options(KIND_TITLES), default="label")
    absent = line(_l("Value that means “does not apply”"), required=False, description=ABSENT_HELP)
    keep = Checkboxes(
        _l("Other columns that participants get"),
        description=_l("Tick none that was made with the labels in sight, such as votes, targets or scores."),
    )
    doubtful = SelectField(
        _l("Doubtful labels"),
        choices=options(
            {
                "refuse": _l("Stop and show me their lines"),
                "drop": _l("Leave their items out of the task"),
                "classes": _l("Score each as a class"),
            }
        ),
        default="refuse",
        description=_l("Marks such as ?, misspellings and real numbers."),
    )
    template = SelectField(
        _l("Template"),
        choices=options(
            {"blank": _l("Blank"), "haspeede3": "HaSpeeDe 3", "ihsc": "Italian Hate Speech Corpus"}
        ),
        description=_l("Blank makes one track. The others start from that campaign's tracks and labels."),
    )
    language = line(_l("Language of the texts"), 16, default="it", description=_l("A code such as it or en."))
    timezone = SelectField(_l("Time zone"), default="Europe/Rome")
    practice = IntegerField(
        _l("Share of the training data to cut for a practice phase, in per cent"),
        [Optional(), NumberRange(0, 50)],
        description=_l("A practice phase has a live leaderboard. Leave it empty for none."),
    )


def stage_files(form: FilesForm) -> dict[str, StagedTable]:
    """Stage the form's files, and return each by its role."""
    staged_tables, limits = {}, settings().package_limits
    for role in ("train", "test", "gold"):
        if upload := form.data[role]:
            with saved(upload) as path:
                name = excerpt(upload.filename)
                if role == "gold":
                    header = gold_columns(path, name=name, limits=limits)
                else:
                    header = source_columns(path, name=name, limits=limits)
                staged_tables[role] = StagedTable(
                    file=staged().put(path), name=name, header=list(header[:_MOST_COLUMNS])
                )
    return staged_tables


def columns_form(staged_tables: Mapping[str, StagedTable]) -> ColumnsForm:
    """The second step, with the files' columns to choose from, and the likeliest ones selected."""
    form = ColumnsForm()
    test = staged_tables["test"]["header"]
    gold = staged_tables["gold"]["header"]
    form.timezone.choices = options(zones())
    only_in_test = [name for name in test if name not in gold]
    certain = set()
    for field, header, fallback in (
        ("id_column", test, test[0]),
        ("text_column", test, next(iter(only_in_test), test[min(1, len(test) - 1)])),
        ("label_column", gold, gold[-1]),
    ):
        usual = find_name(_USUAL_NAMES[field], header)
        form[field].choices = options(header)
        form[field].data = form[field].data or usual or fallback
        certain |= {usual} & {form[field].data}
    offered = [*test, *(staged_tables["train"]["header"] if "train" in staged_tables else ())]
    form.keep.choices = options(
        name for name in offered if name not in certain or name in (form.keep.data or ())
    )
    chosen = {form[field].data for field in ("id_column", "text_column")}
    form.more_labels.choices = options(
        name for name in gold if name not in certain | chosen or name in (form.more_labels.data or ())
    )
    if len(set(gold) - chosen) < 2:
        del form.more_labels
    if not form.keep.choices:
        del form.keep
    if not form.is_submitted() and staged_tables["gold"]["name"].lower().endswith(_CONLL_SUFFIXES):
        form.kind.data = "tags"
    return form


@options_as_fields(
    {
        "text": Message("Column of the texts"),
        "label": Message("Column of the labels"),
        "kind": Message("Kind of answer"),
        "absent": Message("Value that means “does not apply”"),
    }
)
def build(
    folder: Path,
    staged_tables: Mapping[str, StagedTable],
    form: ColumnsForm,
    notify: Callable[[Message], None],
) -> tuple[TaskPackage, int]:
    """The package that the form describes, and the number of rows that were left out for their labels.

    `notify` is called with a sentence for each split whose ids were replaced.
    """
    given: dict[str, Any] = {name: value for name, value in form.data.items() if name != "csrf_token"}
    doubtful = given.pop("doubtful")
    share = (given.pop("practice") or 0) / 100
    limits = settings().package_limits
    id, text, label = (given[field] for field in _USUAL_NAMES)
    labels = list(dict.fromkeys([label, *given.pop("more_labels", ())]))
    given["label_column"] = labels if len(labels) > 1 else label
    kind, absent = given.pop("kind"), given.pop("absent") or None
    is_plain = kind == LabelKind.name and len(labels) == 1 and not absent
    if doubtful == "drop" and not is_plain:
        cause = Message("Items with doubtful labels can be left out only for one column of single labels.")
        raise refuse("doubtful-labels", cause, Message("Correct them in the files."))
    tables = {
        role: read_source(
            staged().path(file["file"]),
            name=file["name"],
            limits=limits,
            names=[id, text, *labels],
            kinds=[kind],
        )
        for role, file in staged_tables.items()
    }
    train = tables.get("train")
    test = tables["test"]
    gold = tables["gold"]
    dropped = 0
    if doubtful == "drop":
        read = read_source_files(train, test, gold, id, text, label, limits)
        train, test, gold = _without_doubtful(read)
        dropped = len(read.gold) - len(gold) + len(read.training or ()) - len(train or ())
    package = build_package(
        folder,
        train=train,
        test=test,
        gold=gold,
        as_classes=doubtful == "classes",
        otherwise=Message("Or choose what to do under “Doubtful labels”."),
        practice_share=share,
        limits=limits,
        notify=notify,
        # Without a kind, a column that plainly holds no single labels is refused.
        kind=None if kind == LabelKind.name else kind,
        absent=absent,
        **given,
    )
    return package, dropped


def _without_doubtful(read: SourceFiles) -> tuple[Table | None, Table, Table]:
    """The training data, the items and the gold, less the rows whose label is empty or probably no class."""

    def has_valid_label(table: Table) -> np.ndarray:
        classes = column_classes(table, read.label_column, rows=np.array([], int))
        return LabelKind(classes).is_answer(table.column(read.label_column))

    kept = has_valid_label(read.gold)
    left_out = IdIndex(read.gold.take(~kept).column(read.id_column))
    items = read.items.take(left_out.find(read.items.column(read.id_column)) < 0)
    return read.training and read.training.take(has_valid_label(read.training)), items, read.gold.take(kept)
