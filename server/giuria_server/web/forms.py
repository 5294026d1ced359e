"""What the site's forms share."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flask import after_this_request, request
from flask_babel import gettext
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm
from werkzeug import Response
from werkzeug.datastructures import FileStorage
from werkzeug.utils import secure_filename
from wtforms import (
    EmailField,
    SelectChoice,
    SelectMultipleField,
    StringField,
    TextAreaField,
)
from wtforms.validators import DataRequired, Length

from giuria_data_schema.errors import Refusal

from ..errors import status_of
from ..settings import settings
from ..tasks.task import Task
from .problems import too_large


def _tidy(text: str | None) -> str:
    return (text or "").replace("\r\n", "\n").strip()


def line(label: str, most: int = 200, *, required: bool = True, **more: Any) -> StringField:
    """A one-line text field of at most `most` characters, which strips surrounding space."""
    checks: list[Any] = [Length(max=most), *([DataRequired()] if required else [])]
    return StringField(label, checks, filters=[_tidy], **more)


def text(
    label: str, most: int = 2000, *, required: bool = False, rows: int = 3, **more: Any
) -> TextAreaField:
    """A text area of at most `most` characters, which strips surrounding space."""
    checks: list[Any] = [Length(max=most), *([DataRequired()] if required else [])]
    return TextAreaField(label, checks, filters=[_tidy], render_kw={"rows": rows}, **more)


def options(values: Mapping[Any, Any] | Iterable[str]) -> list[SelectChoice]:
    """A field's choices, from its values, or from each value's label."""
    labels = values if isinstance(values, Mapping) else {value: value for value in values}
    return [SelectChoice(value, label) for value, label in labels.items()]


def track_options(task: Task) -> list[SelectChoice]:
    return options({name: track.title for name, track in task.spec.tracks.items()})


def phase_options(task: Task, phases: Iterable[str]) -> list[SelectChoice]:
    return options({phase: task.phase_title(phase) for phase in phases})


class Checkboxes(SelectMultipleField):
    """Drawn by the `field` macro as one checkbox for each choice."""


class ReasonForm(FlaskForm):
    reason = line(_l("Reason"), 500)


def answer_with(status: int) -> None:
    """Give the reply to this request the HTTP status."""

    @after_this_request
    def set_status(response: Response) -> Response:
        response.status_code = status
        return response


def submitted(form: FlaskForm) -> bool:
    """Whether the form was sent and is valid. On a page of several forms, each has a prefix."""
    if request.method != "POST" or form.csrf_token.name not in request.form:
        return False
    if not form.validate():
        answer_with(422)
    return not form.errors


@contextmanager
def reported(form: FlaskForm) -> Iterator[None]:
    """Show a refusal on the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.form_errors.append(refusal.render(gettext))
        answer_with(status_of(refusal))


def run_file(upload: FileStorage) -> tuple[str, bytes]:
    """An uploaded run's name and bytes. Refuses one that is over the size limit."""
    data = upload.read()
    if len(data) > settings().run_bytes:
        raise too_large(settings().run_bytes)
    return (upload.filename or "run")[-200:], data


@contextmanager
def saved(upload: FileStorage) -> Iterator[Path]:
    """A large upload as a file on disk, for as long as the block runs."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, secure_filename(upload.filename or "")[-100:] or "upload")
        upload.save(path)
        yield path


class EmailForm(FlaskForm):
    email = EmailField(_l("Email"), [DataRequired(), Length(max=254)], render_kw={"autocomplete": "email"})


def comma_separated(text: str) -> list[str]:
    """The non-empty parts of the text between commas, without surrounding space."""
    return [part.strip() for part in text.split(",") if part.strip()]
