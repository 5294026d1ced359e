"""The address under which each feature has its console pages."""

from flask import Blueprint


def console_blueprint(name: str) -> Blueprint:
    return Blueprint(name, __name__, url_prefix="/tasks/<slug>/console")
