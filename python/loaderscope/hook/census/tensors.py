"""Claims the memory of tensors, of their gradients, and of what their graphs have saved."""

from __future__ import annotations

import itertools
from typing import Any

from ..events import MemoryRole
from ..inspection.arrays import is_tensor, is_wrapper, members
from ..retention.graphs import Graphs, graph_of
from ..signal_handlers import raise_if_from_handler
from .module_calls import module_calls
from .owners import Ledger, Owner
from .walk import Holder

_MAX_GRAPH_NODES = 20_000
_LEAST_CLAIMED_HOST_BYTES = 4096  # The walk has claimed smaller ones, and they cannot be told apart on a page.


class Tensors:
    """For one census. Use it under DisableTorchFunction."""

    def __init__(self, torch: Any, ledger: Ledger) -> None:
        self._torch = torch
        self._base = torch.Tensor.__base__
        # data_ptr() would copy a tensor that shares its memory until it is written to.
        self._pointer = getattr(self._base, "const_data_ptr", self._base.data_ptr)
        self._ledger = ledger

    def claim_all(self, holders: list[Holder], owners: list[Owner]) -> None:
        modules: dict[int, Owner] = {}
        graphs: list[tuple[Any, Owner]] = []
        base, tensor, module = self._base, self._torch.Tensor, self._torch.nn.Module
        for holder, owner in zip(holders, owners):
            value = holder.value
            if issubclass(type(value), module):
                modules[id(value)] = owner
            if not issubclass(type(value), tensor):
                continue
            needs_gradient = base.requires_grad.__get__(value)
            graph = graph_of(value) if needs_gradient else None
            is_variable = owner.role == MemoryRole.VARIABLES
            self._claim(value, owner.child("", MemoryRole.ACTIVATIONS) if graph and is_variable else owner)
            if graph:
                label = "[…].grad_fn" if holder.is_nameless else ".grad_fn"
                graphs.append((graph, owner.child(label, MemoryRole.ACTIVATIONS)))
            elif needs_gradient and (gradient := base.grad.__get__(value)) is not None:
                self._claim(gradient, owner.child("", MemoryRole.GRADIENTS), 0)
        self._claim_saved(graphs, modules)

    def _claim(self, tensor: Any, owner: Owner, least_host_bytes: int = _LEAST_CLAIMED_HOST_BYTES) -> None:
        base = self._base
        try:
            if is_wrapper(tensor) or base.layout.__get__(tensor) is not self._torch.strided:
                for _, part in members(tensor):
                    self._claim(part, owner)
                return
            is_on_host = base.is_cpu.__get__(tensor)
            if is_on_host or base.is_cuda.__get__(tensor):
                size_bytes = base.numel(tensor) * base.element_size(tensor)
                if size_bytes > 0 and (size_bytes >= least_host_bytes or not is_on_host):
                    # Of a view with gaps, only the block is certain.
                    self._ledger.claim(owner, self._pointer(tensor), size_bytes if base.is_contiguous(tensor) else 0)
        except RuntimeError as error:  # It has no storage, as inside vmap.
            raise_if_from_handler(error)

    def _claim_saved(self, graphs: list[tuple[Any, Owner]], modules: dict[int, Owner]) -> None:
        if not graphs:
            return
        walk, module_at = Graphs(), module_calls.finder(modules)
        savers: dict[tuple[int, int], Owner] = {}
        nodes = ((node, holder) for first, holder in graphs for node, _ in walk.nodes_from(first))
        for node, holder in itertools.islice(nodes, _MAX_GRAPH_NODES):
            saved = [value for label, value in walk.saved_in(node) if label != ".variable" and is_tensor(value)]
            if not saved:
                continue
            module = module_at(node._sequence_nr()) if hasattr(node, "_sequence_nr") else 0
            if (saver := savers.get((id(holder), module))) is None:
                saver = holder
                for depth, name in enumerate(modules[module].names() if module in modules else ()):
                    saver = saver.child(name if depth else f", saved by {name}")
                savers[id(holder), module] = saver
            for value in saved:
                self._claim(value, saver)
