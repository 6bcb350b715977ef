"""Shows chains of references as objects and links. See ObjectCreated's isFound."""

from __future__ import annotations

from collections import Counter
from typing import Any

from .. import events, log
from ..events import Role
from ..inspection.objects import type_name
from ..sink import Frame
from .references import SUFFIX, Step, builtin_base, line_that_sets, line_that_sets_attribute

_MAX_NAME_CHARACTERS = 200
_MAX_STEPS = 12


def link(holder: int, target: int) -> None:
    log.sink.write(events.linked(holder=holder, target=target))


def _place_of(step: Step) -> Frame | None:
    if step.code:
        return line_that_sets(step.code, step.label, False)
    if step.holder and step.joint == SUFFIX and type(step.label) is str and step.label.startswith("."):
        return line_that_sets_attribute(step.holder.value, step.label[1:])
    return None


def _remark_on(step: Step) -> str:
    base = builtin_base(step.value)
    what = f"{type_name(step.value)} of {base.__len__(step.value):,}" if base else type_name(step.value)
    return f"{what}, {step.remark}" if step.remark else what


class ChainWriter:
    """For one search. Chains that begin alike share their objects."""

    def __init__(self) -> None:
        self._shown: dict[Step, tuple[int, Frame | None]] = {}

    def add(self, last: Step, role: int = Role.OWNER, batch: int = 0, remark: str = "") -> tuple[list[int], str]:
        """Returns the objects from the variable to `last`, and the expression for that."""
        chain = last.chain()
        objects: list[int] = []
        name = ""
        place = None
        for depth, step in enumerate(chain):
            name = step.name_after(name)
            if len(name) > _MAX_NAME_CHARACTERS:
                name = name[: _MAX_NAME_CHARACTERS // 2] + "…" + name[1 - _MAX_NAME_CHARACTERS // 2 :]
            if _MAX_STEPS // 2 <= depth < len(chain) - _MAX_STEPS // 2:
                continue
            if step not in self._shown:
                made, here = self._shown[step] = log.sink.new_ids(1), _place_of(step) or place
                is_last = step is last
                created = events.object_created(
                    object=made,
                    role=role if is_last else Role.OWNER,
                    type=type_name(step.value),
                    name=name,
                    batch=batch if is_last else 0,
                    is_found=True,
                    remark=remark if is_last and remark else _remark_on(step),
                )
                log.sink.write_at(created, [here] if here else [])
                if objects:
                    link(objects[-1], made)
            shown, place = self._shown[step]
            objects.append(shown)
        return objects, name


class Chains:
    """Those on show, by what they lead to. It holds only ids."""

    def __init__(self) -> None:
        self.objects: dict[Any, list[int]] = {}
        self._uses: Counter[int] = Counter()

    def keep(self, target: object, objects: list[int]) -> None:
        self.objects[target] = objects
        self._uses.update(objects)

    def take_back(self, target: object) -> None:
        for shown in self.objects.pop(target, ()):
            self._uses[shown] -= 1
            if not self._uses[shown]:
                del self._uses[shown]
                log.sink.write(events.object_destroyed(object=shown))
