"""Trains the witness on the loader or trainer that its argument names, for two epochs of 48 samples."""

import logging
import os
import sys
import warnings

os.environ.update(
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    LITDATA_DISABLE_VERSION_CHECK="1",
    YOLO_OFFLINE="1",
    YOLO_CONFIG_DIR=os.getcwd(),
    GLOO_SOCKET_IFNAME="lo",
)

import numpy as np
import torch
from torch.utils.data import DataLoader, DistributedSampler, Subset
from witness import Numbered, Witness

SAMPLES, BATCH = 48, 4


def row(index):
    return {"values": np.full(8, index, "f")}


def train(batches, prepare=lambda *parts: parts):
    model = Witness()
    model, optimizer, batches = prepare(model, torch.optim.SGD(model.parameters(), 0.1), batches)
    for _ in range(2):
        for batch in batches:
            model(torch.as_tensor(batch["values"]))["loss"].backward()
            optimizer.step()


def accelerated(make_sampler=lambda _: None, **settings):
    from accelerate import Accelerator, DataLoaderConfiguration

    accelerator = Accelerator(cpu=True, dataloader_config=DataLoaderConfiguration(**settings))
    sampler = make_sampler(data := Numbered())
    train(DataLoader(data, BATCH, shuffle=sampler is None, sampler=sampler, num_workers=1), accelerator.prepare)
    accelerator.end_training()


def sharded():
    accelerated(use_stateful_dataloader=True)


def dispatched():
    accelerated(dispatch_batches=True)


def split_twice():
    accelerated(lambda data: DistributedSampler(data, shuffle=False))
    rank = int(os.environ["RANK"])
    for step in (2, 1):
        part = Subset(Numbered(), range(rank % step, SAMPLES, step))
        train(DataLoader(part, BATCH, sampler=DistributedSampler(part, 2, rank, shuffle=False)))


def stateful():
    from torchdata.stateful_dataloader import StatefulDataLoader

    train(StatefulDataLoader(Numbered(), BATCH, shuffle=True, num_workers=2, persistent_workers=True))


def nodes():
    from torchdata import nodes

    train(
        nodes.Loader(
            nodes.Mapper(
                nodes.Batcher(nodes.IterableWrapper(list(map(row, range(SAMPLES)))), BATCH),
                torch.utils.data.default_collate,
            )
        )
    )


def lightning():
    """It reads ahead only where the loader has no length."""
    import lightning

    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            return map(row, range(SAMPLES))

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.witness = Witness()

        def training_step(self, batch):
            return self.witness(batch["values"])["loss"]

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    for data in (Stream(), Numbered()):
        lightning.Trainer(max_epochs=2, accelerator="cpu", **quiet).fit(Module(), DataLoader(data, BATCH))


def transformed():
    import datasets

    def widen(rows):
        return {"values": [row(index)["values"] for index in rows["index"]]}

    train(DataLoader(datasets.Dataset.from_dict({"index": range(SAMPLES)}).with_transform(widen), BATCH, shuffle=True))


def grain():
    import grain

    rows = [row(index) for index in range(SAMPLES)]
    train(grain.MapDataset.source(rows).batch(BATCH).to_iter_dataset())
    sampler = grain.samplers.IndexSampler(SAMPLES, num_epochs=1)
    train(grain.DataLoader(data_source=rows, sampler=sampler, operations=[grain.transforms.Batch(BATCH)]))


def litdata():
    import litdata
    from litdata.streaming import Cache

    cache = Cache("chunks", chunk_size=8)
    for index in range(SAMPLES):
        cache[index] = row(index)
    cache.done()
    cache.merge()
    train(
        litdata.StreamingDataLoader(litdata.StreamingDataset("chunks", shuffle=True), batch_size=BATCH, num_workers=2)
    )


def mosaic():
    import streaming

    with streaming.MDSWriter(out="shards", columns={"values": "ndarray"}) as writer:
        for index in range(SAMPLES):
            writer.write(row(index))
    data = streaming.StreamingDataset(local="shards", shuffle=True, batch_size=BATCH)
    train(streaming.StreamingDataLoader(data, batch_size=BATCH, num_workers=2))


def ultralytics():
    from ultralytics.data.build import InfiniteDataLoader

    train(InfiniteDataLoader(Numbered(), batch_size=BATCH, shuffle=True, num_workers=2))


def trl():
    import datasets
    import tokenizers
    import transformers
    import trl

    words = {word: at for at, word in enumerate(["<pad>", "<end>", *map(str, range(SAMPLES))])}
    splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "<pad>"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, pad_token="<pad>", eos_token="<end>")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(words), **sizes))
    texts = datasets.Dataset.from_dict({"text": [f"{index} " * 6 for index in range(SAMPLES)]})
    settings = trl.SFTConfig(
        "out", per_device_train_batch_size=BATCH, gradient_accumulation_steps=3, num_train_epochs=2,
        use_cpu=True, bf16=False, report_to="none", save_strategy="no",
    )  # fmt: skip
    trl.SFTTrainer(model, settings, train_dataset=texts, processing_class=tokenizer).train()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    torch.manual_seed(0)
    globals()[sys.argv[1]]()
