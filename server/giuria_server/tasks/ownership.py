"""Finding a row by an id that came in a request."""

from typing import TypeVar

from sqlalchemy import select

from ..database import Base, db
from ..errors import NotFound

Model = TypeVar("Model", bound=Base)


def row_of_task(task_id: int, model: type[Model], row_id: int) -> Model:
    """The row as it is now. Another task's row is answered as one that does not exist."""
    query = select(model).filter_by(id=row_id, task_id=task_id)
    row = db.session.scalar(query.execution_options(populate_existing=True))
    if row is None:
        raise NotFound
    return row
