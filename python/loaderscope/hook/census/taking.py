"""Takes a census at the moments that the rest of the hook reports."""

from __future__ import annotations

import contextlib
import gc
import sys
import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable
from types import FrameType, FunctionType, ModuleType
from typing import Any

from .. import events, log, undoing
from ..events import CensusOccasion
from ..faults import CENSUS
from ..inspection.objects import is_a, is_library, module_name_of, type_name
from ..patching import HOOK_FOLDER, traceback_of
from ..retention import roots
from ..retention.references import AFRESH, Step, variables_of
from . import walk
from .module_calls import module_calls
from .naming import Names
from .owners import Ledger
from .schedule import Schedule
from .tables import table_types
from .tensors import Tensors

_MAX_KNOWN = 32
_FREE_FAILURES = 3  # A search for the largest batch that fits may fail any number of times.


class _Known:
    """The newest few objects of one kind, held weakly."""

    def __init__(self) -> None:
        self._entries: OrderedDict[int, tuple[Any, Any]] = OrderedDict()

    def has(self, value: Any) -> bool:
        entry = self._entries.get(id(value))
        return entry is not None and entry[0]() is value

    def add(self, value: Any, note: Any = None) -> None:
        if not self.has(value):
            self._entries[id(value)] = weakref.ref(value), note
            if len(self._entries) > _MAX_KNOWN:
                self._entries.popitem(last=False)

    def alive(self) -> list[tuple[Any, Any]]:
        return [(value, note) for weak, note in list(self._entries.values()) if (value := weak()) is not None]


def _may_hold_any(value: Any) -> bool:
    kind = type(value)
    if kind is FunctionType or issubclass(kind, type):
        return not is_library(value)
    return not issubclass(kind, (ModuleType, int, float, type(None)))


def _worth_walking(steps: Iterable[Step]) -> list[Step]:
    return [step for step in steps if _may_hold_any(step.value)]


def _frames_left_by(error: BaseException) -> list[FrameType]:
    frames, entry = [], traceback_of(error)
    while entry:
        if not entry.tb_frame.f_code.co_filename.startswith(HOOK_FOLDER):
            frames.append(entry.tb_frame)
        entry = entry.tb_next
    return frames


def _is_in_optimizer(frame: FrameType) -> bool:
    """Such a call would give the optimizer another name than it has between steps."""
    optimizer = walk.loaded_type("torch.optim.optimizer", "Optimizer")
    is_method = optimizer and is_a(dict(variables_of(frame)).get("self"), optimizer)
    return bool(is_method) or "/torch/optim/" in frame.f_code.co_filename


def _is_for_lack_of_memory(error: BaseException) -> bool:
    if is_a(error, MemoryError) or type_name(error) == "OutOfMemoryError":
        return True
    message = error.args[0] if type(error) is RuntimeError and error.args else ""
    return type(message) is str and ("out of memory" in message or "can't allocate memory" in message)


class Census:
    """One process's."""

    def __init__(self, is_forked: bool = False) -> None:
        self.models, self.optimizers, self.loaders = _Known(), _Known(), _Known()
        self._schedule = Schedule(is_forked)
        self._lock = threading.Lock()  # Never waited for: a thread that finds it taken goes without.
        self._wants_backward = self._wants_update = False
        self._modules_sorted = 0
        self._own_module_names: list[str] = []
        self._failures = 0
        self._last_failure = 0  # The id of an exception.

    def note_delivery(self) -> None:
        if self._schedule.is_due_at_delivery():
            self.take(CensusOccasion.DELIVERY)
        if self._schedule.is_step_due():
            self._wants_backward = self._wants_update = True
        # A GPU may run out in any step, and a graph may be kept from any.
        if self._wants_backward or log.sink.uses_gpu():
            if not module_calls.count_nodes and "torch" in sys.modules:
                module_calls.start(sys.modules["torch"])
        elif module_calls.count_nodes:
            module_calls.stop()

    def note_backward(self, loss: Any) -> None:
        """The activations are all alive now."""
        if self._wants_backward:
            self._wants_backward = False
            self.take(CensusOccasion.WITHIN_STEP, others=[Step(None, AFRESH, "the loss", loss, "given to backward()")])

    def note_update(self) -> None:
        """The gradients are all alive now."""
        if self._wants_update:
            self._wants_update = False
            self.take(CensusOccasion.WITHIN_STEP)

    def note_failure(self, error: BaseException) -> None:
        if id(error) != self._last_failure and _is_for_lack_of_memory(error):
            self._last_failure = id(error)
            self._failures += 1
            if self._failures <= _FREE_FAILURES or self._schedule.can_afford():
                self.take(CensusOccasion.OUT_OF_MEMORY, _frames_left_by(error))

    def note_batch_in_worker(self, loader: int, dataset: Any) -> None:
        """The recorder knows what a forked worker has from its parent, so this is for what it adds to that."""
        if self._schedule.is_due_in_worker():
            # To look at every module would copy the pages that they lie on.
            own = {name: sys.modules.get(name) for name in ("__main__", module_name_of(dataset))}
            variables = _worth_walking(roots.globals_in(own, False))
            self._run(CensusOccasion.DELIVERY, lambda: ([[dataset]], [variables], {id(dataset): loader}), True)

    def take(self, occasion: int, left_frames: Iterable[FrameType] = (), others: Iterable[Step] = ()) -> None:
        def find_roots() -> _Roots:
            frames = [*roots.running_frames(), *left_frames]
            own = [*roots.variables_in(frames, False), *roots.globals_in(self._own_modules(), False)]
            if occasion == CensusOccasion.WITHIN_STEP:
                frames = [frame for frame in frames if not _is_in_optimizer(frame)]
            of_libraries = [*roots.variables_in(frames, True), *others]
            datasets = [(dataset_of(loader), number) for loader, (number, dataset_of) in self.loaders.alive()]
            known = [[value for value, _ in kind] for kind in (self.models.alive(), self.optimizers.alive(), datasets)]
            variables = [_worth_walking(own), _worth_walking(of_libraries)]
            # A model that has not been called yet would have its parameters found through the optimizer.
            if module := walk.loaded_type("torch.nn.modules.module", "Module"):
                known[0] += [step.value for step in variables[0] if is_a(step.value, module)]
            return known, variables, {id(dataset): number for dataset, number in datasets}

        self._run(occasion, find_roots, False)

    def _own_modules(self) -> dict[str, Any]:
        """A program has thousands of modules, so they are sorted only after an import."""
        if self._modules_sorted != len(sys.modules):
            self._modules_sorted = len(sys.modules)
            self._own_module_names = [
                name for name, module in sys.modules.copy().items() if roots.is_users(name, module)
            ]
        return {name: sys.modules.get(name) for name in self._own_module_names}

    def _run(self, occasion: int, find_roots: Callable[[], _Roots], is_worker: bool) -> None:
        if not self._lock.acquire(blocking=False):
            return
        # The census's own objects would set off collections, and with them the program's finalisers.
        was_collecting = gc.isenabled()
        gc.disable()
        log.sink.hide_allocations(1)
        started_ns, ledger = time.monotonic_ns(), Ledger()
        try:
            numbers, is_cut_short = self._claim(ledger, find_roots(), is_worker)
            walk.log_claims(numbers, ledger.packed_claims(), not is_worker)
            owners = ledger.encoded_owners()
            duration_ns = time.monotonic_ns() - started_ns
            log.sink.write(
                events.census_ended(
                    occasion=occasion, owners=owners, duration_ns=duration_ns, is_cut_short=is_cut_short
                )
            )
            cost_ns = 0 if occasion == CensusOccasion.PAUSE else duration_ns
            self._schedule.note_census(cost_ns, is_cut_short, occasion == CensusOccasion.DELIVERY)
        finally:
            ledger.close()
            log.sink.hide_allocations(-1)
            if was_collecting:
                gc.enable()
            self._lock.release()

    def _claim(self, ledger: Ledger, found_roots: _Roots, is_worker: bool) -> tuple[list[int], bool]:
        """Gives the number of each holder's owner, and whether time ran out."""
        known, variables, datasets = found_roots
        tensor = walk.loaded_type("torch", "Tensor")
        module = walk.loaded_type("torch.nn.modules.module", "Module")
        # A worker has no GPU and no gradients, so the walk finds all that its tensors hold.
        of_torch = [tensor, module] if tensor and module and not is_worker else []
        walked = walk.walk(
            known,
            [[step.value for step in steps] for steps in variables],
            [*of_torch, *table_types()],
            self._schedule.deadline_ns(is_worker),
            is_worker or not self._schedule.can_afford_whole_walk(),
        )
        if not walked:
            return [], False
        torch = sys.modules.get("torch")
        with torch._C.DisableTorchFunction() if torch and of_torch else contextlib.nullcontext():
            owners = Names(ledger, walked.holders, [step for steps in variables for step in steps], datasets).owners()
            if of_torch:
                Tensors(torch, ledger).claim_all(walked.holders, owners)
        return [ledger.number_of(owner) for owner in owners], walked.is_cut_short


# What the hook knows without a variable, the variables, and the loader of each dataset by its id.
_Roots = tuple[list[list[Any]], list[list[Step]], dict[int, int]]
_census = Census()


def _start_afresh() -> None:
    global _census
    _census = Census(is_forked=True)
    module_calls.stop()


undoing.in_forked_child(_start_afresh)


def is_model(module: Any) -> bool:
    """Whether it has been noted as one."""
    return _census.models.has(module)


@CENSUS.guarded
def note_model(model: Any) -> None:
    _census.models.add(model)


@CENSUS.guarded
def note_optimizer(optimizer: Any) -> None:
    _census.optimizers.add(optimizer)


@CENSUS.guarded
def note_loader(loader: Any, loader_id: int, dataset_of: Callable[[Any], Any]) -> None:
    """Also for its iterators, which may outlive it."""
    _census.loaders.add(loader, (loader_id, dataset_of))


@CENSUS.guarded
def note_delivery() -> None:
    _census.note_delivery()


@CENSUS.guarded
def note_backward(loss: Any) -> None:
    _census.note_backward(loss)


@CENSUS.guarded
def note_update() -> None:
    _census.note_update()


@CENSUS.guarded
def note_failure(error: BaseException) -> None:
    _census.note_failure(error)


@CENSUS.guarded
def note_pause() -> None:
    _census.take(CensusOccasion.PAUSE)


@CENSUS.guarded
def note_batch_in_worker(loader: int, dataset: Any) -> None:
    _census.note_batch_in_worker(loader, dataset)
