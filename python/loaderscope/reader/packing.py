"""Turns a sample into fields, packed as core/datasets/formats/tables/protocol/reader_protocol.h unpacks them."""

from __future__ import annotations

import array
import dataclasses
import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

# In the order of ls_dtype.
DTYPES = (
    *("none", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128", "bytes", "string"),
)
MOST_BYTES = 512 << 20
MOST_FIELDS = 100_000
MOST_NESTING = 100


class Unfit(Exception):
    """The sample is past a limit."""


def number(value: int) -> bytes:
    packed = bytearray()
    while value >= 0x80:
        packed.append(value & 0x7F | 0x80)
        value >>= 7
    packed.append(value)
    return bytes(packed)


def encoded(words: str) -> bytes:
    return words.encode(errors="backslashreplace")


def text(words: str) -> bytes:
    return number(len(encoded(words))) + encoded(words)


def texts(names: Sequence[str]) -> bytes:
    return number(len(names)) + b"".join(map(text, names))


def _field(name: str, dtype: str, shape: Sequence[int] = (), data: bytes = b"", ends: Sequence[int] = ()) -> bytes:
    counts = (2 * DTYPES.index(dtype), len(shape), *shape, len(ends), *ends, len(data))
    return b"".join((text(name), *map(number, counts), data))


def _strings(name: str, dtype: str, shape: Sequence[int], values: Sequence[bytes]) -> bytes:
    return _field(name, dtype, shape, b"".join(values), list(itertools.accumulate(map(len, values))))


def _plain_numbers(name: str, value: Any) -> bytes | None:
    """Of a number, or of nested lists of numbers that are all of one length."""
    shape: list[int] = []
    values = [value]
    while values and all(isinstance(one, (list, tuple)) and len(one) == len(values[0]) for one in values):
        if len(shape) == MOST_NESTING or len(values) * len(values[0]) > MOST_BYTES // 8:
            return None
        shape.append(len(values[0]))
        values = list(itertools.chain.from_iterable(values))
    kinds = set(map(type, values))
    if not all(issubclass(kind, (int, float)) for kind in kinds):
        return None
    if kinds == {bool}:
        return _field(name, "bool", shape, bytes(values))
    are_whole = all(issubclass(kind, int) for kind in kinds)
    for dtype, code in [("int64", "q"), ("uint64", "Q")] if are_whole else [("float64", "d")]:
        try:
            return _field(name, dtype, shape, array.array(code, values).tobytes())
        except OverflowError:
            continue
    return None


def _is_a(value: Any, module: str, name: str) -> bool:
    """Nothing is imported that the dataset has not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _as_array(value: Any) -> Any:
    """A NumPy array, or None for what is no array."""
    if _is_a(value, "torch", "Tensor"):
        value = value.detach().cpu().resolve_conj()
        value = value.to_dense() if value.is_sparse else value
        is_narrow = value.is_floating_point() and str(value.dtype)[len("torch.") :] not in DTYPES
        return (value.float() if is_narrow else value).numpy()
    if not hasattr(value, "__array__") and not _is_a(value, "PIL.Image", "Image"):
        return None
    import numpy

    return numpy.asarray(value)


def _members(value: Any) -> Mapping[Any, Any] | None:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value))
    if _is_a(value, "pandas", "Series") or _is_a(value, "torch_geometric.data", "Data"):
        return dict(value.to_dict())
    if isinstance(value, (list, tuple)):
        return dict(enumerate(value))
    return value if isinstance(value, Mapping) else None


def _fields(name: str, value: Any, depth: int) -> Iterator[bytes]:
    if depth > MOST_NESTING:
        raise Unfit(f"it nests over {MOST_NESTING} deep")
    if value is None:
        yield _field(name, "none")
    elif isinstance(value, (bytes, bytearray, memoryview)):
        yield _strings(name, "bytes", (), [bytes(value)])
    elif isinstance(value, str):
        yield _strings(name, "string", (), [encoded(value)])
    elif isinstance(value, (list, tuple)) and value and all(isinstance(one, str) for one in value):
        yield _strings(name, "string", [len(value)], [encoded(one) for one in value])
    elif not hasattr(value, "_fields") and (numbers := _plain_numbers(name, value)):
        yield numbers
    elif (members := _members(value)) is not None:
        for key, member in members.items():
            yield from _fields(f"{name}.{key}", member, depth + 1)
    elif (values := _as_array(value)) is None:
        # The default text of an object has its address, which would make every reading differ.
        has_text = any(getattr(type(value), how) is not getattr(object, how) for how in ("__str__", "__repr__"))
        yield from _fields(name, str(value) if has_text else f"<{type(value).__qualname__}>", depth)
    elif values.nbytes > MOST_BYTES:
        raise Unfit(f"its field {name} takes over {MOST_BYTES >> 20} MiB")
    elif values.dtype.name in DTYPES:
        yield _field(name, values.dtype.name, values.shape, values.astype(values.dtype.newbyteorder("<")).tobytes())
    elif values.dtype.names:
        yield from _fields(name, {key: values[key] for key in values.dtype.names}, depth + 1)
    else:
        yield from _fields(name, values.tolist() if values.dtype.kind in "OSU" else values.astype(str), depth + 1)


def _named_parts(sample: Any) -> Mapping[Any, Any]:
    is_sequence = isinstance(sample, (list, tuple)) and not hasattr(sample, "_fields")
    if type(sample) is tuple and len(sample) == 2:
        target = sample[1]
        is_whole = isinstance(target, int) or (getattr(target, "ndim", None) == 0 and "int" in str(target.dtype))
        return {"input": sample[0], "label" if is_whole else "target": target}
    if is_sequence and isinstance(sample, list) and all(isinstance(one, (int, float)) for one in sample):
        return {"value": sample}
    members = _members(sample)
    if members is None:
        return {"value": sample}
    return {f"item.{key}": member for key, member in members.items()} if is_sequence else members


def row(sample: Any) -> bytes:
    fields = [number(1)]
    size = 0
    for name, value in _named_parts(sample).items():
        for field in _fields(str(name), value, 0):
            fields.append(field)
            size += len(field)
            if size > MOST_BYTES or len(fields) > MOST_FIELDS:
                raise Unfit(f"it takes over {MOST_BYTES >> 20} MiB, or has over {MOST_FIELDS:,} fields")
    return b"".join(fields)
