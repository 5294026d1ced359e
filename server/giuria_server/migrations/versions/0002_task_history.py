"""Keep what edits replace, and keep the rules of stored tasks."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "earlier_content",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("content_key", sa.Text(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("files", sa.JSON(), nullable=False),
        sa.Column("replaced_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["task_id"], ["task.id"], name=op.f("fk_earlier_content_task_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_earlier_content")),
    )
    op.create_index(op.f("ix_earlier_content_task_id"), "earlier_content", ["task_id"], unique=False)
    op.add_column("task", sa.Column("sharing_by_text", sa.Boolean(), nullable=True))

    connection = op.get_bind()
    tasks = sa.table("task", sa.column("id"), sa.column("spec", sa.JSON))
    for id, spec in connection.execute(sa.select(tasks)).all():
        connection.execute(tasks.update().filter_by(id=id).values(spec=_stating_unlimited(spec)))
    versions = sa.table("gold_version", sa.column("id"), sa.column("package", sa.JSON))
    for id, package in connection.execute(sa.select(versions)).all():
        if package:
            package["spec"] = _stating_unlimited(package["spec"])
            connection.execute(versions.update().filter_by(id=id).values(package=package))


def _stating_unlimited(spec: dict[str, Any]) -> dict[str, Any]:
    """The spec with `runs: unlimited` in each live phase that has no quota, and would now get a default."""
    for name, phase in spec.get("phases", {}).items():
        if phase.get("scores") == "live" and not (phase.get("runs") or phase.get("runs_per_day")):
            spec["phases"][name] = phase | {"runs": "unlimited"}
    return spec
