"""Spreading array work over the cores. NumPy and Polars release the interpreter's lock."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar
from weakref import WeakSet

_Item = TypeVar("_Item")
_Out = TypeVar("_Out")

_MOST_THREADS = 8
# Below this many cells, starting threads costs more than it saves.
_LEAST_CELLS = 300_000

# The pools that are working ahead, each of which keeps a core busy.
_ahead = WeakSet[ThreadPoolExecutor]()


def _free_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) - len(_ahead)


def in_threads(work: Callable[[_Item], _Out], items: Sequence[_Item], cells: int) -> list[_Out]:
    """`work` on each item, in order. `cells` is roughly how much data that is in all."""
    if cells < _LEAST_CELLS or (threads := min(_free_cores(), _MOST_THREADS, len(items))) < 2:
        return list(map(work, items))
    pool, context = ThreadPoolExecutor(threads), copy_context()
    try:
        return list(pool.map(lambda item: context.copy().run(work, item), items))
    finally:
        pool.shutdown(cancel_futures=True)


def one_ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """The same items, none of them None, each made while the one before is being used."""
    context = copy_context()

    def following() -> _Item | None:
        return context.run(lambda: next(items, None))

    with ThreadPoolExecutor(1) as pool:
        _ahead.add(pool)
        coming = pool.submit(following)
        while (item := coming.result()) is not None:
            coming = pool.submit(following)
            yield item
