"""Records how the fields of a batch lie in memory. See TensorDescribed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from .. import events, log
from ..events import Collation, Relation
from ..inspection.arrays import DTYPES, Array
from .fields import Extents, Fields


def _block_of(array: Array) -> int:
    """See core/base/wire/log.h."""
    return array.address << 1 | 1 if array.address else 0


def _placements(array: Array, block: int, extents: Extents) -> Iterator[bytes]:
    slot_bytes = array.size_bytes // len(extents)
    for slot, extent in enumerate(extents):
        data_bytes = math.prod(extent) * array.item_bytes
        yield events.sample_placement(
            block=block, offset_bytes=slot * slot_bytes, extent=extent, data_bytes=data_bytes, slot_bytes=slot_bytes
        )


def _write_array(
    batch: int, name: str, array: Array, collation: int, block: int, extents: Extents, layout: str = ""
) -> None:
    log.sink.write(
        events.tensor_described(
            batch=batch,
            field=name,
            dtype=DTYPES.get(array.dtype, 0),
            shape=array.shape,
            strides=array.strides,
            layout=layout,
            collation=collation,
            contiguous=array.is_contiguous,
            block=block,
            samples=_placements(array, block, extents) if extents else (),
            device=array.device,
        )
    )


def _write_lists(batch: int, fields: Fields, layouts: Mapping[str, str]) -> None:
    for name, items in fields.lists.items():
        samples = (
            events.sample_placement(
                block=_block_of(item),
                extent=item.shape,
                data_bytes=item.size_bytes,
                slot_bytes=item.size_bytes,
                relation=Relation.OWNS,
                strides=() if item.is_contiguous else item.strides,
            )
            for item in items
        )
        log.sink.write(
            events.tensor_described(
                batch=batch,
                field=name,
                dtype=DTYPES.get(items[0].dtype, 0),
                shape=(len(items),),
                layout=layouts.get(name, ""),
                collation=Collation.LIST,
                contiguous=items.is_contiguous,
                samples=samples,
                device=items[0].device,
            )
        )


def describe_loaded(batch: int, fields: Fields, samples: int, is_collated: bool, padded: dict[str, Extents]) -> None:
    for name, array in fields.arrays.items():
        is_stacked = array.shape[:1] == (samples,) and (is_collated or samples > 1)
        collation = Collation.PAD if name in padded else Collation.STACK if is_stacked else Collation.NONE
        # A small block is recorded only when asked for, and an uncollated one may be the dataset's own.
        is_ours = is_collated and collation != Collation.NONE and array.is_tensor and array.address
        block = log.sink.block_at(array.address) if is_ours else _block_of(array)
        _write_array(batch, name, array, collation, block, padded.get(name, []))
    _write_lists(batch, fields, {})


def describe_opaque(loader: int, batch: int, fields: Fields, layouts: Mapping[str, str]) -> None:
    """One whose samples were not seen. Its arrays count as stacks if their first axes agree."""
    fields.keep_largest(loader)
    fields.say_what_is_unseen(loader)
    counts = {array.shape[0] for array in fields.arrays.values() if array.shape} | set(map(len, fields.lists.values()))
    for name, array in fields.arrays.items():
        collation = Collation.STACK if array.shape and len(counts) == 1 else Collation.NONE
        _write_array(batch, name, array, collation, _block_of(array), [], layouts.get(name, ""))
    _write_lists(batch, fields, layouts)


def describe_object(shown: int, array: Array) -> None:
    """One that is no field of a batch."""
    log.sink.write(
        events.tensor_described(
            object=shown,
            dtype=DTYPES.get(array.dtype, 0),
            shape=array.shape,
            strides=array.strides,
            contiguous=array.is_contiguous,
        )
    )


def describe_received(loader: int, batch: int, fields: Fields) -> None:
    fields.keep_largest(loader)
    for name, array in fields.arrays.items():
        _write_array(batch, name, array, Collation.NONE, _block_of(array), [])
    _write_lists(batch, fields, {})
