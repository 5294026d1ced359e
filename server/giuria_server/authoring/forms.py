"""The forms that edit a task. Field names are keys of task.yaml."""

from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm
from flask_wtf.file import FileField
from wtforms import BooleanField, HiddenField, SelectField
from wtforms.validators import InputRequired

from giuria_data_schema.task.spec import LIVE_RUNS_PER_DAY

from ..web.forms import Checkboxes, line, options, text

_DATE_HELP = _l(
    "Such as 2027-05-19 23:59, in the task's time zone, or followed by a zone or AoE. Empty is no limit."
)
_NAME_HELP = _l("For addresses and commands: letters, digits, - and _.")
ABSENT_HELP = _l("Such as none. Items that have it in the gold are not scored on this label.")
KIND_TITLES = {
    "label": _l("One label"),
    "set": _l("A set of labels"),
    "distribution": _l("A distribution over labels"),
    "number": _l("A number"),
    "spans": _l("Spans of the text"),
    "tags": _l("A tag for each token"),
}


class EditForm(FlaskForm):
    seen = HiddenField()
    """The content key that the editor started from, so that only what they changed is saved."""


class SettingsForm(EditForm):
    title = line(_l("Title"))
    language = line(_l("Language of the texts"), 16, description=_l("A code such as it or en."))
    timezone = SelectField(_l("Time zone"))
    registration = SelectField(
        _l("Registration"),
        choices=options({"approval": _l("Organisers approve each team"), "open": _l("Open to all")}),
    )


class TermsForm(EditForm):
    body = text(_l("Text"), 500_000, required=True, rows=20, description=_l("In Markdown."))


class PageForm(EditForm):
    title = line(_l("Title"), 60)
    body = text(_l("Text"), 500_000, required=True, rows=20, description=_l("In Markdown."))


class LabelForm(EditForm):
    name = line(_l("Name"), description=_l("The column that holds its answers, in the gold and in runs."))
    kind = SelectField(_l("Kind of answer"), choices=options(KIND_TITLES))
    values = text(
        _l("Values"), 200_000, description=_l("One on each line. For spans and tags, their types, if any.")
    )
    names = text(_l("Names of the values"), 200_000, description=_l("For display, in the same order."))
    ordered = BooleanField(_l("The values are ordered"))
    absent = line(_l("Value that means “does not apply”"), required=False, description=ABSENT_HELP)
    columns = text(
        _l("Columns of a distribution"), 200_000, description=_l("One for each value, in the same order.")
    )
    least = line(_l("Least number"), 40, required=False)
    most = line(_l("Greatest number"), 40, required=False)


class TrackForm(EditForm):
    name = line(_l("Short name"), 64, description=_NAME_HELP)
    title = line(_l("Title"))
    like = SelectField(_l("Start with the data of"))
    label = Checkboxes(_l("Labels"), [InputRequired()], description=_l("Tick several to rank them together."))
    metric = SelectField(_l("Metric"))
    also = Checkboxes(_l("Further metrics"), description=_l("They are shown beside the ranked one."))
    classes = Checkboxes(_l("Classes that averages run over"), description=_l("With none ticked, all."))
    invalid = SelectField(
        _l("An unreadable label in a run"),
        choices=options({"refuse": _l("Refuse the run"), "wrong": _l("Count it as wrong")}),
        default="refuse",
    )
    match = SelectField(
        _l("Match a run's rows to the items"),
        choices=options({"id": _l("By id"), "position": _l("By position")}),
        default="id",
    )
    train = Checkboxes(_l("Training files"))
    external_data = BooleanField(_l("Allow other labelled data"))
    pretrained = BooleanField(_l("Allow pretrained models and lexicons"), default=True)


class SplitForm(EditForm):
    name = line(_l("Short name"), 64, description=_NAME_HELP)
    items = SelectField(_l("Items file"))
    gold = SelectField(_l("Gold file"))
    where = line(
        _l("Row filter"),
        500,
        required=False,
        description=_l("Such as dataset=test_politics. Empty takes every row."),
    )
    slices = line(
        _l("Slices"),
        500,
        required=False,
        description=_l("Gold columns to break scores down by, with commas between them."),
    )


class PhaseForm(EditForm):
    name = line(_l("Short name"), 64, description=_NAME_HELP)
    title = line(_l("Title"), required=False)
    split = SelectField(_l("Split"), description=_l("The phase applies to every track that has this split."))
    opens = line(_l("Opens"), required=False, description=_DATE_HELP)
    closes = line(_l("Closes"), required=False, description=_DATE_HELP)
    runs = line(
        _l("Runs for each team and track"), 20, required=False, description=_l("A number, or “unlimited”.")
    )
    runs_per_day = line(
        _l("Runs a day for each team and track"),
        20,
        required=False,
        description=_l(
            "A live phase with both quotas empty takes %(runs)s runs a day. "
            "With unlimited live runs, a team can work out the gold from its scores.",
            runs=LIVE_RUNS_PER_DAY,
        ),
    )
    scores = SelectField(
        _l("Scores"), choices=options({"hidden": _l("Hidden until publication"), "live": _l("Live")})
    )
    counts = SelectField(
        _l("Runs that count"),
        choices=options(
            {
                "all": _l("All"),
                "best": _l("The best"),
                "last": _l("The last"),
                "chosen": _l("The one that the team chooses"),
            }
        ),
    )
    official = BooleanField(_l("Official"), default=True)


class FileForm(EditForm):
    file = FileField(_l("File"))
    kept = HiddenField()
    path = line(
        _l("Path in the package"),
        required=False,
        description=_l(
            "Empty puts it under data/ with its own name. "
            "If the path is in use, you first see what would be replaced."
        ),
    )


class YamlForm(EditForm):
    body = text("task.yaml", 1_000_000, required=True, rows=30)
