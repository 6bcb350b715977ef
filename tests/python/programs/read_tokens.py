"""Loads text that one of the libraries has encoded, and prints the second batch as that library decodes it."""

import json
import sys

import made_tokenizers
import torch
from made_tokenizers import sentence
from torch.utils.data import DataLoader

TEXTS = [sentence(number, 20, 20) + "\nIt's <done> \x1b[2J" for number in range(8)]


def blocks(tokenizer, encode, decode):
    """With no names, and each label the next token."""
    rows = [torch.tensor(encode(text)[:25]) for text in TEXTS]
    batches = list(DataLoader([(row[:-1], row[1:]) for row in rows], 4))
    return [{"text": decode(x.tolist()), "trained_text": decode(y.tolist())} for x, y in zip(*batches[1], strict=True)]


def answers(tokenizer):
    from transformers import DataCollatorForSeq2Seq

    encoded = [[*tokenizer.encode(text)[number:], tokenizer.eos_token_id] for number, text in enumerate(TEXTS)]
    rows = [{"input_ids": ids, "labels": [-100] * 9 + ids[9:]} for ids in encoded]
    batch = list(DataLoader(rows, 4, collate_fn=DataCollatorForSeq2Seq(tokenizer)))[1]
    return [
        {"text": tokenizer.decode(ids[mask == 1]), "trained_text": tokenizer.decode(ids[labels != -100])}
        for ids, mask, labels in zip(batch["input_ids"], batch["attention_mask"], batch["labels"], strict=True)
    ]


def pairs(tokenizer):
    def collate(texts):
        sides = {"chosen": texts, "rejected": [text[:20] for text in texts]}
        padded = {side: tokenizer(some, padding=True, return_tensors="pt") for side, some in sides.items()}
        return {f"{side}_{name}": values for side, fields in padded.items() for name, values in fields.items()}

    list(DataLoader(TEXTS, 4, collate_fn=collate))
    return [{"chosen": text, "rejected": text[:20]} for text in TEXTS[4:]]


def main(kind):
    if kind in ("tiktoken", "sentencepiece"):
        tokenizer = getattr(made_tokenizers, f"of_{kind}")()
        return blocks(tokenizer, tokenizer.encode, tokenizer.decode)
    if kind == "bare":
        tokenizer = globals()["TOKENIZER"] = made_tokenizers.trained("bytes")
        return blocks(tokenizer, lambda text: tokenizer.encode(text).ids, tokenizer.decode)
    return (
        pairs(made_tokenizers.of_transformers()) if kind == "pairs" else answers(made_tokenizers.of_transformers(kind))
    )


print(json.dumps(main(sys.argv[1])))
