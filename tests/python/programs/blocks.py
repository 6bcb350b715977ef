"""Uses `with loaderscope.record(...)` in the way that its first argument names. The second is the package's folder."""

import gc
import os
import signal
import sys
import time
import weakref

import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset

sys.path.append(sys.argv[2])
import loaderscope  # noqa: E402


class Rows(Dataset):
    def __len__(self):
        return 64

    def __getitem__(self, index):
        return torch.full((4,), float(index)), index % 2


class Unsharded(IterableDataset):
    def __iter__(self):
        return (torch.tensor([index, index * index]) for index in range(40))


class Slow(Rows):
    def __getitem__(self, index):
        time.sleep(0.03)  # [slow]
        return super().__getitem__(index)


def train(loader, model, optimizer, failing_step=None):
    for step, (rows, labels) in enumerate(loader):
        loss = torch.nn.functional.cross_entropy(model(rows[:, :3] if step == failing_step else rows), labels)
        loss.backward()
        optimizer.step()
    return weakref.ref(rows)


def make_model():
    model = torch.nn.Linear(4, 2)
    return model, torch.optim.SGD(model.parameters(), 0.001)


def state():
    kinds = (DataLoader, torch.nn.Module, torch.optim.Optimizer, torch.utils.data.dataloader._BaseDataLoaderIter)
    return (
        [dict(vars(kind)) for kind in kinds],
        torch.autograd.backward,
        "len" in vars(torch.utils.data.sampler),
        list(sys.meta_path),
        os.popen("env").read(),
        [signal.getsignal(number) for number in signal.valid_signals()],
        sorted(os.listdir("/proc/self/fd")),
    )


def twice():
    model, optimizer = make_model()
    loader = DataLoader(Rows(), 8, shuffle=True)
    train(loader, model, optimizer)
    before = state()
    with loaderscope.record("first.lstrace") as trace:
        last_batch = train(loader, model, optimizer)
    assert trace.samefile("first.lstrace") and state() == before
    train(loader, model, optimizer)
    with loaderscope.record("second.lstrace"):
        for _ in DataLoader(Unsharded(), 4, num_workers=2):  # [unsharded]
            pass
    kept = [last_batch, weakref.ref(model), weakref.ref(loader)]
    del model, optimizer, loader
    gc.collect()
    assert [reference() for reference in kept] == [None] * 3


def spawned():
    with loaderscope.record("run.lstrace"):
        train(DataLoader(Rows(), 8, True, num_workers=1, multiprocessing_context="spawn"), *make_model())


def slow():
    with loaderscope.record("run.lstrace"):
        train(DataLoader(Slow(), 4, True, num_workers=1), *make_model())


def failing():
    with loaderscope.record("run.lstrace"):
        train(DataLoader(Rows(), 8, shuffle=True), *make_model(), failing_step=3)


def begun_early():
    loader = DataLoader(Rows(), 8, num_workers=1, persistent_workers=True)
    with loaderscope.record("first.lstrace"):
        batches = iter(DataLoader(Rows(), 8))
        next(batches)
        assert len(list(loader)) == 8
    with loaderscope.record("run.lstrace"):
        assert (len(list(loader)), len(list(batches))) == (8, 7)


def watched():
    with loaderscope.record("run.lstrace"), loaderscope.record("inner.lstrace") as inner:
        assert inner is None and len(list(loaderscope.watch([torch.ones(3)] * 5))) == 5
    plain = [1]
    assert loaderscope.watch(plain) is plain


def killed():
    with loaderscope.record("run.lstrace"):
        train(DataLoader(Rows(), 8, shuffle=True), *make_model())
        os.kill(os.getpid(), signal.SIGKILL)


def nowhere():
    with loaderscope.record("no/such/folder.lstrace"):
        print("ran")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
