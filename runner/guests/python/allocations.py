"""What calls ask of Python's allocators, by tracemalloc's account.

That account forgets a block when it is freed, so within the calls nothing is.
"""

from __future__ import annotations

import _tracemalloc
import ctypes
from typing import Callable

DOMAINS = 0, 1, 2  # of PyMem_GetAllocator: raw, memory and objects
# What isn't freed is lost. Beyond this, one command's further calls are taken to be alike.
MOST_LOST_BYTES = 16 << 20

Allocator = ctypes.c_void_p * 5  # context, malloc, calloc, realloc, free
Action = Callable[[], int]


class Account:
    def __init__(self, worker_file: str) -> None:
        self.own_files = __file__, worker_file
        self.count = self.size = 0
        _tracemalloc.start()
        api = ctypes.PyDLL(None)
        self.set_allocator = api.PyMem_SetAllocator
        does_nothing = ctypes.cast(api.Py_IsInitialized, ctypes.c_void_p).value
        self.usual = [Allocator() for _ in DOMAINS]
        for domain in DOMAINS:
            api.PyMem_GetAllocator(domain, self.usual[domain])
        self.keeping = [Allocator(*usual[:4], does_nothing) for usual in self.usual]

    def use(self, allocators: list[ctypes.Array[ctypes.c_void_p]]) -> None:
        for domain in DOMAINS:
            self.set_allocator(domain, allocators[domain])

    def start(self) -> int:
        self.use(self.keeping)
        _tracemalloc.clear_traces()
        return 0

    def stop(self) -> int:
        # The peak also has what an extension reports by itself, and has freed again.
        size = _tracemalloc.get_traced_memory()[1]
        traces = _tracemalloc._get_traces()
        self.use(self.usual)
        self.size += size
        for (
            trace
        ) in traces:  # a generator would need a cell, which is made before all this
            self.count += trace[2][0][0] not in self.own_files
        return 0

    def take(self, run: Callable[[int], object], calls: int) -> tuple[int, int]:
        self.count = self.size = 0
        try:
            run(calls)
        finally:
            self.use(self.usual)
        return self.count, self.size

    def total(self, run: Callable[[int], object], calls: int) -> tuple[int, int]:
        """The blocks and bytes of so many calls. `run` makes some between start and stop."""
        own_count, own_size = min(self.take(run, 0) for _ in range(3))
        count = size = made = 0
        batch = 1
        while made < calls and size < MOST_LOST_BYTES:
            batch = min(batch, calls - made)
            new_count, new_size = self.take(run, batch)
            count += max(new_count - own_count, 0)
            size += max(new_size - own_size, 0)
            made += batch
            # A block that is resized counts once in a batch, so such calls go one by one.
            batch = 1 if new_size > own_size else 2 * batch
        if made < calls:
            for_all = calls / made
            return round(count * for_all), round(size * for_all)
        return count, size
