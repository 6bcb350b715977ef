"""Holds memory in one way or another, and prints what it knows each owner to have as batch 12 arrives."""

import gc
import json
import multiprocessing
import os
import sys
import tempfile
import time
import weakref
from pathlib import Path

import numpy as np
import torch
from plain_objects import traced
from torch import nn
from torch.utils.data import DataLoader, Dataset

MIB = 1 << 20
SHOWN_BATCH = 12


def proportional_bytes():
    processes = [os.getpid(), *(child.pid for child in multiprocessing.active_children())]
    rollups = [Path(f"/proc/{process}/smaps_rollup").read_text().split("\nPss:")[1] for process in processes]
    return sum(int(rollup.split()[0]) << 10 for rollup in rollups)


class Rows(Dataset):
    def __init__(self, **held):
        vars(self).update(held)

    def __len__(self):
        return 4096

    def __getitem__(self, index):
        return torch.full((64,), float(index)), index % 10


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.wide = nn.Linear(width, 4 * width)
        self.narrow = nn.Linear(4 * width, width)

    def forward(self, x):
        return x + self.narrow(torch.relu(self.wide(x)))


class Net(nn.Module):
    def __init__(self, width=512):
        super().__init__()
        self.first = nn.Linear(64, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(4))
        self.last = nn.Linear(width, 10)

    def forward(self, x):
        x = self.first(x)
        for block in self.blocks:
            x = block(x)
        return self.last(x)


def train(train_set, truth, device="cpu", width=64, batches=16, each_step=None, **options):
    model = Net(width).to(device)
    optimizer = torch.optim.AdamW(model.parameters())
    for number, (x, y) in enumerate(DataLoader(train_set, **({"batch_size": 32} | options))):
        if number == SHOWN_BATCH:
            states = [state for states in optimizer.state.values() for state in states.values()]
            truth |= {
                "total": proportional_bytes(),
                "parameters": sum(weights.nbytes for weights in model.parameters()),
                "block": sum(weights.nbytes for weights in model.blocks[3].parameters()),
                "optimizer": sum(state.nbytes for state in states if state.device.type == device),
            }
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x.to(device)), y.to(device))
        if each_step:
            each_step(loss)
        else:
            loss.backward()
            optimizer.step()
        time.sleep(0.03)
        if number == batches:
            break
    print(json.dumps(truth))


def model(device="cpu"):
    features = np.ones((64 * MIB // 4,), np.float32)
    train(Rows(features=features, same_again=torch.from_numpy(features)), {}, device, 512, num_workers=2)


def growing():
    """The allocator takes more from the driver in every few milliseconds."""
    kept = []
    for _ in DataLoader(range(600)):
        kept.append(torch.empty(20 * MIB, dtype=torch.uint8, device="cuda"))
        time.sleep(0.005)


def trainer():
    """No variable of the program's holds the optimizer."""
    import transformers

    sizes = {"hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 1, "num_attention_heads": 2}
    network = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=4000, **sizes))
    rows = [{"input_ids": ids, "labels": ids} for ids in torch.randint(4000, (96, 8))]
    settings = transformers.TrainingArguments("checkpoints", num_train_epochs=1, save_strategy="no", disable_tqdm=True)
    transformers.Trainer(network, settings, train_dataset=rows).train()


def containers():
    annotations, size = traced(lambda: [{"name": f"p{i}", "box": [i / 2, i / 3]} for i in range(200_000)])
    by_name, lookup_size = traced(lambda: {f"word{i}": i + 1000 for i in range(300_000)})
    pieces = [torch.ones(2048) for _ in range(4000)]
    held = Rows(annotations=annotations, by_name=by_name, pieces=pieces, blob=os.urandom(24 * MIB))
    train(held, {"annotations": size, "by_name": lookup_size, "pieces": 4000 * 8192, "blob": 24 * MIB})


def pictures():
    from PIL import Image

    train(Rows(pictures=[Image.new("RGB", (256, 256), 7) for _ in range(200)]), {"pictures": 200 * 256 * 256 * 4})


def mapped():
    with tempfile.NamedTemporaryFile() as file:
        np.ones(48 * MIB, np.uint8).tofile(file.name)
        table = np.memmap(file.name, np.uint8, "r")
        table.sum()
        train(Rows(table=table), {"table": 48 * MIB})


def arrow():
    import pyarrow as pa

    table = pa.table({"text": [f"{i:0200}" for i in range(300_000)], "score": [float(i) for i in range(300_000)]})
    train(Rows(table=table), {name: table[name].nbytes for name in table.column_names})


def frame():
    import pandas as pd

    rows = 400_000
    notes, size = traced(lambda: [f"{i:080}" for i in range(rows)])
    columns = {"price": np.ones(rows), "weight": np.ones(rows), "text": [f"{i:060}" for i in range(rows)]}
    table = pd.DataFrame(columns | {"notes": pd.Series(notes, dtype=object)})
    del notes, columns
    train(Rows(frame=table), {"price": 8 * rows, "notes": size, "text": int(table["text"].memory_usage(deep=True))})


class Read(Rows):
    def __getitem__(self, index):
        for entry in self.annotations[index * 300 : index * 300 + 300]:
            entry["box"][0] + len(entry["name"])
        return super().__getitem__(index)


def copied():
    annotations = [{"name": f"p{i}", "box": [i / 2, i / 3]} for i in range(600_000)]  # [annotations]
    train_set = Read(annotations=annotations)
    del annotations
    train(train_set, {}, batches=100, batch_size=16, num_workers=2)


class Caching(Rows):
    def __getitem__(self, index):
        self.cache[index] = np.ones(32 * 1024)
        return super().__getitem__(index)


def cached(start="fork"):
    train_set = Caching(cache={})
    train(train_set, {}, batches=100, batch_size=16, num_workers=2, multiprocessing_context=start)


def small_leak():
    log = []  # [log]
    train(Rows(), {}, batches=100, each_step=lambda _: log.extend(os.urandom(2000) for _ in range(2500)))


def leak():
    history = []  # [history]

    def keep(_):
        history.append(np.ones(MIB // 8))
        history.append(torch.ones(MIB // 4))

    train(Rows(), {}, batches=100, each_step=keep)


def too_wide():
    train(Rows(), {}, "cuda", 1024, batch_size=4096)


def untouched():
    """Prints which of its own methods were called, and whether its objects died when it let go of them."""
    calls = []

    class Watched(dict):
        def __getattribute__(self, name):
            calls.append(name)
            return super().__getattribute__(name)

    for name in ("__len__", "__iter__", "__sizeof__", "__repr__", "__hash__", "__eq__", "__bool__", "__getitem__"):
        setattr(Watched, name, lambda *_, name=name: calls.append(name))

    class Loud(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, arguments=(), options=None):
            calls.append(function.__name__)
            return super().__torch_function__(function, types, arguments, options)

    gc.disable()
    watched = Watched(values=np.ones(4 * MIB), tensor=torch.ones(MIB).as_subclass(Loud))
    alive = [weakref.ref(watched), *map(weakref.ref, dict.values(watched))]
    calls.clear()
    train(Rows(), {})
    del watched
    print(json.dumps({"calls": calls, "alive": [weak() is not None for weak in alive], "collects": gc.isenabled()}))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
