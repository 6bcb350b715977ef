"""Healthy training with the libraries that people put around a DataLoader. It prints the weights of each."""

import io
import logging
import pathlib
import time
import warnings

import datasets
import lightning
import numpy as np
import torch
import webdataset
from PIL import Image
from torch.utils.data import DataLoader, Subset
from torchvision import transforms
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

SAMPLES = 120
WORKERS = {"num_workers": 2, "persistent_workers": True}


def picture(index):
    encoded = io.BytesIO()
    Image.fromarray(np.random.default_rng(index).integers(0, 256, (24, 24, 3), np.uint8)).save(encoded, "png")
    return encoded.getvalue()


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.LazyLinear(3)

    def training_step(self, batch):
        inputs, labels = batch.values() if isinstance(batch, dict) else batch
        time.sleep(0.08)  # The accelerator's step.
        return torch.nn.functional.cross_entropy(self.linear(inputs.flatten(1)), labels)

    def validation_step(self, batch):
        self.training_step(batch)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)


def train(loader):
    model = Model()
    optimizer = model.configure_optimizers()
    for epoch in range(2):
        if hasattr(loader, "dataset") and hasattr(loader.dataset, "set_epoch"):
            loader.dataset.set_epoch(epoch)
        for batch in loader:
            optimizer.zero_grad()
            model.training_step(batch).backward()
            optimizer.step()
    return model


def folder(transform):
    for index in range(SAMPLES):
        path = pathlib.Path(f"pictures/{index % 3}/{index}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture(index))
    return ImageFolder("pictures", transform)


def with_torchvision():
    steps = [v2.ToImage(), v2.RandomResizedCrop(16), v2.RandomHorizontalFlip(), v2.ToDtype(torch.float32, scale=True)]
    return train(DataLoader(folder(v2.Compose(steps)), 8, shuffle=True, **WORKERS))


def with_webdataset():
    with webdataset.ShardWriter("shard-%d.tar", maxcount=30, verbose=0) as shards:
        for index in range(SAMPLES):
            shards.write({"__key__": f"{index}", "png": picture(index), "cls": index % 3})
    stream = webdataset.WebDataset("shard-{0..3}.tar", shardshuffle=False).compose(webdataset.detshuffle(20))
    return train(webdataset.WebLoader(stream.decode("torchrgb").to_tuple("png", "cls").batched(8), None, **WORKERS))


def table():
    rows = np.random.default_rng(0).random((SAMPLES, 6), np.float32)
    return datasets.Dataset.from_dict({"x": rows, "y": np.arange(SAMPLES) % 3})


def with_a_hugging_face_table():
    return train(DataLoader(table().with_format("torch"), 8, shuffle=True, **WORKERS))


def with_a_hugging_face_stream():
    stream = table().to_iterable_dataset(num_shards=4).shuffle(seed=1, buffer_size=20).with_format("torch")
    return train(DataLoader(stream, 8, **WORKERS))


def with_lightning():
    crops = transforms.RandomCrop(16), transforms.CenterCrop(16)
    augmented, plain = (folder(transforms.Compose([crop, transforms.ToTensor()])) for crop in crops)
    order = torch.randperm(SAMPLES).tolist()
    training, validation = Subset(augmented, order[:96]), Subset(plain, order[96:])
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    model = Model()
    lightning.Trainer(max_epochs=2, accelerator="cpu", **quiet).fit(
        model, DataLoader(training, 8, shuffle=True, **WORKERS), DataLoader(validation, 8, **WORKERS)
    )
    return model


warnings.simplefilter("ignore")
logging.disable()
torch.set_num_threads(1)
for run in (with_torchvision, with_webdataset, with_a_hugging_face_table, with_a_hugging_face_stream, with_lightning):
    torch.manual_seed(0)
    print(run.__name__, run().linear.bias.tolist(), flush=True)
