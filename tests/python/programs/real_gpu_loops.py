"""Plain loops whose kernels must really run. The argument names the function to run, which prints JSON."""

import json
import os
import sys
import time

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # So that two runs give the same losses.

import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset, TensorDataset

STEPS, BATCH, WIDTH, CLASSES = 64, 16, 256, 10
ODD_SAMPLE = 325


class Rows(Dataset):
    def __init__(self, has_bad_label=False):
        self.values = torch.randn(STEPS * BATCH, WIDTH)
        self.labels = torch.randint(CLASSES, (STEPS * BATCH,))
        if has_bad_label:
            self.labels[ODD_SAMPLE] = CLASSES

    def __len__(self):
        return len(self.values)

    def __getitem__(self, index):
        return {"values": self.values[index], "label": self.labels[index]}


class Pictures(Dataset):
    def __init__(self, side=128):
        self.picture = torch.randn(3, side, side)

    def __len__(self):
        return STEPS * BATCH

    def __getitem__(self, index):
        return {"values": self.picture.roll(index), "label": index % CLASSES}


def network():
    return nn.Sequential(nn.Linear(WIDTH, 1024), nn.GELU(), nn.Linear(1024, CLASSES)).cuda()


def loader_of(dataset, **options):
    return DataLoader(dataset, BATCH, **{"num_workers": 2, "pin_memory": True} | options)


def on_gpu(batches):
    for batch in batches:
        yield batch["values"].cuda(non_blocking=True), batch["label"].cuda(non_blocking=True)


def train(model, batches, criterion=functional.cross_entropy, after=lambda loss: None):
    optimizer = torch.optim.AdamW(model.parameters())
    losses = []
    for values, labels in batches:
        optimizer.zero_grad()
        loss = criterion(model(values), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.detach().clone())
        after(loss)
    return losses


def plain():
    return train(network(), on_gpu(loader_of(Rows())))


def mixed_precision():
    """A ResNet with a gradient scaler, and an evaluation after each epoch."""
    from torchvision.models import resnet18

    torch.backends.cudnn.deterministic = True
    model = resnet18(num_classes=CLASSES).cuda().to(memory_format=torch.channels_last)
    optimizer, scaler = torch.optim.SGD(model.parameters(), 0.01, 0.9), torch.amp.GradScaler()
    training, validation = loader_of(Pictures(), shuffle=True, persistent_workers=True), loader_of(Pictures(96))
    losses = []
    for _ in range(2):
        model.train()
        for values, labels in on_gpu(training):
            optimizer.zero_grad()
            with torch.autocast("cuda"):
                loss = functional.cross_entropy(model(values), labels)
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            losses.append(loss.detach())
        model.eval()
        with torch.inference_mode():
            sum(model(values).argmax(1).eq(labels).sum() for values, labels in on_gpu(validation)).item()
    return losses


def runs_ahead():
    """A kernel of some seconds is queued early. If it has ended when the loop does, something has waited for it."""
    ended, step = torch.cuda.Event(), iter(range(STEPS))

    def queue_long_kernel(_):
        if next(step) == 3:
            torch.cuda.set_sync_debug_mode("error")
            torch.cuda._sleep(8_000_000_000)
            ended.record()

    batches = on_gpu(loader_of(torch.utils.data.Subset(Rows(), range(12 * BATCH))))
    losses = train(network(), batches, after=queue_long_kernel)
    facts["waited"] = ended.query()
    torch.cuda.set_sync_debug_mode("default")
    return losses


def side_stream():
    """The next batch is copied on a stream of its own while this one trains."""

    def prefetched(batches):
        stream, ready = torch.cuda.Stream(), None
        for batch in batches:
            with torch.cuda.stream(stream):
                following = [field.cuda(non_blocking=True) for field in batch.values()]
            if ready:
                yield ready
            torch.cuda.current_stream().wait_stream(stream)
            for field in following:
                field.record_stream(torch.cuda.current_stream())
            ready = following
        yield ready

    return train(network(), prefetched(loader_of(Rows())))


def resident():
    rows = Rows()
    return train(network(), DataLoader(TensorDataset(rows.values.cuda(), rows.labels.cuda()), BATCH, shuffle=True))


class RowsOnGpu(Rows):
    def __getitem__(self, index):
        return self.values[index].cuda(), self.labels[index].cuda()


def workers_on_gpu():
    loader = DataLoader(RowsOnGpu(), BATCH, num_workers=1, multiprocessing_context="spawn", persistent_workers=True)
    return train(network(), loader)


def whole_step_graph():
    """The capture begins while the loader's workers run, and in the mode in which any thread's call can spoil it."""
    model, graph, losses = network(), torch.cuda.CUDAGraph(), []
    optimizer = torch.optim.AdamW(model.parameters(), capturable=True)
    values, labels = torch.zeros(BATCH, WIDTH, device="cuda"), torch.zeros(BATCH, dtype=torch.long, device="cuda")

    def step():
        loss = functional.cross_entropy(model(values), labels)
        loss.backward()
        optimizer.step()
        return loss.detach()

    for number, batch in enumerate(loader_of(Rows(), pin_memory=False)):
        values.copy_(batch["values"])
        labels.copy_(batch["label"])
        if number < 3:
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                loss = step()
                optimizer.zero_grad()
            torch.cuda.synchronize()
        else:
            if number == 3:
                with torch.cuda.graph(graph):
                    loss = step()
            graph.replay()
        losses.append(loss.clone())
    return losses


def graphed_model():
    model = torch.cuda.make_graphed_callables(network(), (torch.randn(BATCH, WIDTH, device="cuda"),))
    return train(model, on_gpu(loader_of(Rows())))


def compiled(mode="default"):
    model = torch.compile(network(), mode=mode, fullgraph=True)
    losses = train(model, on_gpu(loader_of(Rows(), pin_memory=mode == "default")))
    counters = torch._dynamo.utils.counters
    facts.update(graphs=counters["stats"]["unique_graphs"], skips=counters["inductor"]["cudagraph_skips"])
    return losses


def profiled():
    with torch.profiler.profile(profile_memory=True, with_stack=True) as profile:
        losses = plain()
    facts["kernels"] = sum(
        "gelu" in event.name.lower() and event.device_type.name == "CUDA" for event in profile.events()
    )
    return losses


def over_nccl(kind):
    from torch.distributed import fsdp

    torch.distributed.init_process_group("nccl", device_id=torch.device("cuda", 0))
    model = {"ddp": nn.parallel.DistributedDataParallel, "fsdp": fsdp.fully_shard}[kind](network())
    rows = Rows()
    losses = train(model, on_gpu(loader_of(rows, sampler=torch.utils.data.DistributedSampler(rows))))
    torch.distributed.destroy_process_group()
    return losses


def bad_label(kind):
    criterion = nn.CrossEntropyLoss() if kind == "module" else functional.cross_entropy
    return train(network(), on_gpu(loader_of(Rows(has_bad_label=True))), criterion, after=lambda loss: loss.item())


def pageable():
    model = nn.Sequential(nn.Conv2d(3, CLASSES, 8, 8), nn.AdaptiveAvgPool2d(1), nn.Flatten()).cuda()
    return train(
        model, on_gpu(loader_of(Pictures(512), pin_memory=False, num_workers=8)), after=lambda loss: loss.item()
    )


def fills_the_gpu():
    outputs = []
    share = torch.cuda.mem_get_info()[0] // 40

    def keep(loss):
        outputs.append(loss.detach().expand(share // 4).contiguous())  # [fills]
        time.sleep(0.02)

    return train(network(), on_gpu(loader_of(Rows())), after=keep)


facts = {}
if __name__ == "__main__":
    torch.manual_seed(0)
    facts["losses"] = torch.stack(globals()[sys.argv[1]](*sys.argv[2:])).tolist()
    stats = torch.cuda.memory_stats()
    facts |= {"allocations": stats["allocation.all.allocated"], "peak_reserved": stats["reserved_bytes.all.peak"]}
    print(json.dumps(facts))
