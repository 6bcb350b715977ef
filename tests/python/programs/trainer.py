"""Hugging Face's Trainer with accumulation. It appends each batch that the model gets to the file `given`."""

import os
import sys
import time

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")

import torch
from transformers import Trainer, TrainingArguments
from witness import Numbered, Witness

chosen = set(sys.argv[1:])


class Slow(Numbered):
    def __getitem__(self, index):  # [slow-getitem]
        time.sleep(0.01)
        return super().__getitem__(index)


class Logging(Witness):
    calls = 0

    def forward(self, values):
        with open("given", "ab") as given:
            given.write(values.numpy().tobytes())
        time.sleep(0.01)
        self.calls += 1
        if "fails" in chosen and self.calls == 14:
            raise ValueError("a value is out of range")
        return super().forward(values)


def collate(samples):  # [collate]
    return torch.utils.data.default_collate(samples)


settings = TrainingArguments(
    "checkpoints",
    per_device_train_batch_size=4,
    gradient_accumulation_steps=4,
    num_train_epochs=1,
    max_steps=6 if "stops" in chosen else -1,
    save_steps=6,
    ignore_data_skip="starts-over" in chosen,
    report_to="none",
    use_cpu=True,
    disable_tqdm=True,
)
trainer = Trainer(Logging(), settings, collate, (Slow if "slow" in chosen else Numbered)(192))
trainer.train("checkpoints/checkpoint-6" if "resumes" in chosen else None)
