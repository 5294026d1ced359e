"""Saving a task's spec and files, and reading what they were before."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from giuria_data_schema.task.spec import TaskSpec
from giuria_data_schema.task.spec_file import parse_spec

from ..database import db
from .models import EarlierContent
from .plugins import with_new_plugins
from .task import Sharing, Task, change_task, content_key, stored_package


class ReplacedFile(NamedTuple):
    path: str
    digest: str
    replaced_at: datetime


def save_content(current: Task, spec: TaskSpec, stored: Mapping[str, str], sharing: Sharing) -> None:
    """Change the task's spec and files, and keep the old ones. Call it inside `reconfiguring`."""
    content = spec.to_dict()
    if content_key(content, stored) != current.content_key:
        old = {"spec": current.spec.to_dict(), "files": dict(current.files)}
        db.session.add(EarlierContent(task_id=current.id, content_key=current.content_key, **old))
    change_task(
        current,
        title=spec.title,
        spec=content,
        files=dict(stored),
        sharing=sharing,
        sharing_by_text=True,
        plugins=with_new_plugins(current.plugins, spec),
    )


def earlier_version(task: Task, key: str) -> Task | None:
    """The task with the spec and files that had this content key. None if it never had them."""
    if key == task.content_key:
        return task
    old = db.session.scalar(select(EarlierContent).filter_by(task_id=task.id, content_key=key).limit(1))
    if old is None:
        return None
    return task.with_content(stored_package(parse_spec(old.spec), old.files), old.files, [])


def replaced_files(task: Task) -> list[ReplacedFile]:
    """Every version of a file other than the one in force, the most recently replaced first."""
    states = select(EarlierContent.files, EarlierContent.replaced_at).filter_by(task_id=task.id)
    found: dict[tuple[str, str], ReplacedFile] = {}
    for stored, replaced_at in db.session.execute(states.order_by(EarlierContent.id.desc())):
        for path, digest in sorted(stored.items() - task.files.items()):
            found.setdefault((path, digest), ReplacedFile(path, digest, replaced_at))
    return list(found.values())
