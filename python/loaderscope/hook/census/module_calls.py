"""Remembers which module was running as each node of autograd's graph was made."""

from __future__ import annotations

import bisect
from collections import deque
from collections.abc import Callable, Container
from typing import Any

_MAX_MARKS = 1 << 15


class ModuleCalls:
    def __init__(self) -> None:
        # Autograd's count of nodes and the module's id as a call begins, or 0 as it ends.
        self.marks: deque[tuple[int, int]] = deque(maxlen=_MAX_MARKS)
        self.count_nodes: Callable[[], int] | None = None  # None while no marks are wanted.

    def start(self, torch: Any) -> None:
        self.count_nodes = getattr(getattr(torch._C, "_autograd", None), "_get_sequence_nr", None)

    def stop(self) -> None:
        self.count_nodes = None
        self.marks.clear()

    def finder(self, modules: Container[int]) -> Callable[[int], int]:
        """Gives the id of the innermost of `modules` that was running as the node of some number was made, or 0."""
        counts: list[int] = []
        running: list[int] = []
        calls: list[int] = []
        for count, module in list(self.marks):
            if module:
                calls.append(module if module in modules or not calls else calls[-1])
            elif calls:
                calls.pop()
            if not counts or count >= counts[-1]:  # Each thread has a count of its own.
                counts.append(count)
                running.append(calls[-1] if calls else 0)
        return lambda node: running[after - 1] if (after := bisect.bisect_right(counts, node)) else 0


module_calls = ModuleCalls()
