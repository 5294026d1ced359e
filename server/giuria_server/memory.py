"""What one process remembers between requests.

Each value is stored with the version of the database state that it was built from, and every request reads
that version first. So nothing is ever cleared by hand, and no process serves what another has outdated.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache
from flask import Flask, current_app

T = TypeVar("T")


def init_app(app: Flask) -> None:
    app.extensions["giuria.memory"] = (LRUCache[Hashable, tuple[Hashable, Any]](512), threading.Lock())


def remember(key: Hashable, version: Hashable, build: Callable[[], T]) -> T:
    cache, lock = current_app.extensions["giuria.memory"]
    with lock:
        found = cache.get(key)
    if found is not None and found[0] == version:
        return found[1]
    value = build()
    with lock:
        cache[key] = (version, value)
    return value
