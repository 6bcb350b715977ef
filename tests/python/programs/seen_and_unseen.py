"""Loaders whose faults are easy to overlook, or that cannot be seen whole. Each is named after its function."""

import contextlib
import dataclasses
import math
import random
import sys

import loaderscope
import numpy as np
import torch
from torch.utils import data
from torch.utils.data import DataLoader

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64]
FLOATS += [getattr(torch, "float8_" + name) for name in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")]
SCENARIOS = []


def scenario(function):
    SCENARIOS.append(function)
    return function


def named(base, **members):
    return type(sys._getframe(2).f_code.co_name, (base,), members)()


def rows(make, length=lambda _: 40):
    return named(data.Dataset, __len__=length, __getitem__=lambda _, index: make(index))


def stream(make, **members):
    return named(data.IterableDataset, __iter__=lambda _: map(make, range(40)), **members)


def take(loader):
    for _ in loader:
        pass


def ones(index, *shape, at=-1):
    """Sample 13 has one NaN."""
    values = torch.ones(shape)
    values.view(-1)[at] = math.nan if index == 13 else 1
    return values


def as_is(samples):
    return samples


@scenario
def nan_past_many_fields_and_levels():
    def make(index):
        deep = ones(index, 2)
        for _ in range(9):
            deep = {"in": deep}
        return {"large": torch.ones(4096), **{f"f{n}": 1.0 for n in range(100)}, "deep": deep}

    take(DataLoader(rows(make), 4))


@scenario
def nan_in_a_large_tensor():
    take(DataLoader(rows(lambda n: ones(n, 300_001, at=123_457)), 4))


@scenario
def nan_between_strides():
    def collate(samples):
        return torch.stack(samples).permute(0, 3, 1, 2)[:, ::2]

    # Sample 14's lies in a channel that is left out.
    take(DataLoader(rows(lambda n: ones(n - (n == 14), 5, 5, 3, at=-2 if n == 14 else -1)), 4, collate_fn=collate))


@scenario
def nan_in_samples_that_are_sorted():
    def collate(samples):
        samples.reverse()
        return {"renamed": torch.stack(samples)}

    take(DataLoader(rows(lambda n: ones(n, 3)), 4, collate_fn=collate))


@scenario
def nan_in_samples_end_to_end():
    take(DataLoader(rows(lambda n: ones(n, 2 + n % 3)), 4, collate_fn=torch.cat))


@scenario
def nan_in_a_jagged_tensor():
    def collate(samples):
        return torch.nested.nested_tensor(samples, layout=torch.jagged)

    take(DataLoader(rows(lambda n: ones(n, 2 + n % 3)), 4, collate_fn=collate))


@scenario
def nan_in_a_sparse_tensor():
    take(DataLoader(rows(lambda n: ones(n, 3)), 4, collate_fn=lambda samples: torch.stack(samples).to_sparse()))


@scenario
def nan_in_a_list_of_records():
    take(DataLoader(rows(lambda n: {"boxes": ones(n, 4, 4), "label": n}), 4, collate_fn=as_is))


@scenario
def nan_among_python_floats():
    take(DataLoader(rows(lambda n: ones(n, 1).item()), 4, collate_fn=as_is))


@scenario
def nan_made_by_collation():
    take(DataLoader(rows(int), 4, collate_fn=lambda samples: ones(samples[1], 7)))


def in_every_type(value):
    return {str(dtype)[6:]: torch.as_tensor(value(dtype)).expand(3).to(dtype) for dtype in FLOATS}


@scenario
def types_with_nan():
    def make(index):
        return in_every_type(lambda dtype: math.nan if index == 13 else 1.0)

    take(DataLoader(rows(make), 4))


@scenario
def healthy_extremes():
    def make(index):
        sign = -1 if index % 2 else 1
        return in_every_type(lambda dtype: torch.tensor(sign * torch.finfo(dtype).max, dtype=torch.float64))

    take(DataLoader(rows(make), 4))


def without_none(samples):
    return [sample for sample in samples if sample is not None]


def counted(_):
    return sum(1 for _ in range(40))


@scenario
def short_by_the_length_that_the_sampler_was_told():
    take(DataLoader(rows(lambda n: None if n == 13 else n, counted), 4, collate_fn=without_none))


@scenario
def short_by_the_length_that_the_program_was_told():
    loader = DataLoader(stream(int, __len__=lambda self: counted(self) + 8), 4)
    len(loader)
    take(loader)


@scenario
def healthy_dataset_that_shrinks():
    sizes = [40]
    for length in (lambda _: sizes[0]), (lambda _: sum(sizes)):
        loader = DataLoader(rows(int, length), 4, shuffle=True)
        for sizes[0] in (40, 24, 32):
            take(loader)
            len(loader)


@scenario
def healthy_persistent_workers_with_no_length():
    loader = DataLoader(rows(int, counted), 4, num_workers=1, persistent_workers=True)
    for _ in range(3):
        take(loader)


@scenario
def healthy_records_as_keys():
    record = dataclasses.make_dataclass("Record", ["number", "text"])
    take(DataLoader(rows(lambda key: key.number), 4, sampler=[record(n, "CANARY") for n in range(40)]))


@scenario
def repeats_in_views_and_mapped_files():
    np.save("table.npy", np.arange(160.0).reshape(40, 4))
    table = np.load("table.npy", mmap_mode="c")

    def make(index):
        columns = torch.tensor([[index, data.get_worker_info().id]] * 3)
        return columns[:, 0], torch.from_numpy(table[index])

    take(DataLoader(stream(make, __len__=lambda _: 80), 4, num_workers=2))


@scenario
def unseen_length():
    take(DataLoader(stream(int, __len__=counted), 4))


@scenario
def unseen_mapped_values():
    take(DataLoader(rows(np.load("table.npy", mmap_mode="c").__getitem__), None))


@scenario
def unseen_opaque_values():
    take(DataLoader(rows(lambda _: torch.ones(2).to_mkldnn()), None))


@scenario
def unseen_contents():
    take(DataLoader(stream(lambda _: object(), __len__=lambda _: 40), 4, collate_fn=len))


@scenario
def unseen_keys():
    take(DataLoader(rows(lambda _: 0), 4, sampler=[object() for _ in range(40)]))


@scenario
def unseen_small_tensors():
    take(DataLoader(rows(lambda _: {f"f{n}": 1 for n in range(100)}), 4))


@scenario
def unseen_generators():
    dataset = rows(int)
    dataset.parts = [[[random.Random(n)] for n in range(10)] for _ in range(10)]
    take(DataLoader(dataset, 4))


class OwnIterator(DataLoader):
    def _get_iterator(self):
        members = {"_next_data": data.dataloader._BaseDataLoaderIter._next_index}
        return type("Iterator", (data.dataloader._BaseDataLoaderIter,), members)(self)


class OwnLoop(DataLoader):
    def __iter__(self):
        yield from range(3)


class Watched(OwnLoop):
    pass


class PassesOn(DataLoader):
    def __iter__(self):
        yield from super().__iter__()


@scenario
def loaders_of_other_kinds():
    for kind in OwnIterator, OwnLoop, PassesOn:
        take(kind(rows(int), 4))
    take(loaderscope.watch(Watched(rows(int), 4)))
    take(loaderscope.watch((batch for batch in DataLoader(rows(int), 4)), "healthy_wrapper"))


@scenario
def unseen_after_a_fault():
    values = sys.modules["loaderscope.hook.batches.non_finite"]
    original, values._is_flawed = values._is_flawed, None
    take(
        DataLoader(rows(lambda n: None if n == 13 else float(n)), 4, collate_fn=lambda s: torch.tensor(without_none(s)))
    )
    values._is_flawed = original


@scenario
def found_after_another_loaders_fault():
    take(DataLoader(rows(lambda n: ones(n, 2)), 4))


@scenario
def failure_that_quotes_secrets():
    def fetch(url):
        raise ConnectionError(f"403 for {url} with Authorization: Bearer CANARY and api_key='CANARY'")

    with contextlib.suppress(ConnectionError):
        take(DataLoader(rows(fetch), sampler=["https://me:CANARY@example.invalid/a.jpg?Signature=CANARY"]))


for run in SCENARIOS:
    if run.__name__.startswith(tuple(sys.argv[1:])):
        run()
