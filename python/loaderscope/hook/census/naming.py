"""Gives each holder that the walk has found the name and the role that the program has for it."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..events import MemoryRole
from ..inspection.arrays import is_numpy_array, of_array
from ..inspection.objects import attributes, is_a, is_library, is_library_file, type_name
from ..retention.references import (
    ARROW,
    SUFFIX,
    Referents,
    Step,
    builtin_base,
    line_that_sets,
    line_that_sets_attribute,
)
from .owners import Ledger, Owner
from .tables import Columns
from .walk import Holder, loaded_type

_ROLES_OF_TYPES = (
    ("torch.nn.parameter", "Parameter", MemoryRole.PARAMETERS),
    ("torch.optim.optimizer", "Optimizer", MemoryRole.OPTIMIZER),
    ("torch.utils.data.dataset", "Dataset", MemoryRole.DATASET),
    ("datasets.arrow_dataset", "Dataset", MemoryRole.DATASET),
    ("datasets.iterable_dataset", "IterableDataset", MemoryRole.DATASET),
)
_MAX_NUMBERED_ITEMS = 16
_MAX_DEPTH = 48
_PARTS_OF_LAYER = (".weight", ".bias")

# By the id of each thing that an object refers to: what to add to the object's name, and any role of its own. With
# nothing to add it only stores the object's attributes, and with None it has no name that is worth showing.
_Labels = dict[int, tuple["str | None", "int | None"]]


class _Named(NamedTuple):
    owner: Owner
    # The holder by whose references its children are named: itself, or the object whose attributes it stores. 0 if
    # they all go by its own name.
    namer: int


def _remark_on(value: Any) -> str:
    if is_numpy_array(value):
        return f"ndarray, {of_array(value, 'dtype').name} {list(of_array(value, 'shape'))}"
    base = builtin_base(value)
    if not base:
        return type_name(value)
    first = next(iter(dict.values(value) if base is dict else base.__iter__(value)), None)
    return f"{type_name(value)} of {base.__len__(value):,}" + ("" if first is None else f" {type_name(first)}")


def _labels_in_module(module: Any) -> _Labels:
    stored = attributes(module)
    labels: _Labels = {id(value): (f".{name}", None) for name, value in stored.items()}
    for table, role in (("_buffers", None), ("_modules", None), ("_parameters", MemoryRole.PARAMETERS)):
        members: Any = stored.get(table)
        if issubclass(type(members), dict):
            labels[id(members)] = "", None
            labels.update((id(value), (f".{name}", role)) for name, value in dict.items(members))
    return labels


class Names:
    """For one census."""

    def __init__(self, ledger: Ledger, holders: list[Holder], variables: list[Step], datasets: dict[int, int]) -> None:
        """`datasets` has the loader of each, by its id."""
        self._ledger = ledger
        self._holders = holders
        self._variables = {id(step.value): step for step in reversed(variables)}
        self._datasets = datasets
        self._named: dict[int, _Named] = {}
        self._labels: dict[int, _Labels] = {}
        self._referents = Referents()
        self._module = loaded_type("torch.nn.modules.module", "Module")
        self._roles = [(kind, role) for *name, role in _ROLES_OF_TYPES if (kind := loaded_type(*name))]
        self._role_of_type: dict[int, int | None] = {}
        self._columns = Columns(ledger)

    def owners(self) -> list[Owner]:
        """Of each holder."""
        return [self._name(number).owner for number in range(1, len(self._holders) + 1)]

    def _name(self, number: int, depth: int = 0) -> _Named:
        if (named := self._named.get(number)) is None:
            holder = self._holders[number - 1]
            named = self._named[number] = self._find_name(number, holder, depth)
            named.owner.is_carried |= holder.is_carried
            if self._columns.claim(holder, named.owner):
                named = self._named[number] = _Named(named.owner, 0)
        return named

    def _role_of(self, value: Any) -> int | None:
        if id(value) in self._datasets:
            return MemoryRole.DATASET
        kind = id(type(value))
        if kind not in self._role_of_type:
            self._role_of_type[kind] = next((role for base, role in self._roles if is_a(value, base)), None)
        return self._role_of_type[kind]

    def _find_name(self, number: int, holder: Holder, depth: int) -> _Named:
        value, role = holder.value, self._role_of(holder.value)
        # A list that is also a dataset's attribute goes by that name, but a Subset's dataset by its own.
        is_whole = not holder.parent or (role is not None and role != MemoryRole.PARAMETERS) or self._is_module(value)
        variable = self._variables.get(id(value)) if is_whole and not holder.is_nameless else None
        if variable or not holder.parent or depth == _MAX_DEPTH:
            return _Named(self._root(holder, variable, role), number)
        above = self._name(holder.parent, depth + 1)
        if column := self._columns.owner_of(holder):
            return _Named(column, 0)
        is_named = above.namer and not holder.is_nameless
        # A dict that an object has no name for is the one that stores its attributes.
        unlisted = ("" if type(value) is dict and above.namer == holder.parent else None), None
        label, own_role = self._labels_of(above.namer).get(id(value), unlisted) if is_named else (None, None)
        role = own_role if role is None else role
        if label is None and id(value) in self._datasets:
            return _Named(self._root(holder, None, role), number)
        if not label:
            return _Named(above.owner.child("", role), 0 if label is None else above.namer)
        if role == MemoryRole.PARAMETERS and label in _PARTS_OF_LAYER:
            return _Named(above.owner.child("", role), 0)
        owner = self._describe(above.owner.child(label, role), value)
        if label[0] == "." and not self._is_module(value):
            owner.place = line_that_sets_attribute(self._holders[above.namer - 1].value, label[1:])
        return _Named(owner, number)

    def _is_module(self, value: Any) -> bool:
        return self._module is not None and is_a(value, self._module)

    def _describe(self, owner: Owner, value: Any) -> Owner:
        owner.remark = _remark_on(value)
        owner.loader = self._datasets.get(id(value), 0)
        return owner

    def _root(self, holder: Holder, variable: Step | None, role: int | None) -> Owner:
        is_unnamed = variable is None or variable.label == "self"
        name = type_name(holder.value) if variable is None or is_unnamed else variable.label
        owner = self._describe(self._ledger.top.child(name, role), holder.value)
        if variable and not is_unnamed:
            owner.remark += f", {variable.remark}"
            if variable.code and holder.is_notable and not is_library_file(variable.code.co_filename):
                owner.place = line_that_sets(variable.code, variable.label, False)
        return owner

    def _labels_of(self, number: int) -> _Labels:
        if (labels := self._labels.get(number)) is None:
            value = self._holders[number - 1].value
            labels = self._labels[number] = (
                _labels_in_module(value) if self._is_module(value) else self._labels_in_object(value)
            )
        return labels

    def _labels_in_object(self, value: Any) -> _Labels:
        """A library's private attributes, and the keys of a cache, would mean nothing to the user."""
        if is_numpy_array(value):
            return {}
        base = builtin_base(value)
        has_few_items = base is not None and base.__len__(value) <= _MAX_NUMBERED_ITEMS
        hidden = "._" if is_library(type(value)) else "._loaderscope"
        labels: _Labels = {}
        for joint, label, part in self._referents.of(value, with_inert=True):
            text = f"[{label}]" if type(label) is int else label
            if joint == SUFFIX:
                is_shown = (has_few_items or text.startswith((".", "['"))) and not text.startswith((hidden, "[<"))
                labels.setdefault(id(part), (text if is_shown else None, None))
            elif joint == ARROW and text.isidentifier() and text != type_name(part):  # A closure's variable.
                labels.setdefault(id(part), (f" → {text}", None))
        return labels
