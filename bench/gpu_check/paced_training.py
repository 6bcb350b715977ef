"""Train a real model on a GPU, and print the elapsed seconds and this process's CPU seconds for a steady step."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader, RandomSampler

WARM_UP_STEPS = 24


class StepClock:
    """Waits for the GPU only at the two ends of the timed steps."""

    def __init__(self, steps: int) -> None:
        self._steps = steps
        self._taken = 0
        self._readings: list[tuple[float, float]] = []

    def tick(self) -> None:
        self._taken += 1
        if self._taken in (WARM_UP_STEPS, self._steps):
            torch.cuda.synchronize()
            self._readings.append((time.perf_counter(), time.process_time()))

    def figures(self) -> dict[str, float]:
        elapsed, cpu = ((last - first) / (self._steps - WARM_UP_STEPS) for first, last in zip(*self._readings))  # noqa: B905
        return {"seconds": elapsed, "cpu_seconds": cpu}


def train_resnet(args: argparse.Namespace, clock: StepClock) -> None:
    """ResNet-50 on batches of 64 JPEGs, with the usual augmentation."""
    from torchvision import datasets, models, transforms

    augment = [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
    pictures = datasets.ImageFolder(args.pictures, transforms.Compose([*augment, transforms.Normalize(0.45, 0.23)]))
    sampler = RandomSampler(pictures, replacement=True, num_samples=64 * args.steps)
    model = models.resnet50(num_classes=10).cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, 0.9)
    for images, labels in DataLoader(pictures, 64, sampler=sampler, num_workers=args.workers, pin_memory=True):
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(images.cuda(non_blocking=True))
            loss = torch.nn.functional.cross_entropy(scores, labels.cuda(non_blocking=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        clock.tick()


def train_llama(args: argparse.Namespace, clock: StepClock) -> None:
    """A Llama of 160 million parameters under Transformers' Trainer, on batches of 16 rows of 1,024 tokens."""
    import transformers

    class Ticking(transformers.TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            clock.tick()

    rows = [{"input_ids": ids, "labels": ids} for ids in torch.randint(32000, (16 * args.steps, 1024))]
    sizes = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12, "num_attention_heads": 12}
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes))
    with tempfile.TemporaryDirectory() as folder:
        settings = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=16,
            max_steps=args.steps,
            bf16=True,
            dataloader_num_workers=args.workers,
            save_strategy="no",
            disable_tqdm=True,
        )
        transformers.Trainer(model, settings, train_dataset=rows, callbacks=[Ticking()]).train()


def main() -> None:
    jobs = {"resnet": train_resnet, "llama": train_llama}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--pictures", type=Path, help="an image folder, for resnet")
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--steps", type=int, default=120)
    args = parser.parse_args()
    clock = StepClock(args.steps)
    jobs[args.job](args, clock)
    print(json.dumps(clock.figures()))


if __name__ == "__main__":
    main()
