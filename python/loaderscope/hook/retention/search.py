"""Searches the program's references for the tensors and arrays that hold given memory."""

from __future__ import annotations

import contextlib
import gc
import itertools
import operator
import sys
from collections import deque
from collections.abc import Collection, Iterator
from typing import Any

from ..inspection.arrays import is_numpy_array, is_tensor, is_wrapper, of_array
from ..inspection.objects import type_name
from . import roots
from .graphs import Graphs, graph_of
from .references import AFRESH, ARROW, SUFFIX, Referents, Step, is_inert

FIRST_BUDGET = 10_000
MAX_BUDGET = 320_000


def _storage_if(value: Any, condition: str) -> Any:
    if not is_tensor(value) or is_wrapper(value):
        return None
    torch = sys.modules["torch"]
    try:
        with torch._C.DisableTorchFunction():
            return torch.Tensor.untyped_storage(value) if getattr(torch.Tensor, condition).__get__(value) else None
    except RuntimeError:  # Sparse.
        return None


def owner_of(value: Any) -> Any:
    """What a tensor's or array's host memory lives and dies with: a storage or an array. None for other values."""
    while is_numpy_array(value):
        base = of_array(value, "base")
        if not is_numpy_array(base) and not is_tensor(base):
            return value
        value = base
    return _storage_if(value, "is_cpu")


def storage_on_gpu(value: Any) -> Any:
    return _storage_if(value, "is_cuda")


def key_of(owner: Any) -> int:
    return id(owner) if is_numpy_array(owner) else owner._cdata


def _host_key_of(value: Any) -> int | None:
    owner = owner_of(value)
    return None if owner is None else key_of(owner)


def _variables(of_libraries: bool) -> Iterator[Step]:
    yield from roots.variables_in(roots.running_frames(), of_libraries)
    yield from roots.globals_in(sys.modules, of_libraries)


def _nameless_cycles() -> Iterator[Step]:
    """One that a `for` runs over is only on the interpreter's stack."""
    # The list of all objects is made and emptied within one call. Another thread that ran meanwhile would fail on
    # any tuple that it was still building.
    everything: list[Any] = []
    fill = map(everything.extend, itertools.starmap(gc.get_objects, [()]))
    pick = itertools.compress(everything, map(operator.is_, map(type, everything), itertools.repeat(itertools.cycle)))
    empty = itertools.starmap(everything.clear, [()])
    for cycle in list(filter(None, itertools.chain(fill, pick, empty))):
        yield Step(None, AFRESH, "itertools.cycle(…)", cycle, "held by no variable")


def _is_new(value: Any, seen: dict[int, Any]) -> bool:
    """`seen` holds the objects too, since the id of one that died may come again."""
    is_new = id(value) not in seen
    seen[id(value)] = value
    return is_new


class _Search:
    """Breadth first, and through the program's own variables before those of libraries. Each round visits at most
    `budget` objects, and as many nodes of autograd's graphs."""

    def __init__(self, keys: Collection[int], budget: int) -> None:
        self.found: dict[int, Step] = {}
        self._wanted = set(keys)
        self._budget = budget
        self._referents = Referents()
        self._seen: dict[int, Any] = {}
        self._graphs = Graphs()

    def run(self, needed: Collection[int]) -> None:
        """The slow rounds are only for the keys that are `needed`."""
        self._round(_variables(False))
        for starts in (_nameless_cycles(), _variables(True)):
            if not self._wanted.isdisjoint(needed):
                self._round(starts)

    def _round(self, starts: Iterator[Step]) -> None:
        pending = deque(step for step in starts if not is_inert(step.value) and _is_new(step.value, self._seen))
        with_graphs: list[Step] = []
        left = self._budget
        while pending and self._wanted:
            step = pending.popleft()
            if is_tensor(step.value):
                with_graphs.append(step)
            if self._claims(step):
                continue
            # What is left in the queue is still looked at.
            for joint, label, value in self._referents.of(step.value) if left > 0 else ():
                if _is_new(value, self._seen):
                    left -= 1
                    pending.append(Step(step, joint, label, value))
        left = self._budget
        for step in with_graphs:
            if left > 0 and self._wanted:
                left -= self._search_graph(step, left)

    def _claims(self, step: Step) -> bool:
        key = _host_key_of(step.value)
        if key is None or key not in self._wanted:
            return False
        self._wanted.remove(key)
        self.found[key] = step
        return True

    def _search_graph(self, tensor: Step, budget: int) -> int:
        """A whole graph at a time, since a batch is saved at its far end. Returns the number of nodes visited."""
        start = Step(tensor, SUFFIX, ".grad_fn", graph_of(tensor.value))
        visited = 1
        for node, depth in self._graphs.nodes_from(start.value):
            remark = f"{depth:,} {'step' if depth == 1 else 'steps'} back in the graph"
            holder = Step(start, ARROW, type_name(node), node, remark) if depth else start
            for label, saved in self._graphs.saved_in(node):
                self._claims(Step(holder, SUFFIX, label, saved))
            visited += 1
            if not self._wanted or visited > budget:
                break
        return visited


@contextlib.contextmanager
def find(keys: Collection[int], needed: Collection[int], budget: int) -> Iterator[dict[int, Step]]:
    """Gives a chain to a tensor or array for each key that it finds. The chains hold the program's objects, so they
    last only for the `with`."""
    search = _Search(keys, budget)
    # The search's own objects would set off collections, and with them the program's finalisers.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with sys.modules["torch"]._C.DisableTorchFunction():
            search.run(needed)
        yield search.found
    finally:
        search.found.clear()
        del search
        if was_collecting:
            gc.enable()
