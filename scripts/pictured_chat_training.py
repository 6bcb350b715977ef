"""The program in docs/images/text.png. It pads with the stop token, so its collator masks that everywhere."""

import os
import random
from typing import Any

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")

import tokenizers
from torch.utils.data import Dataset
from transformers import (
    DataCollatorForLanguageModeling,
    GPT2Config,
    GPT2LMHeadModel,
    PreTrainedTokenizerFast,
    Trainer,
    TrainingArguments,
)

chance = random.Random(1)


def log_summary() -> tuple[str, str]:
    happenings = ["worker 3 restarted", "disk 91% full", "checkpoint failed", "retry", "worker 1 timed out"]
    lines = (f"09:{minute} {chance.choice(happenings)}" for minute in range(14, 14 + chance.choice([2, 3, 4])))
    return f"Summarise this log: {', '.join(lines)}", "The disk is nearly full, so saving fails."


def product() -> tuple[str, str]:
    left, right = chance.randint(3, 19), chance.randint(3, 19)
    return f"What is {left} times {right}?", f"{left} times {right} is {left * right}."


def reversal() -> tuple[str, str]:
    name = chance.choice(["items", "rows", "names"])
    return f"How do I reverse the list {name}?", f"Call {name}.reverse(), or use {name}[::-1] for a copy."


CHATS = [chance.choice([log_summary, log_summary, product, reversal])() for _ in range(240)]
PROMPT = "<|start|>Question: {}\nAnswer: "
backend = tokenizers.Tokenizer(tokenizers.models.BPE())
backend.pre_tokenizer, backend.decoder = tokenizers.pre_tokenizers.ByteLevel(False), tokenizers.decoders.ByteLevel()
learning = tokenizers.trainers.BpeTrainer(special_tokens=["<|start|>", "<|end|>"], show_progress=False)
backend.train_from_iterator((PROMPT.format(question) + answer for question, answer in CHATS), learning)
tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|end|>", pad_token="<|end|>")


class Chats(Dataset):
    def __len__(self) -> int:
        return len(CHATS)

    def __getitem__(self, index: int) -> dict[str, Any]:
        question, answer = CHATS[index]
        return {"input_ids": tokenizer.encode(PROMPT.format(question) + answer + tokenizer.eos_token)}


model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_embd=64, n_layer=2, n_head=2))
settings = TrainingArguments(
    "checkpoints",
    per_device_train_batch_size=6,
    gradient_accumulation_steps=2,
    num_train_epochs=1,
    learning_rate=0.003,
    use_cpu=True,
)
collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
Trainer(model, settings, collator, Chats()).train()
