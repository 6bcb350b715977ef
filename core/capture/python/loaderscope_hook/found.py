"""Shows chains of references as objects and links. See ObjectCreated's isFound."""

from __future__ import annotations

from collections import Counter
from typing import Any

from . import log
from .log import number, numbers, text
from .objects import type_name
from .references import SUFFIX, Step, builtin_base, line_that_sets, line_that_sets_attribute

OWNER, TENSOR, VIEW = range(3)

_OBJECT_CREATED, _OBJECT_DESTROYED, _LINKED = 64, 65, 66
_MAX_NAME_CHARACTERS = 200
_MAX_STEPS = 12


def link(holder: int, target: int) -> None:
    log.write(_LINKED, numbers(holder, target))


def _place_of(step: Step) -> log.Frame | None:
    if step.code:
        return line_that_sets(step.code, step.label, False)
    if step.holder and step.joint == SUFFIX and type(step.label) is str and step.label.startswith("."):
        return line_that_sets_attribute(step.holder.value, step.label[1:])
    return None


def _remark_on(step: Step) -> str:
    base = builtin_base(step.value)
    what = f"{type_name(step.value)} of {base.__len__(step.value):,}" if base else type_name(step.value)
    return f"{what}, {step.remark}" if step.remark else what


class Drawing:
    """For one search. Chains that begin alike share their objects."""

    def __init__(self) -> None:
        self._shown: dict[Step, tuple[int, log.Frame | None]] = {}

    def stack_of(self, step: Step) -> list[log.Frame]:
        """The line that sets the last variable or attribute on the way to a step that has been added."""
        place = self._shown[step][1]
        return [place] if place else []

    def add(self, last: Step, role: int = OWNER, batch: int = 0, remark: str = "") -> tuple[list[int], str]:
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
                made, here = self._shown[step] = log.new_ids(1), _place_of(step) or place
                is_last = step is last
                log.write_at(
                    [here] if here else [],
                    _OBJECT_CREATED,
                    numbers(made, role if is_last else OWNER) + text(type_name(step.value)) + text(name),
                    numbers(0, 0, batch if is_last else 0, False, True),
                    text(remark if is_last and remark else _remark_on(step)),
                )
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
                log.write(_OBJECT_DESTROYED, number(shown))
