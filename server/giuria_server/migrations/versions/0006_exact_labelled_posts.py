"""A JSON Lines copy of the posts that a baseline labelled for a corpus report."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("corpus_report", sa.Column("labelled_exact", sa.Text(), nullable=True))
