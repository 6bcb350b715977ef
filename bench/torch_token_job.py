"""Time a loader that tokenizes text as it reads it. Once warm, it prints a line and waits for its input to end."""

import argparse
import json
import os
import random
import sys
from itertools import cycle, islice
from typing import Any

os.environ.update(HF_HUB_OFFLINE="1", TOKENIZERS_PARALLELISM="false")

import tokenizers
from torch.utils.data import DataLoader, Dataset
from torch_image_job import WARM_UP_BATCHES, cpu_seconds, keep_to_core, wait_for_rest
from transformers import DataCollatorForSeq2Seq, PreTrainedTokenizerFast


class Texts(Dataset):
    """Of about 500 tokens each."""

    def __init__(self) -> None:
        chance = random.Random(0)
        words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(4000)]
        self.texts = [" ".join(chance.choices(words, k=chance.randint(400, 600))) + "</s>" for _ in range(2000)]
        backend = tokenizers.Tokenizer(tokenizers.models.BPE())
        backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel()
        trainer = tokenizers.trainers.BpeTrainer(special_tokens=["</s>", "<pad>"], show_progress=False)
        backend.train_from_iterator(self.texts[:200], trainer)
        self.tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="</s>", pad_token="<pad>")

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: int) -> dict[str, Any]:
        ids = self.tokenizer.encode(self.texts[index])
        return {"input_ids": ids, "labels": ids}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-size", type=int, required=True)
    parser.add_argument("--batches", type=int, required=True, help="batches to time, after the warm-up")
    parser.add_argument("--with-parent", action="store_true", help="count the parent process, a recorder, too")
    args = parser.parse_args()
    texts = Texts()
    loader = DataLoader(
        texts,
        args.batch_size,
        sampler=cycle(range(len(texts))),
        num_workers=2,
        collate_fn=DataCollatorForSeq2Seq(texts.tokenizer),
        worker_init_fn=keep_to_core,
    )
    batches = iter(loader)
    for _ in range(WARM_UP_BATCHES):
        next(batches)
    wait_for_rest(args.with_parent)
    print(flush=True)
    sys.stdin.read()
    cpu = cpu_seconds(args.with_parent)
    samples = sum(len(batch["input_ids"]) for batch in islice(batches, args.batches))
    wait_for_rest(args.with_parent)
    print(json.dumps({"cpu_seconds_per_sample": (cpu_seconds(args.with_parent) - cpu) / samples}))


if __name__ == "__main__":
    main()
