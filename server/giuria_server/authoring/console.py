"""Console pages that edit a task's settings, pages, labels, tracks, phases and files."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

from flask import render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from giuria_data_schema.errors import Message, refuse
from giuria_data_schema.task.spec_file import dump_spec, parse_spec
from giuria_data_schema.task.spec_values import package_path

from ..errors import Conflict, NotFound
from ..storage import staged
from ..tasks.history import earlier_version, replaced_files
from ..tasks.task import Task
from ..web.access import Who, allow
from ..web.console import console_blueprint
from ..web.forms import answer_with, comma_separated, options, reported, submitted, track_options
from ..web.uploads import kept_upload
from . import forms, metric_choices
from .confirming import save_or_ask
from .consequences import removal
from .drafts import changed_meanwhile
from .guided import zones
from .revising import ConflictingEdit, Edit, Notice

blueprint = console_blueprint("editing")

Spec = dict[str, Any]
Change = Callable[[Spec, dict[str, Any]], Mapping[str, str] | None]
"""Changes the spec by the form's data, and returns the hashes of any files that it staged, by path."""


def _as_opened(task: Task) -> Task:
    """The task as it was when the form was opened. A form's names and numbers refer to that."""
    return earlier_version(task, request.form.get("seen") or task.content_key) or task


def _edit(
    task: Task, form: forms.EditForm, heading: str, what: str, change: Change, **context: Any
) -> ResponseReturnValue:
    seen, claimed = _as_opened(task), form.seen.data
    form.seen.data = seen.content_key
    if submitted(form):
        with reported(form):
            if claimed and claimed != seen.content_key:
                raise changed_meanwhile()
            spec = seen.spec.to_dict()
            given = {name: value for name, value in form.data.items() if name not in ("csrf_token", "seen")}
            added = change(spec, given) or {}
            typed = not isinstance(form, forms.FileForm)
            agreed = request.form.getlist("agreed")
            edit = Edit(seen.content_key, spec, what, added, list(added.values()), typed, agreed)
            try:
                return save_or_ask(task, edit, raise_conflicts=True)
            except ConflictingEdit as conflict:
                context["conflicts"] = conflict.notices
                answer_with(conflict.status)
    return render_template("authoring/form.html", task=task, form=form, heading=heading, **context)


def _entry_to_edit(entries: dict[str, Any], existing: str | None, given: dict[str, Any]) -> dict[str, Any]:
    """The entry that the form edits, made if it is new."""
    name = existing or given.pop("name")
    if existing is None and name in entries:
        raise Conflict("name-taken", Message("The name “%(name)s” is already in use.", name=name))
    return entries.setdefault(name, {})


def _stage_text(task: Task, path: str | None, body: str) -> tuple[str, dict[str, str]]:
    """The text's path, and its staged file if the form changed it."""
    if path and _as_opened(task).package.text(path).strip() == body:
        return path, {}
    path = path or next(path for n in count(1) if (path := f"pages/page-{n}.md") not in task.files)
    return path, {path: staged().put(f"{body}\n".encode())}


@blueprint.get("/edit")
@allow(Who.ORGANISER)
def contents(task: Task) -> ResponseReturnValue:
    return render_template(
        "authoring/contents.html", task=task, replaced=replaced_files(task), kinds=forms.KIND_TITLES
    )


@blueprint.route("/edit/settings", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def general(task: Task) -> ResponseReturnValue:
    form = forms.SettingsForm(obj=task.spec)
    form.timezone.choices = options(zones(_as_opened(task).spec.timezone))
    return _edit(task, form, _("Settings"), "settings", lambda spec, given: spec.update(given))


@blueprint.route("/edit/terms", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def terms(task: Task) -> ResponseReturnValue:
    def change(spec: Spec, given: dict[str, Any]) -> Mapping[str, str]:
        spec["terms"], added = _stage_text(task, spec.get("terms"), given["body"])
        return added

    form = forms.TermsForm(body=task.spec.terms and task.package.text(task.spec.terms))
    note = _("After a change, participants must accept the terms again before their next download.")
    return _edit(task, form, _("Terms"), "terms", change, note=note)


@blueprint.route("/edit/pages", methods=["GET", "POST"])
@blueprint.route("/edit/pages/<id:number>", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def page(task: Task, number: int | None = None) -> ResponseReturnValue:
    seen = _as_opened(task)
    title, path = (None, None) if number is None else seen.page(number)

    def change(spec: Spec, given: dict[str, Any]) -> Mapping[str, str]:
        pages = spec.get("pages", {})
        if given["title"] != title and given["title"] in pages:
            raise Conflict(
                "name-taken", Message("The name “%(name)s” is already in use.", name=given["title"])
            )
        new_path, added = _stage_text(task, path, given["body"])
        spec["pages"] = {given["title"] if old == title else old: file for old, file in pages.items()}
        spec["pages"][given["title"]] = new_path
        return added

    form = forms.PageForm(title=title, body=path and seen.package.text(path))
    removal_url = title and url_for(".remove", kind="pages", name=title)
    return _edit(task, form, title or _("New page"), "page", change, removal=removal_url)


def _table_paths(task: Task) -> list[str]:
    return sorted(path for path in task.files if not path.endswith(".md"))


@blueprint.route("/edit/labels", methods=["GET", "POST"])
@blueprint.route("/edit/labels/<id:number>", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def label(task: Task, number: int | None = None) -> ResponseReturnValue:
    labels, lists = _as_opened(task).spec.labels, ("values", "names", "columns")
    if number is not None and not 1 <= number <= len(labels):
        raise NotFound
    name = None if number is None else list(labels)[number - 1]

    def change(spec: Spec, given: dict[str, Any]) -> None:
        ends = [given.pop(end).replace(",", ".") for end in ("least", "most")]
        given |= {key: [one for one in given[key].split("\n") if one.strip()] for key in lists}
        entry = _entry_to_edit(spec["labels"], name, given)
        entry.update(given, absent=given["absent"] or None, range=ends if any(ends) else None)

    shown = dict(labels[name]) if name else {}
    shown |= {key: "\n".join(shown.get(key, ())) for key in lists}
    shown |= dict(zip(("least", "most"), map(str, shown.get("range") or ()), strict=False))
    form = forms.LabelForm(data=shown)
    if name:
        del form.name
    return _edit(task, form, name or _("New label"), f"label {name or ''}", change)


@blueprint.route("/edit/tracks", methods=["GET", "POST"])
@blueprint.route("/edit/tracks/<name>", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def track(task: Task, name: str | None = None) -> ResponseReturnValue:
    seen = _as_opened(task)
    seen.require(track=name)
    tracks, labels = seen.spec.tracks, seen.spec.labels

    def change(spec: Spec, given: dict[str, Any]) -> None:
        entry = _entry_to_edit(spec["tracks"], name, given)
        if name is None:
            model = seen.spec.to_dict()["tracks"][given.pop("like")]
            entry.update({key: model[key] for key in ("train", "context", "splits") if key in model})
        else:
            for key in given.keys() & {"label", "also", "classes", "train"}:
                # The boxes have an order of their own, which is no change.
                was = tracks[name].labels if key == "label" else getattr(tracks[name], key)
                given[key] = sorted(given[key], key=[*was, *given[key]].index)
        entry.update(given, label=given["label"] if len(given["label"]) > 1 else given["label"][0])

    form = forms.TrackForm(
        data=dict(tracks[name], label=tracks[name].labels) if name else {"label": list(labels)[:1]}
    )
    form.label.choices = options(list(labels))
    form.metric.choices = options(metric_choices.ranked_metrics(seen.spec, name))
    form.also.choices = options(metric_choices.further_metrics(seen.spec, name) if name else {})
    form.classes.choices = options(metric_choices.averaged_classes(seen.spec, name) if name else [])
    for field in (form.also, form.classes):
        if not field.choices:
            del form[field.name]
    if name:
        del form.name, form.like
        form.train.choices = options(
            path for path in _table_paths(seen) if path not in seen.spec.gold_paths()
        )
    else:
        del form.train
        form.like.choices = track_options(seen)
    removal_url = name and url_for(".remove", kind="tracks", name=name)
    return _edit(
        task,
        form,
        tracks[name].title if name else _("New track"),
        f"track {name or ''}",
        change,
        removal=removal_url,
    )


@blueprint.route("/edit/tracks/<track>/splits", methods=["GET", "POST"])
@blueprint.route("/edit/tracks/<track>/splits/<name>", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def split(task: Task, track: str, name: str | None = None) -> ResponseReturnValue:
    seen = _as_opened(task)
    seen.require(track=track)

    def change(spec: Spec, given: dict[str, Any]) -> None:
        conditions = [part.partition("=") for part in comma_separated(given["where"])]
        if not all(sign for _column, sign, _value in conditions):
            raise refuse("bad-filter", Message("Write the row filter as column=value."))
        where = {column.strip(): value.strip() for column, _sign, value in conditions}
        _entry_to_edit(spec["tracks"][track]["splits"], name, given).update(
            given, where=where, slices=comma_separated(given["slices"])
        )

    form = forms.SplitForm()
    if name:
        current = seen.package.split(track, name)
        where = ", ".join(f"{column}={value}" for column, value in current.where.items())
        form = forms.SplitForm(
            data={
                "items": current.items,
                "gold": current.gold,
                "where": where,
                "slices": ", ".join(current.slices),
            }
        )
        del form.name
    form.items.choices = form.gold.choices = options(_table_paths(seen))
    heading = f"{seen.spec.tracks[track].title}: {name or _('New split')}"
    return _edit(task, form, heading, f"split {track} {name or ''}", change)


@blueprint.route("/edit/phases", methods=["GET", "POST"])
@blueprint.route("/edit/phases/<name>", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def phase(task: Task, name: str | None = None) -> ResponseReturnValue:
    seen = _as_opened(task)
    seen.require(phase=name)

    def change(spec: Spec, given: dict[str, Any]) -> None:
        _entry_to_edit(spec.setdefault("phases", {}), name, given).update(given)

    rules = dict(seen.spec.phases[name]) if name else {}
    form = forms.PhaseForm(data=rules | {key: str(rules.get(key) or "") for key in ("runs", "runs_per_day")})
    form.split.choices = options(split for _track, split, _spec in seen.spec.splits())
    if name:
        del form.name
    return _edit(
        task,
        form,
        seen.phase_title(name) if name else _("New phase"),
        f"phase {name or ''}",
        change,
        note=_("The task's time zone is %(zone)s.", zone=task.spec.timezone),
        removal=name and url_for(".remove", kind="phases", name=name),
    )


@blueprint.route("/edit/files", methods=["GET", "POST"])
@allow(Who.ORGANISER, body="package")
def file(task: Task) -> ResponseReturnValue:
    form = forms.FileForm(path=request.args.get("path"))
    form.file.flags.required = True

    def change(_spec: Spec, given: dict[str, Any]) -> Mapping[str, str]:
        upload = kept_upload(form)
        if upload is None:
            raise refuse("no-file", Message("Choose a file."))
        return {package_path(given["path"] or f"data/{upload.name}"): upload.digest}

    return _edit(task, form, _("Add or replace a file"), "file", change)


@blueprint.post("/edit/files/restore")
@allow(Who.ORGANISER)
def restore(task: Task) -> ResponseReturnValue:
    path = request.args.get("path", "")
    digest = request.args.get("sha256", "")
    versions = {*task.files.items(), *((old.path, old.digest) for old in replaced_files(task))}
    if (path, digest) not in versions:
        raise NotFound
    edit = Edit(task.content_key, task.spec.to_dict(), f"{path} restored", {path: digest})
    return save_or_ask(task, edit)


@blueprint.route("/edit/yaml", methods=["GET", "POST"])
@allow(Who.ORGANISER)
def yaml(task: Task) -> ResponseReturnValue:
    def change(spec: Spec, given: dict[str, Any]) -> None:
        spec.clear()
        spec.update(parse_spec(given["body"]).to_dict())

    form = forms.YamlForm(body=dump_spec(task.spec))
    note = _("Everything about the task, including constraints and context, which have no form of their own.")
    return _edit(task, form, "task.yaml", "task.yaml", change, note=note)


@blueprint.post("/edit/remove/<any(pages, tracks, phases):kind>")
@allow(Who.ORGANISER)
def remove(task: Task, kind: str) -> ResponseReturnValue:
    spec, name = task.spec.to_dict(), request.args.get("name", "")
    if spec.get(kind, {}).pop(name, None) is None:
        raise NotFound
    # The button has already asked about the removal itself.
    agreed = [Notice(removal(task, kind, name)).key]
    return save_or_ask(task, Edit(task.content_key, spec, f"{kind}: {name} removed", agreed=agreed))
