"""Says which of the program's references keep GPU blocks alive long after their step."""

from __future__ import annotations

import ctypes
import sys
import threading

from .. import log
from ..faults import RETENTION
from . import chains
from .retained_batches import Memory, show
from .search import FIRST_BUDGET, MAX_BUDGET, find, gpu_address_of, graph_of, storage_on_gpu

_FIRST_PERIOD_AT = 2  # The first step makes the optimizer's state.
_MAX_SURVIVORS = 1 << 14
_LEAST_SURVIVING_BYTES = 2 << 20
_SOUGHT_AT_EACH_END = 24


class _Watch:
    """Each period is half as long as the run before it, so the searches are logarithmic in the run's length."""

    def __init__(self) -> None:
        self._deliveries = 0
        self._next_period_at = _FIRST_PERIOD_AT
        self._budget = FIRST_BUDGET
        self._chains = chains.Chains()

    def note_delivery(self) -> None:
        for memory in [shown for shown in self._chains.objects if not shown.is_alive()]:
            self._chains.take_back(memory)
        self._deliveries += 1
        if self._deliveries < self._next_period_at:
            return
        self._next_period_at += self._deliveries // 2
        words = (ctypes.c_uint64 * (2 * _MAX_SURVIVORS))()
        end = 2 * log.sink.next_gpu_period(words, _MAX_SURVIVORS)
        survivors = sorted(zip(words[1:end:2], words[:end:2]), reverse=True)
        if sum(size for size, _ in survivors) >= _LEAST_SURVIVING_BYTES:
            self._explain({address: size for size, address in survivors})

    def _explain(self, sizes: dict[int, int]) -> None:
        largest_first = list(sizes)
        # Where a graph does not show what it saves, the small loss that holds it can still be found.
        sought = {*largest_first[:_SOUGHT_AT_EACH_END], *largest_first[-_SOUGHT_AT_EACH_END:]}
        with find(sought, largest_first[:1], self._budget, gpu_address_of) as steps:
            least_bytes = sizes[largest_first[0]] // 4
            telling = [
                step for key, step in steps.items() if sizes[key] >= least_bytes or graph_of(step.value) is not None
            ]
            if not telling:
                self._budget = min(2 * self._budget, MAX_BUDGET)
                return
            for memory in list(self._chains.objects):
                self._chains.take_back(memory)
            drawing = chains.ChainWriter()
            for step in telling:
                storage = storage_on_gpu(step.value)
                self._chains.keep(Memory(storage), show(drawing, step, storage))


_watch = _Watch()
# Never waited for, like the one in retained_batches.
_lock = threading.Lock()


@RETENTION.guarded
def note_delivery() -> None:
    if log.sink.uses_gpu() and "torch.multiprocessing.reductions" in sys.modules and _lock.acquire(blocking=False):
        try:
            _watch.note_delivery()
        finally:
            _lock.release()
