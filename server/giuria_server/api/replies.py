"""What the API's routes share."""

from typing import Any

from apiflask import APIBlueprint
from flask import Response
from pydantic import BaseModel


def task_blueprint(name: str) -> APIBlueprint:
    return APIBlueprint(f"api_{name}", __name__, url_prefix="/api/v1/tasks/<slug>", tag=name.capitalize())


def reply(model: BaseModel, status: int = 200) -> Response:
    return Response(model.model_dump_json(), status, mimetype="application/json")


def binary(description: str, media_type: str) -> dict[Any, Any]:
    """The OpenAPI entry of a reply that is a file."""
    return {
        200: {
            "description": description,
            "content": {media_type: {"schema": {"type": "string", "format": "binary"}}},
        }
    }
