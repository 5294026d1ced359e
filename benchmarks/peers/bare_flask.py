"""The least that a Flask site can do: answer, or commit one row.

`/` commits as SQLAlchemy and SQLite do by default. `/tuned` uses no ORM, and a write-ahead log.
"""

import os

import sqlalchemy as sa
from flask import Flask, request
from sqlalchemy import orm

app = Flask(__name__)
plain, tuned = (
    sa.create_engine(f"sqlite:///{os.environ['BARE_DATABASE']}.{name}", connect_args={"timeout": 30})
    for name in ("plain", "tuned")
)


class Base(orm.DeclarativeBase):
    pass


class Upload(Base):
    __tablename__ = "upload"

    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    size: orm.Mapped[int]


with tuned.connect() as setup:
    setup.exec_driver_sql("PRAGMA journal_mode=WAL")
for engine in (plain, tuned):
    Base.metadata.create_all(engine)
    engine.dispose()


@app.get("/")
def answer():
    return {"ok": True}


@app.post("/")
def commit():
    with orm.Session(plain) as session, session.begin():
        session.add(Upload(size=len(request.data)))
    return {"ok": True}, 201


@app.post("/tuned")
def commit_tuned():
    with tuned.begin() as connection:
        connection.execute(sa.insert(Upload), {"size": len(request.data)})
    return {"ok": True}, 201
