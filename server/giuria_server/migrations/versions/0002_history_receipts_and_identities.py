"""Task history, upload receipts, lasting identities, intervals computed later, and further metrics."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_task_history()
    _add_forms_and_files()
    _add_identities()
    _clear_intervals()
    _keep_unlimited_phases()
    _add_further_metrics()


def _add_task_history() -> None:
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


def _add_forms_and_files() -> None:
    op.create_table(
        "sent_form",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sent_at", sa.DateTime(), nullable=False),
        sa.Column("answer", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_sent_form")),
    )
    op.create_table(
        "unused_file",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_unused_file")),
    )
    op.create_table(
        "upload_receipt",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("team_id", sa.Integer(), nullable=False),
        sa.Column("sent_at", sa.DateTime(), nullable=False),
        sa.Column("form", sa.JSON(), nullable=False),
        sa.Column("files", sa.JSON(), nullable=False),
        sa.Column("followed_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["team_id"], ["team.id"], name=op.f("fk_upload_receipt_team_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_upload_receipt")),
    )
    op.add_column("corpus_report", sa.Column("labelled_exact", sa.Text(), nullable=True))


def _add_identities() -> None:
    op.add_column("account", sa.Column("link_key", sa.Text(), nullable=True))
    op.create_table(
        "ended_session",
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["account.id"], name=op.f("fk_ended_session_user_id")),
        sa.PrimaryKeyConstraint("user_id", "session_id", name=op.f("pk_ended_session")),
    )
    op.create_table(
        "pending_role",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["user_id"], ["account.id"], name=op.f("fk_pending_role_user_id")),
        sa.ForeignKeyConstraint(
            ["task_id"], ["task.id"], name=op.f("fk_pending_role_task_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pending_role")),
    )
    op.create_table(
        "former_identity",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["account.id"], name=op.f("fk_former_identity_user_id")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_former_identity")),
    )
    op.create_table(
        "site_key",
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("purpose", name=op.f("pk_site_key")),
    )


def _clear_intervals() -> None:
    """Each interval is computed again, by the new method, when it is next shown. Publications keep theirs.

    A confusion matrix follows from the run's stored answers and its version of the gold.
    """
    with op.batch_alter_table("score") as score:
        score.alter_column("low", existing_type=sa.Double(), nullable=True)
        score.alter_column("high", existing_type=sa.Double(), nullable=True)
        score.drop_column("confusion")
    op.execute("UPDATE score SET low = NULL, high = NULL")


def _add_further_metrics() -> None:
    op.add_column("score", sa.Column("also", sa.JSON(), nullable=True))
    op.add_column("task", sa.Column("plugins", sa.JSON(), nullable=True))


def _keep_unlimited_phases() -> None:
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
