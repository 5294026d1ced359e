"""Clear the intervals of the bootstrap's first version. Each is computed again when it is next shown.

Publications hold their own copies, which stay.
"""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.execute("UPDATE score SET low = NULL, high = NULL")
