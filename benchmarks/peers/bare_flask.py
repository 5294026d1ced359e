"""The least that a Flask site can do: answer, or commit one row as durably as Giuria does."""

import os

import sqlalchemy as sa
from flask import Flask, request

app = Flask(__name__)
engine = sa.create_engine(f"sqlite:///{os.environ['BARE_DATABASE']}", connect_args={"timeout": 30})


@sa.event.listens_for(engine, "connect")
def durable(connection, _record):
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("CREATE TABLE IF NOT EXISTS upload (id INTEGER PRIMARY KEY, size INTEGER)")


@app.get("/")
def answer():
    return {"ok": True}


@app.post("/")
def commit():
    with engine.begin() as connection:
        connection.execute(sa.text("INSERT INTO upload (size) VALUES (:size)"), {"size": len(request.data)})
    return {"ok": True}, 201
