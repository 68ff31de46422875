"""What calls ask of Python's allocators, by tracemalloc's account.

That account forgets a block when it is freed, so within the calls nothing is.
"""

from __future__ import annotations

import _tracemalloc
import ctypes
from typing import Callable

DOMAINS = 0, 1, 2  # of PyMem_GetAllocator: raw, memory and objects
PYTHONS_OWN = 0  # the domain of a trace that no extension has reported
# What isn't freed is lost. Beyond this, one command's further calls are taken to be alike.
MOST_LOST_BYTES = 16 << 20

Allocator = ctypes.c_void_p * 5  # context, malloc, calloc, realloc, free
Action = Callable[[], int]


class Account:
    def __init__(self, worker_file: str) -> None:
        self.own_files = __file__, worker_file
        self.count = self.size = self.reported = 0
        api = ctypes.PyDLL(None)
        self.get_allocator = api.PyMem_GetAllocator
        self.set_allocator = api.PyMem_SetAllocator
        _tracemalloc.stop()
        # The runner adds what malloc gives, which is not to have these blocks again.
        if hasattr(api, "callcost_uncounted"):
            front = Allocator.in_dll(api, "callcost_uncounted")[1:]
            self.behind = self.in_use()
            self.use([Allocator(ctypes.addressof(one), *front) for one in self.behind])
        does_nothing = ctypes.cast(api.Py_IsInitialized, ctypes.c_void_p).value
        _tracemalloc.start()
        self.usual = self.in_use()
        _tracemalloc.stop()
        self.keeping = [Allocator(*usual[:4], does_nothing) for usual in self.usual]

    def in_use(self) -> list[ctypes.Array[ctypes.c_void_p]]:
        allocators = [Allocator() for _ in DOMAINS]
        for domain in DOMAINS:
            self.get_allocator(domain, allocators[domain])
        return allocators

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
        # A generator would need a cell, which is made before all this.
        for trace in traces:
            if trace[0] == PYTHONS_OWN and trace[2][0][0] not in self.own_files:
                self.count += 1
                size -= trace[1]
        self.reported += max(size, 0)
        return 0

    def take(self, run: Callable[[int], object], calls: int) -> tuple[int, int]:
        self.count = self.size = 0
        try:
            run(calls)
        finally:
            self.use(self.usual)
        return self.count, self.size

    def reply(self, run: Callable[[int], object], calls: int) -> tuple[object, ...]:
        """The fields for so many calls. `run` makes some between start and stop."""
        _tracemalloc.start()  # only for so long, since it calls malloc itself
        try:
            count, size, reported = self.total(run, calls)
        finally:
            _tracemalloc.stop()
        return count, size, "", 0, reported

    def total(self, run: Callable[[int], object], calls: int) -> list[int]:
        own_count, own_size = min(self.take(run, 0) for _ in range(3))
        self.reported = 0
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
        for_all = calls / max(made, 1)
        return [round(figure * for_all) for figure in (count, size, self.reported)]
