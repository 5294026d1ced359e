"""A cache that one process keeps between requests.

Each value is stored with the version of the database state that it was built from, and every request reads
that version first. So nothing is ever cleared by hand, and no process serves what another has outdated.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache
from flask import Flask, current_app

T = TypeVar("T")


_LONGEST_WAIT = 10
"""Seconds. The builder may need a database connection that those who wait for it are holding."""


def init_app(app: Flask) -> None:
    cache = LRUCache[Hashable, tuple[Hashable, Any]](512)
    app.extensions["giuria.memory"] = (cache, threading.Lock(), WeakValueDictionary())


def remember(key: Hashable, version: Hashable, build: Callable[[], T]) -> T:
    """The value cached under `key` if it has this `version`, else what `build` returns, which is cached.

    Threads that miss the same value together wait for the first one, so it is built once.
    """
    cache, lock, build_locks = current_app.extensions["giuria.memory"]
    with lock:
        found = cache.get(key)
        if found is not None and found[0] == version:
            return found[1]
        build_lock = build_locks.setdefault((key, version), threading.RLock())
    acquired = build_lock.acquire(timeout=_LONGEST_WAIT)
    try:
        with lock:
            found = cache.get(key)
        if found is None or found[0] != version:
            found = (version, build())
            with lock:
                cache[key] = found
        return found[1]
    finally:
        if acquired:
            build_lock.release()
