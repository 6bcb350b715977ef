"""The tree of names that a census builds, and the memory that the hook itself claims for them."""

from __future__ import annotations

import struct

from .. import events
from ..events import MemoryRole
from ..sink import Frame

_CLAIM = struct.Struct("QQQII")  # See core/base/wire/census.h, also for the next two.
_BUFFER, _OBJECTS = 0, 1
# Memory that several owners share counts for the first of these.
_PRECEDENCE = (MemoryRole.PARAMETERS, MemoryRole.GRADIENTS, MemoryRole.OPTIMIZER, MemoryRole.DATASET)
_MAX_NAME_CHARACTERS = 80


class Owner:
    """It holds none of the program's objects."""

    __slots__ = (
        "children",
        "depth",
        "depth_of_dataset",
        "is_carried",
        "loader",
        "name",
        "number",
        "parent",
        "place",
        "remark",
        "role",
    )

    def __init__(self, parent: Owner | None, name: str, role: int) -> None:
        self.parent = parent
        self.name = name[:_MAX_NAME_CHARACTERS]
        self.role = role
        self.depth: int = parent.depth + 1 if parent else 0
        # That of the first owner on the way here which has the role of a dataset.
        self.depth_of_dataset: int = (
            parent.depth_of_dataset if parent and parent.role == MemoryRole.DATASET else self.depth
        )
        self.remark = ""
        self.place: Frame | None = None
        self.loader = 0
        self.is_carried = False
        self.number = 0
        self.children: dict[tuple[str, int], Owner] = {}

    def child(self, name: str, role: int | None = None) -> Owner:
        """With no name, it is the part of this owner that has another role."""
        role = self.role if role is None else role
        if not name and role == self.role:
            return self
        if (found := self.children.get((name, role))) is None:
            found = self.children[name, role] = Owner(self, name, role)
        return found

    def names(self) -> list[str]:
        """From its variable's on."""
        return [*self.parent.names(), self.name] if self.parent else []


class Ledger:
    """For one census."""

    def __init__(self) -> None:
        self.top = Owner(None, "", MemoryRole.VARIABLES)
        self._numbered: list[Owner] = []
        self._claims: dict[int, list[tuple[Owner, bytes]]] = {role: [] for role in _PRECEDENCE}
        self._other_claims: list[tuple[Owner, bytes]] = []

    def number_of(self, owner: Owner) -> int:
        if not owner.number and owner.parent:
            self.number_of(owner.parent)
            self._numbered.append(owner)
            owner.number = len(self._numbered)
        return owner.number

    def claim(self, owner: Owner, address: int, size_bytes: int, span_bytes: int = 0) -> None:
        """`span_bytes` is for values that lie spread among others."""
        is_spread = span_bytes > size_bytes
        packed = _CLAIM.pack(
            address, max(span_bytes, size_bytes), size_bytes, self.number_of(owner), _OBJECTS if is_spread else _BUFFER
        )
        self._claims.get(owner.role, self._other_claims).append((owner, packed))

    def packed_claims(self) -> bytes:
        # A trainer's copy of a dataset shares its table with the user's, which has the shorter name.
        self._claims[MemoryRole.DATASET].sort(key=lambda claim: claim[0].depth_of_dataset)
        return b"".join(claim for claims in (*self._claims.values(), self._other_claims) for _, claim in claims)

    def encoded_owners(self) -> list[bytes]:
        return [_encoded(owner) for owner in self._numbered]

    def close(self) -> None:
        """Parents and children refer to each other, and are not to be left to the program's collector."""
        pending = [self.top]
        while pending:
            children = pending.pop().children
            pending += children.values()
            children.clear()


def _encoded(owner: Owner) -> bytes:
    file, function, line = owner.place or ("", "", 0)
    return events.named_owner(
        parent=owner.parent.number if owner.parent else 0,
        role=owner.role,
        name=owner.name,
        remark=owner.remark,
        loader=owner.loader,
        is_carried=owner.is_carried,
        file=file,
        function=function,
        line=line,
    )
