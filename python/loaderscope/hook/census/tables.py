"""Gives the memory of pandas' and Arrow's tables to their columns."""

from __future__ import annotations

from typing import Any

from .. import native
from ..inspection.arrays import is_numpy_array, of_array
from ..inspection.objects import attributes, is_a, is_library
from .owners import Ledger, Owner
from .walk import Holder, loaded_type

_MAX_COLUMNS = 512
_MAX_NAME_CHARACTERS = 40
_MAX_CHUNKS = 50_000
_CHUNKS_OF_MAPPED_COLUMN = 64


def table_types() -> list[type]:
    names = ("Table", "RecordBatch", "ChunkedArray", "Array", "Buffer")
    kinds = [loaded_type("pandas.core.frame", "DataFrame"), *(loaded_type("pyarrow.lib", name) for name in names)]
    return [kind for kind in kinds if kind]


def _label(name: Any, position: int) -> str:
    is_shown = type(name) is int or (type(name) is str and len(name) <= _MAX_NAME_CHARACTERS)
    return f"[{name!r}]" if is_shown else f"[column {position}]"


class Columns:
    """For one census."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._frame = loaded_type("pandas.core.frame", "DataFrame")
        self._types = table_types()
        self._arrow = {kind.__name__: kind for kind in self._types if kind is not self._frame}
        # Arrow would call such a type's own methods to make a chunk of it.
        extension = loaded_type("pyarrow.lib", "ExtensionType")
        if extension and not all(map(is_library, type.__subclasses__(extension))):
            self._arrow = {}
        self._is_table: dict[int, bool] = {}
        self._by_id: dict[int, Owner] = {}
        self._by_address: dict[int, Owner] = {}
        self._chunks_left = _MAX_CHUNKS
        self._has_seen_table = False

    def owner_of(self, holder: Holder) -> Owner | None:
        """Of something inside a DataFrame that has been claimed."""
        return self._by_address.get(holder.address) or self._by_id.get(id(holder.value))

    def claim(self, holder: Holder, owner: Owner) -> bool:
        """False unless it is a table, or a part of one."""
        value = holder.value
        if (is_table := self._is_table.get(id(type(value)))) is None:
            is_table = self._is_table[id(type(value))] = is_a(value, *self._types)
        if not is_table:
            return False
        if self._frame and is_a(value, self._frame):
            self._claim_frame(value, owner)
        elif self._arrow:
            self._claim_arrow(holder, owner)
        return True

    def _claim_frame(self, frame: Any, owner: Owner) -> None:
        manager: Any = attributes(frame).get("_mgr")
        if not hasattr(manager, "blocks") or len(columns := manager.axes[0]) > _MAX_COLUMNS:
            return
        names = columns.tolist()
        for block in manager.blocks:
            owners = [owner.child(_label(names[position], position)) for position in block.mgr_locs.as_array.tolist()]
            values = block.values
            if not is_numpy_array(values) and len(owners) == 1:
                self._by_id[id(values)] = owners[0]
                continue
            values = values if is_numpy_array(values) else attributes(values).get("_ndarray")
            if is_numpy_array(values) and of_array(values, "ndim") == 2:
                self._claim_rows(values, owners)

    def _claim_rows(self, values: Any, owners: list[Owner]) -> None:
        start = of_array(values, "__array_interface__")["data"][0]
        (row_stride, item_stride), length = of_array(values, "strides"), of_array(values, "shape")[1]
        for row, column in enumerate(owners if item_stride > 0 else ()):
            column.remark = of_array(values, "dtype").name
            self._by_address[start + row * row_stride] = column
            self._ledger.claim(
                column, start + row * row_stride, length * of_array(values, "itemsize"), length * item_stride
            )

    def _claim_arrow(self, holder: Holder, owner: Owner) -> None:
        value = holder.value
        name, base = next((name, kind) for name, kind in self._arrow.items() if is_a(value, kind))
        kind: Any = base
        if name == "Buffer":
            self._ledger.claim(owner, kind.address.__get__(value), kind.size.__get__(value))
        elif name in ("Array", "ChunkedArray"):
            self._claim_column(value, owner, owner)
        # Hugging Face's tables keep a list of their batches too, which are the same memory again.
        elif name == "Table" or not (holder.is_nameless and self._has_seen_table):
            self._has_seen_table |= name == "Table"
            for position, field in enumerate(kind.schema.__get__(value)):
                column = owner.child(_label(field.name, position)) if position < _MAX_COLUMNS else owner
                column.remark = column.remark or str(field.type)[:_MAX_NAME_CHARACTERS]
                self._claim_column(kind.column(value, position), column, owner)

    def _claim_column(self, column: Any, owner: Owner, table: Owner) -> None:
        is_chunked = is_a(column, self._arrow["ChunkedArray"])
        count, index, step = column.num_chunks if is_chunked else 1, 0, 1
        while index < count and self._chunks_left > 0:
            self._chunks_left -= 1
            chunk = column.chunk(index) if is_chunked else column
            buffers = chunk.buffers() + (chunk.dictionary.buffers() if hasattr(chunk, "dictionary") else [])
            spans = [(buffer.address, buffer.size) for buffer in buffers if buffer is not None and buffer.size]
            if spans and native.library.place_in_file(spans[-1][0]):
                # A file may have millions of chunks. What is not claimed of it goes to its first claimant.
                step = count // _CHUNKS_OF_MAPPED_COLUMN + 1
                self._ledger.claim(table, spans[-1][0], 0)
            for address, size_bytes in spans:
                self._ledger.claim(owner, address, size_bytes)
            index += step
