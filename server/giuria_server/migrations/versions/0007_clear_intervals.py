"""Clear the intervals of the bootstrap's first version. Each is computed again when it is next shown.

Publications hold their own copies, which stay.
"""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    with op.batch_alter_table("score") as score:
        score.drop_column("confusion")
    op.execute("UPDATE score SET low = NULL, high = NULL")
