"""Where a feature's console pages hang."""

from flask import Blueprint


def console_blueprint(name: str) -> Blueprint:
    return Blueprint(name, __name__, url_prefix="/tasks/<slug>/console")
