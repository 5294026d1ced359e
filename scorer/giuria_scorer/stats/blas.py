"""Keeps matrix products on one thread. threadpoolctl is imported on first use, to keep start-up short."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any


def one_blas_thread() -> AbstractContextManager[Any]:
    """A context in which NumPy multiplies matrices on the calling thread alone.

    BLAS threads wait for each other by spinning. On a busy machine, such as a site that is taking uploads,
    two of them make a bootstrap tens of times slower than one.
    """
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> Any:
    """Finding the loaded libraries takes milliseconds, so it is done once."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
