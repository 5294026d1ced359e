"""Ended sessions, one password link an account, roles that wait, and hashes of deleted identities."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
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
