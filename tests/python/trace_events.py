"""Reads what a trace says about loaders, by the layouts in core/trace/events and core/base/wire/records.h."""

import os
import struct
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

DTYPES = "none bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
DTYPES = [*DTYPES.split(), "bytes", "string", "bfloat16"]
DTYPES += ["float8_" + name for name in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")]


class Cursor:
    """Gives zeros after the end, as for fields that a writer left out."""

    def __init__(self, data):
        self.bytes = iter(data)

    def number(self):
        byte = next(self.bytes, 0)
        return byte if byte < 128 else byte & 127 | self.number() << 7

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def sized(self):
        return bytes(next(self.bytes) for _ in range(self.number()))

    def text(self):
        return self.sized().decode()

    def shape(self):
        return [coded >> 1 ^ -(coded & 1) for coded in self.numbers(self.number())]


@dataclass
class Tensor:
    dtype: str
    shape: list
    strides: list
    layout: str
    is_contiguous: bool
    extents: list
    is_in_block: bool
    device: str


@dataclass
class Batch:
    epoch: int
    number: int
    worker: int | None
    samples: list = field(default_factory=list)
    files: list = field(default_factory=list)
    fields: dict = field(default_factory=dict)
    wait_ns: int = 0
    is_guess: bool = False
    is_used_at_once: bool = False  # The model got it before any other was delivered.
    loss: float | None = None
    ends_step: bool = False


@dataclass
class Loader:
    name: str
    batch_size: int
    batches: list = field(default_factory=list)  # As delivered.
    epochs: list = field(default_factory=list)  # Whether each that has ended ran to its end.

    @property
    def batches_by_epoch(self):
        return [sum(batch.epoch == epoch for batch in self.batches) for epoch in range(len(self.epochs))]


def records(path):
    printer = Path(os.environ["LOADERSCOPE_PROGRAM"]).with_name("print_records")
    data = subprocess.run([printer, path], capture_output=True, check=True).stdout
    start = 0
    while start < len(data):
        length, event = struct.unpack_from("<IH", data, start)
        yield event, data[start + 32 : start + length]
        start += length


def read_tensor(cursor):
    form = DTYPES[cursor.number()], cursor.shape(), cursor.shape(), cursor.text()
    _, is_contiguous, block, _, count = cursor.numbers(5)
    samples = [Cursor(cursor.sized()) for _ in range(count)]
    blocks = [sample.numbers(2)[0] for sample in samples]
    return Tensor(*form, bool(is_contiguous), [s.shape() for s in samples], all(blocks or [block]), cursor.text())


class Trace:
    def __init__(self, path):
        loaders, batches = {}, {}
        self.objects = []  # Each with its type, and "new", "copy" or "move".
        self.destroyed = 0
        self.unconsumed = set()
        for kind, payload in records(path):
            cursor = Cursor(payload if kind >= 64 else b"")
            first = cursor.number()
            if kind == 96:
                loaders.setdefault(first, Loader(cursor.text(), cursor.numbers(2)[1]))
            elif kind == 98:
                loaders[first].epochs.append(bool(cursor.numbers(2)[1]))
            elif kind == 99:
                loader, epoch, number, worker = cursor.numbers(4)
                batches[first] = loaders[loader], Batch(epoch, number, worker - 1 if worker else None)
                self.unconsumed.add(first)
            elif kind == 100:
                batches[first][1].samples.append(cursor.numbers(2)[1])
                batches[first][1].files.append(cursor.text())
            elif kind == 68 and (batch := cursor.number()):
                name = cursor.text()
                batches[batch][1].fields[name] = read_tensor(cursor)
            elif kind == 106:
                loader, batch = batches[first]
                batch.wait_ns, _, batch.is_guess = cursor.numbers(3)
                loader.batches.append(batch)
            elif kind == 140:
                batches[first][1].is_used_at_once |= batches[first][0].batches[-1] is batches[first][1]
            elif kind == 141:
                (batches[first][1].loss,) = struct.unpack("<f", struct.pack("<I", cursor.number()))
            elif kind == 142:
                batches[cursor.number()][1].ends_step = True
            elif kind == 107:
                self.unconsumed.discard(first)
            elif kind == 64:
                _, name, _ = cursor.number(), cursor.text(), cursor.text()
                self.objects.append((name, ("new", "copy", "move")[cursor.number()]))
            elif kind == 65:
                self.destroyed += 1
        self.loaders = list(loaders.values())

    def loader(self, name):
        (found,) = (loader for loader in self.loaders if loader.name == name)
        return found
