"""Whole pages that many viewers share, such as boards on deadline night."""

import secrets
from collections.abc import Callable, Hashable

from flask import g, request, session
from flask_wtf.csrf import generate_csrf

from ..memory import remember
from ..tasks.task import Task
from .access import organises, viewer
from .pages import language

_TOKEN_PLACEHOLDER = secrets.token_hex(16)


def shared_page(task: Task, key: Hashable, render: Callable[[], str]) -> bytes:
    """The page that `render` gives, cached under `key` until the task changes.

    It must hold nothing of its viewer but their role, language and CSRF token.
    """
    if "_flashes" in session:
        return render().encode()

    def around_the_token() -> list[bytes]:
        g.csrf_token = _TOKEN_PLACEHOLDER  # Flask-WTF uses the request's token if it finds one here.
        try:
            return render().encode().split(_TOKEN_PLACEHOLDER.encode())
        finally:
            del g.csrf_token

    user = viewer()
    role = user and (user.admin, organises(task))
    parts = remember((key, role, language()), (task.revision, request.full_path), around_the_token)
    return generate_csrf().encode().join(parts) if len(parts) > 1 else parts[0]
