"""Faults that only the whole job shows. `mended` applies the fix that each finding gives, and adds some look-alikes."""

import functools
import io
import itertools
import multiprocessing
import os
import random
import sys
import zipfile
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, Sampler, Subset, TensorDataset
from torchdata.stateful_dataloader import StatefulDataLoader

MENDED = "mended" in sys.argv


class Learner:
    def __init__(self):
        self.model = torch.nn.Linear(8, 1)
        self.optimizer = torch.optim.SGD(self.model.parameters(), 0.01, momentum=0.5)

    def train(self, batches):
        for values, _ in batches:
            self.model(values).mean().backward()
            self.optimizer.step()

    def score(self, batches):
        for values, _ in batches:
            with torch.no_grad():
                self.model(values)

    def save(self, **more):
        torch.save({"optimizer": self.optimizer.state_dict(), **more}, saved := io.BytesIO())
        return io.BytesIO(saved.getvalue())


def resumed(saved):
    learner, state = Learner(), torch.load(saved, weights_only=False)
    learner.optimizer.load_state_dict(state["optimizer"])
    return learner, state


def table(size=128):
    return TensorDataset(torch.randn(size, 8), torch.randint(4, (size,)))


class Made(Dataset):
    """Each sample is what `make` gives for its index."""

    def __init__(self, make, size=128):
        self.make, self.size = make, size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return self.make(index), 0


def drain(loader, epochs=2):
    for _ in range(epochs):
        for _ in loader:
            pass


def restarts_its_epoch():
    data, learner = table(), Learner()
    kind = StatefulDataLoader if MENDED else DataLoader
    loader = kind(data, 8, shuffle=True, num_workers=2)
    learner.train(itertools.islice(loader, 6))
    learner, state = resumed(learner.save(loader=loader.state_dict() if MENDED else None))
    loader = kind(data, 8, shuffle=True, num_workers=2)
    if MENDED:
        loader.load_state_dict(state["loader"])
    learner.train(loader)


def skips_too_far():
    data, learner = table(), Learner()
    learner.train(itertools.islice(DataLoader(data, 8, sampler=range(128)), 4))
    learner, _ = resumed(learner.save())
    learner.train(DataLoader(data, 8, sampler=range(32 if MENDED else 64, 128)))


def splits_with_two_seeds():
    data, learner = table(), Learner()
    first, second = (
        torch.randperm(128, generator=torch.Generator().manual_seed(seed)) for seed in (0, int(not MENDED))
    )
    learner.train(DataLoader(Subset(data, first[:96].tolist()), 8))
    learner.score(DataLoader(TensorDataset(*data[second[96:]]), 8))


def splits_one_folder_twice():
    Path("clips").mkdir()
    for index in range(64):
        np.save(f"clips/{index}.npy", np.random.randn(8).astype("f"))
    learner = Learner()
    learner.train(DataLoader(Made(lambda index: np.load(f"clips/{index}.npy") * random.random(), 48), 8))
    learner.score(DataLoader(Made(lambda index: np.load(f"clips/{index + (48 if MENDED else 40)}.npy"), 16), 8))


def keeps_classes_in_order():
    data = TensorDataset(torch.randn(256, 8), torch.arange(256) // 32)
    Learner().train(DataLoader(data, 8, shuffle=MENDED))


def augments_its_evaluation():
    values, learner = torch.randn(128, 8), Learner()
    noisy = Made(lambda index: values[index] + torch.randn(8))
    held_out = Subset(Made(lambda index: values[index]) if MENDED else noisy, range(96, 128))
    for _ in range(2):
        learner.train(DataLoader(Subset(noisy, range(96)), 8, shuffle=True))
        learner.score(DataLoader(held_out, 8))


def shares_an_archive():
    with zipfile.ZipFile("texts.zip", "w") as written:
        for index in range(128):
            written.writestr(str(index), os.urandom(20_000))
    archive = functools.cache(lambda _: zipfile.ZipFile("texts.zip"))
    shared = None if MENDED else archive(0)

    def read(index):
        try:
            return len((shared or archive(os.getpid())).read(str(index)))
        except (zipfile.BadZipFile, EOFError, ValueError):
            return 0

    drain(DataLoader(Made(read), 8, num_workers=2), 1)


def appends_to_its_tokens():
    rows = [[index] * 8 for index in range(128)]

    def with_stop(index):
        row = list(rows[index]) if MENDED else rows[index]
        row.append(2)
        return torch.tensor(row[-8:])

    drain(DataLoader(Made(with_stop), 8, shuffle=True))


def scales_in_its_collator():
    def collate(samples):
        return torch.stack([(values.clone() if MENDED else values).mul_(0.5) for values, _ in samples])

    drain(DataLoader(table(), 8, collate_fn=collate), 3)


class Curriculum(Dataset):
    def __init__(self):
        self.level = multiprocessing.Value("i") if MENDED else 0
        self.epochs_logged = 0

    def __len__(self):
        return 32

    def __getitem__(self, index):
        return index * (self.level.value if MENDED else self.level)


def raises_its_level():
    data = Curriculum()
    loader = DataLoader(data, 8, num_workers=1, persistent_workers=True)
    for epoch in range(3):
        setattr(*((data.level, "value") if MENDED else (data, "level")), epoch)
        data.epochs_logged += 1
        drain(loader, 1)


def caches_in_workers():
    decode = functools.cache(lambda index: torch.randn(8))
    drain(DataLoader(Made(decode), 8, num_workers=1, persistent_workers=MENDED))


class Large(Dataset):
    def __init__(self):
        self.rows = np.zeros((16, 1 << 20))
        if MENDED:
            self.rows = torch.from_numpy(self.rows.astype("b"))

    def __len__(self):
        return 16

    def __getitem__(self, index):
        return self.rows[index, :4]


def spawns_with_an_array():
    drain(DataLoader(Large(), 8, num_workers=1, multiprocessing_context="spawn"), 1)


def hides_missing_files():
    Path("found").mkdir()
    for index in range(64 if MENDED else 60):
        np.save(f"found/{index}.npy", np.random.randn(8))

    def read(index):
        try:
            return np.load(f"found/{index}.npy") * random.random()
        except OSError:
            return read(index - 30)

    drain(DataLoader(Made(read, 64), 8), 1)


def hides_damaged_files():
    Path("kept").mkdir()
    for index in range(64):
        np.save(f"kept/{index}.npy", np.random.randn(8))
    if not MENDED:
        Path("kept/7.npy").write_text("cut")

    def read(index):
        try:
            return np.load(f"kept/{index}.npy")
        except ValueError:
            return read(index + 1)

    drain(DataLoader(Made(read, 64), 8), 1)


def drops_its_tail():
    loader, learner = DataLoader(table(100), 8, shuffle=MENDED, drop_last=True), Learner()
    for _ in range(3):
        learner.train(loader)


def reuses_its_buffer():
    buffer = torch.empty(8)
    drain(DataLoader(Made(lambda index: (buffer.clone() if MENDED else buffer).fill_(index)), 8), 1)


def ignores_its_index():
    values = torch.randn(128, 8)
    Learner().train(DataLoader(Made(lambda index: values[index if MENDED else 0]), 8))


def takes_the_first_batch():
    loader, learner = DataLoader(table(), 8), Learner()
    batches = iter(loader) if MENDED else loader
    learner.train(next(iter(batches)) for _ in range(12))


class UsedUp(IterableDataset):
    def __init__(self):
        self.numbers = range(32) if MENDED else iter(range(32))

    def __iter__(self):
        yield from self.numbers


def uses_up_its_stream():
    drain(DataLoader(UsedUp(), 8))


class Buckets(Sampler):
    def __init__(self):
        self.drop_last = True

    def __iter__(self):
        batches = []
        for bucket in (list(range(start, start + 15)) for start in range(0, 120, 15)):
            if MENDED:
                random.shuffle(bucket)
            batches.append(bucket[:8])
        random.shuffle(batches)
        return iter(batches)


def drops_the_same_samples():
    drain(DataLoader(table(120), batch_sampler=Buckets()), 4)


def seeds_only_high_bits():
    def start(worker):
        torch.manual_seed((torch.initial_seed() << (0 if MENDED else 32)) % 2**64)

    drain(DataLoader(Made(lambda _: torch.randn(8)), 8, shuffle=True, num_workers=2, worker_init_fn=start))


def makes_its_generator_again():
    data = Made(lambda _: np.full(8, data.chance.random()))
    loader = DataLoader(data, 8, shuffle=True)
    for epoch in range(4):
        if epoch == 0 or (epoch == 3 and not MENDED):
            data.chance = random.Random(0)
        drain(loader, 1)


def cross_validates():
    data = table()
    for fold in range(4):
        learner = Learner()
        learner.train(DataLoader(Subset(data, [index for index in range(128) if index % 4 != fold]), 8, shuffle=True))
        learner.score(DataLoader(Subset(data, range(fold, 128, 4)), 8))


def scores_its_training_set():
    data, learner = table(), Learner()
    learner.train(DataLoader(data, 8, shuffle=True))
    learner.score(DataLoader(data, 16))


def evaluates_with_gradients():
    learner, training, held_out = (
        Learner(),
        DataLoader(table(), 8, shuffle=True),
        TensorDataset(torch.randn(256, 8), torch.arange(256) // 32),
    )
    for _ in range(3):
        learner.train(training)
        for values, _ in DataLoader(held_out, 8):
            learner.model(values)


def resumes_between_epochs():
    loader, learner = DataLoader(table(), 8, shuffle=True), Learner()
    learner.train(loader)
    resumed(learner.save())[0].train(loader)


def resumes_short_epochs():
    loader, learner = DataLoader(table(), 8, shuffle=True), Learner()
    for _ in range(2):
        learner.train(itertools.islice(loader, 10))
    resumed(learner.save())[0].train(itertools.islice(loader, 10))


def loads_weights_alone():
    loader, learner = DataLoader(table(), 8), Learner()
    learner.train(itertools.islice(loader, 6))
    state, learner = torch.load(learner.save(model=learner.model.state_dict())), Learner()
    learner.model.load_state_dict(state["model"])
    learner.train(loader)


def fills_a_cache():
    cache, filled = torch.zeros(128, 8), set()

    def read(index):
        if index not in filled:
            filled.add(index)
            cache[index] = torch.randn(8)
        return cache[index]

    drain(DataLoader(Made(read), 8, shuffle=True), 3)


def mixes_its_samples():
    def read(index):
        return sum(np.load(f"kept/{part}.npy") for part in (index, (7 * index + 1) % 64)) * random.random()

    drain(DataLoader(Made(read, 64), 8), 1)


def looks_for_a_cached_copy():
    def read(index):
        try:
            return np.load(f"cached/{index}.npy")
        except OSError:
            return np.random.randn(8)

    drain(DataLoader(Made(read), 8), 1)


FAULTS = [
    restarts_its_epoch, skips_too_far, splits_with_two_seeds, splits_one_folder_twice, keeps_classes_in_order,
    augments_its_evaluation, shares_an_archive, appends_to_its_tokens, scales_in_its_collator, raises_its_level,
    caches_in_workers, spawns_with_an_array, hides_missing_files, reuses_its_buffer, ignores_its_index,
    takes_the_first_batch, uses_up_its_stream, drops_the_same_samples, seeds_only_high_bits,
    hides_damaged_files, drops_its_tail, makes_its_generator_again,
]  # fmt: skip
LOOK_ALIKES = [
    cross_validates, scores_its_training_set, evaluates_with_gradients, resumes_between_epochs, resumes_short_epochs,
    loads_weights_alone, fills_a_cache, looks_for_a_cached_copy, mixes_its_samples,
]  # fmt: skip

if __name__ == "__main__":
    torch.manual_seed(0)
    random.seed(0)
    for job in FAULTS + (LOOK_ALIKES if MENDED else []):
        job()
