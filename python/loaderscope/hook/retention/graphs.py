"""Walks autograd's graphs, and gives the tensors that their nodes have saved for the backward pass."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from types import GetSetDescriptorType
from typing import Any

_RAW_SAVED = "_raw_saved_"


def graph_of(tensor: Any) -> Any:
    """Its `grad_fn`, or None."""
    torch = sys.modules["torch"]
    try:
        with torch._C.DisableTorchFunction():
            return torch.Tensor.grad_fn.__get__(tensor)
    except RuntimeError:  # A view whose base was changed without gradients.
        return None


class Graphs:
    """For one search, in which each node is visited once."""

    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}  # It holds the nodes too, since the id of one that died may come again.
        self._saved_by: dict[type, list[tuple[str, Any]]] = {}

    def nodes_from(self, first: Any) -> Iterator[tuple[Any, int]]:
        """Each with the number of steps back from `first`."""
        pending = deque([(first, 0)])
        while pending:
            node, depth = pending.popleft()
            if node is not None and id(node) not in self._seen:
                self._seen[id(node)] = node
                yield node, depth
                pending += ((earlier, depth + 1) for earlier, _ in node.next_functions)

    def saved_in(self, node: Any) -> Iterator[tuple[str, Any]]:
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
