"""Faulty and healthy loaders, one to a function. It prints a digest of the batches of each."""

import collections
import dataclasses
import hashlib
import itertools
import pathlib
import random
import sys
import time
import traceback

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils import data
from torch.utils.data import DataLoader

SCENARIOS = {}
digest = hashlib.sha256()


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def take(loader, epochs=1, step=0.0):
    for _ in range(epochs):
        for batch in loader:
            digest.update(repr(batch.tolist() if torch.is_tensor(batch) else batch).encode())
            if step:
                time.sleep(step)


class Rows(data.Dataset):
    def __init__(self, count, make=int):
        self.count, self.make = count, make

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.make(index)


class Stream(data.IterableDataset):
    def __init__(self, count, make=int, shards=True):
        self.count, self.make, self.shards = count, make, shards

    def __len__(self):
        return self.count

    def __iter__(self):
        worker = data.get_worker_info()
        first, stride = (worker.id, worker.num_workers) if worker and self.shards else (0, 1)
        return map(self.make, range(first, self.count, stride))


class Windows:
    """A batch sampler."""

    def __init__(self, count, width, stride):
        self.count, self.width, self.stride = count, width, stride

    def __len__(self):
        return -(-self.count // self.stride)

    def __iter__(self):
        for start in range(0, self.count, self.stride):
            yield list(range(start, min(start + self.width, self.count)))


@scenario
def overlapping_batches():
    take(DataLoader(Rows(64), batch_sampler=Windows(64, 9, 8)))


@scenario
def unsharded_dictionaries():
    take(DataLoader(Stream(48, lambda n: {"text": f"line {n}", "ids": np.arange(n, n + 4)}, False), 8, num_workers=2))


@scenario
def unsharded_and_augmented():
    take(DataLoader(Stream(48, lambda n: n + random.random(), False), 8, num_workers=2))


@scenario
def healthy_stream_of_few_values():
    take(DataLoader(Stream(400, lambda n: random.randrange(25)), 50, num_workers=2, drop_last=True))


@scenario
def healthy_oversampling():
    take(DataLoader(Rows(40), 8, sampler=data.RandomSampler(range(40), num_samples=80)), 2)
    take(DataLoader(data.Subset(Rows(40), [*range(40), *range(8)]), 8, shuffle=True), 2)
    take(DataLoader(Rows(40), 8, sampler=data.SubsetRandomSampler(range(30))), 3)


class Endless:
    def __iter__(self):
        while True:
            yield from torch.randperm(30).tolist()


@scenario
def healthy_endless_sampler():
    take(itertools.islice(DataLoader(Rows(30), 8, sampler=Endless()), 20))


class FixedShuffle(data.Sampler):
    def __len__(self):
        return 40

    def __iter__(self):
        return iter(np.random.default_rng(3).permutation(40))


@scenario
def constant_seed_in_sampler():
    take(DataLoader(Rows(40), 8, sampler=FixedShuffle()), 2)


@scenario
def loader_remade_with_one_seed():
    rows = data.ConcatDataset([Rows(20), Rows(20)])
    for _ in range(3):
        take(DataLoader(rows, 8, shuffle=True, generator=torch.Generator().manual_seed(1)))


@scenario
def healthy_sweep():
    loader = DataLoader(Rows(40, lambda n: torch.rand(1)), 8, shuffle=True)
    for _ in range(3):
        torch.manual_seed(0)
        Descent([torch.zeros(1)], {})
        take(loader)


class Descent(torch.optim.Optimizer):
    def add_param_group(self, group):
        """The inherited one takes seconds to import a compiler."""


@scenario
def healthy_look_then_breaks():
    sampler = data.DistributedSampler(range(200), num_replicas=2, rank=1)
    loader = DataLoader(Rows(200), 25, sampler=sampler, num_workers=2, persistent_workers=True)
    next(iter(loader))
    for epoch in range(3):
        sampler.set_epoch(epoch)
        take(itertools.islice(loader, 2))
    take(loader)


@scenario
def swallowed_errors():
    rows = Rows(48, lambda n: None if n % 12 == 5 else n)
    take(DataLoader(rows, 8, collate_fn=lambda items: torch.tensor([item for item in items if item is not None])))


@scenario
def stream_sharded_twice():
    class Twice(Stream):
        def __iter__(self):
            return itertools.islice(super().__iter__(), data.get_worker_info().id, None, 2)

    take(DataLoader(Twice(64), 8, num_workers=2))


class ShuffledBatches(Windows):
    def __len__(self):
        return self.count // self.stride

    def __iter__(self):
        batches = list(super().__iter__())[: len(self)]
        random.shuffle(batches)
        return iter(batches)


@scenario
def tail_dropped_before_shuffling():
    take(DataLoader(Rows(85), batch_sampler=ShuffledBatches(85, 8, 8)), 3)


class CountsByShuffling:
    def __len__(self):
        return len(list(iter(self)))

    def __iter__(self):
        return iter([batch.tolist() for batch in torch.randperm(40).split(8)])


@scenario
def healthy_unusual_samplers():
    take(DataLoader(Rows(40), batch_sampler=CountsByShuffling()), 2)
    take(DataLoader(Rows(45), 8, shuffle=True, drop_last=True), 4)
    batches = data.BatchSampler(data.RandomSampler(range(45)), 8, True)
    take(DataLoader(data.TensorDataset(torch.arange(45.0)), None, sampler=batches), 2)
    take(DataLoader(Rows(30, lambda n: np.full(3, n)), None, shuffle=True), 2)
    take(DataLoader({f"key {n}": n for n in range(30)}, 8, sampler=[f"key {n}" for n in range(30)]), 2)


JITTER = np.random.RandomState(5)


def jittered(index):
    return index + JITTER.rand()


@scenario
def generator_in_a_global():
    take(DataLoader(Rows(32, jittered), 4, shuffle=True, num_workers=2))


@scenario
def generator_deep_in_a_module():
    noise = torch.nn.Identity()
    noise.generator = torch.Generator()
    augment = torch.nn.Sequential(*(torch.nn.Identity() for _ in range(40)), noise)
    rows = Rows(32, lambda n: torch.rand(1, generator=augment[-1].generator))
    take(DataLoader(data.ConcatDataset([data.Subset(rows, range(32))]), 4, shuffle=True, num_workers=2))


@scenario
def workers_seeded_by_number():
    rows = Rows(32, lambda n: random.random())
    take(DataLoader(rows, 4, shuffle=True, num_workers=2, worker_init_fn=random.seed), 2)


@scenario
def healthy_fixed_validation_inside_training():
    train = DataLoader(Rows(32, lambda n: np.random.rand()), 8, shuffle=True, num_workers=2, persistent_workers=True)
    valid = DataLoader(Rows(24, lambda n: random.random()), 8)
    for _ in range(2):
        for step, _ in enumerate(train):
            if step == 1:
                random.seed(0)
                with torch.no_grad():
                    take(valid)


def tokens(index):
    return [7] * (200 if index % 4 == 0 else 5 + index % 3)


@scenario
def padded_with_the_batch_second():
    take(DataLoader(Rows(96, lambda n: torch.tensor(tokens(n))), 4, collate_fn=pad_sequence, num_workers=1))


@dataclasses.dataclass
class Text:
    words: torch.Tensor


def pad_lists(items):  # [pad_lists]
    width = max(len(item["ids"]) for item in items)
    return Text(torch.tensor([[0] * (width - len(item["ids"])) + item["ids"] for item in items]))


@scenario
def padded_into_a_dataclass():
    take(DataLoader(Rows(96, lambda n: {"ids": tokens(n)}), 4, collate_fn=pad_lists))


@scenario
def padded_by_the_dataset():
    def encode(index):
        mask = torch.arange(128) < 10 + index % 7
        return {"ids": torch.arange(1, 129) * mask, "mask": mask.long()}

    take(DataLoader(Rows(96, encode), 4))


@scenario
def healthy_sparse_resized_and_bucketed():
    def resize(items):
        return torch.cat([torch.nn.functional.interpolate(item[None, None], 64, mode="linear")[0] for item in items])

    take(DataLoader(Rows(96, lambda n: (torch.eye(32)[n % 32], torch.eye(32, dtype=torch.long)[n % 5])), 4))
    take(DataLoader(Rows(96, lambda n: torch.rand(8 + n % 4 * 8)), 4, collate_fn=resize))
    take(DataLoader(Rows(96, lambda n: torch.ones(9 + n)), 4, collate_fn=lambda rows: pad_sequence(rows, True)))


@scenario
def nan_in_two_samples():
    rows = Rows(64, lambda n: {"x": torch.tensor([1.0, np.nan if n in (9, 40) else 0.0, 2.0], dtype=torch.bfloat16)})
    take(DataLoader(rows, 8, shuffle=True))


@scenario
def healthy_infinite_masks():
    take(DataLoader(Rows(64, lambda n: torch.full((4, 4), -np.inf).triu(1)), 8))


def print_failure_of(loader):
    try:
        take(loader)
    except Exception:
        digest.update(traceback.format_exc().encode())


def parse(index):
    path = pathlib.Path(f"{index}.txt")
    path.write_text("?" if index == 77 else "1")
    return int(path.read_text())  # [parse]


@scenario
def unreadable_file_under_subsets():
    inner = data.Subset(Rows(100, parse), range(50, 100))
    print_failure_of(DataLoader(data.Subset(inner, torch.arange(20, 40)), 4, num_workers=1))


@scenario
def one_grey_picture():
    print_failure_of(DataLoader(Rows(32, lambda n: (torch.ones(1 if n == 21 else 3, 2, 2), n)), 8))


@scenario
def absent_key():
    print_failure_of(DataLoader(collections.UserDict(cat=1, dog=2), 2, sampler=["cat", "dog", "eel"]))


@scenario
def failure_in_a_batched_read():
    class Batched(Rows):
        def __getitems__(self, indices):
            return [self[index] for index in indices]

    print_failure_of(DataLoader(Batched(32, lambda n: 1 / (n - 13)), 8))


class Blur:
    def __call__(self, picture):  # [blur]
        time.sleep(0.02)
        return picture


@scenario
def slow_transform():
    from torchvision import transforms

    inner = transforms.Compose([Blur(), transforms.RandomHorizontalFlip()])
    outer = transforms.Compose([inner, transforms.Normalize([0], [2])])
    take(DataLoader(Rows(60, lambda n: outer(torch.rand(1, 2, 2))), 2, shuffle=True), step=0.002)


@scenario
def one_slow_sample():
    rows = Rows(64, lambda n: time.sleep(1.5) or n if n == 45 else n)
    take(DataLoader(rows, 2, num_workers=1, in_order=False), step=0.005)


@scenario
def slow_start_in_every_epoch():
    take(DataLoader(Rows(8), 4, num_workers=1, worker_init_fn=lambda _: time.sleep(0.8)), 2)


@scenario
def new_iterator_for_every_step():
    loader = DataLoader(Rows(8), 4, shuffle=True, num_workers=1, worker_init_fn=lambda _: time.sleep(0.07))
    for _ in range(11):
        next(iter(loader))


class Noisy(Rows):
    def __init__(self):
        super().__init__(24)
        self.noise = random.Random(1)

    def __getitem__(self, index):
        return self.noise.random()


@scenario
def generator_copied_by_forkserver():
    take(DataLoader(Noisy(), 4, shuffle=True, num_workers=2, multiprocessing_context="forkserver"))


@scenario
def nan_in_a_spawned_worker():
    rows = data.TensorDataset(torch.tensor([1.0] * 11 + [np.nan]))
    take(DataLoader(rows, 4, num_workers=1, multiprocessing_context="spawn", persistent_workers=True), 2)


if __name__ == "__main__":
    torch.multiprocessing.set_forkserver_preload(["torch"])
    for name in sys.argv[1:] or SCENARIOS:
        for seed in (torch.manual_seed, np.random.seed, random.seed):
            seed(1)
        digest = hashlib.sha256()
        SCENARIOS[name]()
        print(name, digest.hexdigest(), flush=True)
