"""Searches the program's references for the tensors and arrays that hold given memory."""

from __future__ import annotations

import contextlib
import gc
import itertools
import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator
from types import FrameType, GetSetDescriptorType
from typing import Any

from ..inspection.arrays import is_numpy_array, is_tensor, is_wrapper, of_array
from ..inspection.objects import globals_of, is_library_file, type_name
from .references import (
    AFRESH,
    ARROW,
    SUFFIX,
    Referents,
    Step,
    is_inert,
    variables_of,
)

FIRST_BUDGET = 10_000
MAX_BUDGET = 320_000

_FOLDER = os.path.dirname(__file__)
_RAW_SAVED = "_raw_saved_"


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


def host_key_of(value: Any) -> int | None:
    owner = owner_of(value)
    return None if owner is None else key_of(owner)


def gpu_address_of(value: Any) -> int | None:
    storage = storage_on_gpu(value)
    try:
        # A fake tensor only claims to be on a GPU.
        return storage.data_ptr() if storage is not None and storage.device.type == "cuda" else None
    except RuntimeError:  # A subclass that wraps other tensors.
        return None


def graph_of(tensor: Any) -> Any:
    """Its `grad_fn`, or None."""
    torch = sys.modules["torch"]
    try:
        with torch._C.DisableTorchFunction():
            return torch.Tensor.grad_fn.__get__(tensor)
    except RuntimeError:  # A view whose base was changed without gradients.
        return None


def _frames() -> list[FrameType]:
    """Outermost first. Before Python 3.13 another thread's variables cannot be read without a risk of changing them."""
    innermost = [sys._getframe(1)]
    if sys.version_info >= (3, 13):
        innermost += [frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident()]
    frames: list[FrameType] = []
    for frame in innermost[::-1]:
        caller: FrameType | None = frame
        while caller:
            if not caller.f_code.co_filename.startswith(_FOLDER):
                frames.append(caller)
            caller = caller.f_back
    return frames[::-1]


def _variables(of_libraries: bool) -> Iterator[Step]:
    for frame in _frames():
        code = frame.f_code
        if is_library_file(code.co_filename) == of_libraries:
            remark = "a global" if code.co_name == "<module>" else f"a variable of {code.co_name}()"
            for name, value in variables_of(frame):
                if type(name) is str and not name.startswith("__"):
                    step = Step(None, AFRESH, name, value, remark)
                    step.code = code
                    yield step
    for module, members in [(name, globals_of(module)) for name, module in sys.modules.copy().items()]:
        file = members.get("__file__")
        is_users = module == "__main__" or (type(file) is str and not is_library_file(file))
        if is_users != of_libraries and not (type(file) is str and file.startswith(_FOLDER)):
            for name, value in list(members.items()):
                if type(name) is str and not name.startswith("__") and not is_inert(value):
                    yield Step(None, AFRESH, name if module == "__main__" else f"{module}.{name}", value, "a global")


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

    def __init__(self, keys: Collection[int], budget: int, key_in: Callable[[Any], int | None]) -> None:
        self.found: dict[int, Step] = {}
        self._wanted = set(keys)
        self._budget = budget
        self._key_in = key_in
        self._referents = Referents()
        self._seen: dict[int, Any] = {}
        self._seen_in_graphs: dict[int, Any] = {}
        self._saved_by: dict[type, list[tuple[str, Any]]] = {}

    def run(self, needed: Collection[int]) -> None:
        """The slow rounds are only for the keys that are `needed`."""
        self._round(_variables(False))
        for roots in (_nameless_cycles(), _variables(True)):
            if not self._wanted.isdisjoint(needed):
                self._round(roots)

    def _round(self, roots: Iterator[Step]) -> None:
        pending = deque(step for step in roots if not is_inert(step.value) and _is_new(step.value, self._seen))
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
        key = self._key_in(step.value)
        if key is None or key not in self._wanted:
            return False
        self._wanted.remove(key)
        self.found[key] = step
        return True

    def _search_graph(self, tensor: Step, budget: int) -> int:
        """A whole graph at a time, since a batch is saved at its far end. Returns the number of nodes visited."""
        first = graph_of(tensor.value)
        if first is None or not _is_new(first, self._seen_in_graphs):
            return 1
        start = Step(tensor, SUFFIX, ".grad_fn", first)
        pending = deque([(first, 0)])
        visited = 0
        while pending and self._wanted and visited < budget:
            node, depth = pending.popleft()
            visited += 1
            remark = f"{depth:,} {'step' if depth == 1 else 'steps'} back in the graph"
            holder = Step(start, ARROW, type_name(node), node, remark) if depth else start
            for label, saved in self._saved_in(node):
                self._claims(Step(holder, SUFFIX, label, saved))
            pending += (
                (earlier, depth + 1)
                for earlier, _ in node.next_functions
                if earlier is not None and _is_new(earlier, self._seen_in_graphs)
            )
        return visited

    def _saved_in(self, node: Any) -> Iterator[tuple[str, Any]]:
        """`_saved_x` would run the program's unpack hooks, and with them a checkpoint's whole forward pass."""
        kind = type(node)
        if (descriptors := self._saved_by.get(kind)) is None:
            descriptors = self._saved_by[kind] = [
                (name, member)
                for base in kind.__mro__
                for name, member in vars(base).items()
                if type(member) is GetSetDescriptorType and name.startswith((_RAW_SAVED, "variable", "__dict__"))
            ]
        for name, descriptor in descriptors:
            try:
                held = descriptor.__get__(node)
            except RuntimeError:  # The backward pass has freed them.
                continue
            label = name.replace(_RAW_SAVED, "_saved_").replace("_saved_tensors", "saved_tensors")
            if name == "variable":
                yield ".variable", held
            elif name == "__dict__":
                yield from ((f".{key}", attribute) for key, attribute in list(held.items()))
            elif type(held) is tuple:
                yield from ((f".{label}[{index}]", getattr(one, "data", None)) for index, one in enumerate(held))
            else:
                yield f".{label}", getattr(held, "data", None)


@contextlib.contextmanager
def find(
    keys: Collection[int], needed: Collection[int], budget: int, key_in: Callable[[Any], int | None]
) -> Iterator[dict[int, Step]]:
    """Gives a chain to a tensor or array for each key that it finds. The chains hold the program's objects, so they
    last only for the `with`."""
    search = _Search(keys, budget, key_in)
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
