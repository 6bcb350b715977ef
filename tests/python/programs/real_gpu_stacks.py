"""Training libraries on a GPU whose kernels really run. The argument names the function to run, which prints JSON."""

import json
import sys

import torch
from made_tokenizers import of_transformers, sentence
from real_gpu_loops import BATCH, Rows, loader_of, network


def trainer(*chosen):
    import transformers

    transformers.set_seed(0)
    tokenizer = of_transformers()
    rows = []
    for number in range(1024):
        prompt = tokenizer.encode(f"<s>{sentence(number)}<turn>")
        answer = tokenizer.encode(sentence(2000 + number) + "</s>")
        rows.append({"input_ids": prompt + answer, "labels": [-100] * len(prompt) + answer})
    sizes = {"hidden_size": 512, "intermediate_size": 1024, "num_hidden_layers": 2, "num_attention_heads": 8}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes))
    losses = []

    class Noting(transformers.Trainer):
        def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
            loss, outputs = super().compute_loss(model, inputs, True, num_items_in_batch)
            if model.training:
                losses.append(loss.detach())
            return (loss, outputs) if return_outputs else loss

    settings = transformers.TrainingArguments(
        "checkpoints",
        per_device_train_batch_size=8,
        gradient_accumulation_steps=2,
        num_train_epochs=1,
        eval_strategy="steps",
        eval_steps=24,
        save_steps=48,
        bf16=True,
        dataloader_num_workers=2 * ("workers" in chosen),
        disable_tqdm=True,
    )
    Noting(model, settings, transformers.DataCollatorForSeq2Seq(tokenizer), rows[:960], rows[960:]).train()
    return torch.stack(losses).tolist()


def lightning():
    import lightning

    losses = []

    class Classifier(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layers = network()

        def training_step(self, batch):
            loss = torch.nn.functional.cross_entropy(self.layers(batch["values"]), batch["label"])
            losses.append(loss.detach())
            return loss

        def validation_step(self, batch):
            self.log(
                "right", self.layers(batch["values"]).argmax(1).eq(batch["label"]).float().mean(), batch_size=BATCH
            )

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())

    lightning.seed_everything(0)
    fitter = lightning.Trainer(max_epochs=2, precision="16-mixed", logger=False, enable_progress_bar=False)
    fitter.fit(Classifier(), loader_of(Rows(), shuffle=True), loader_of(Rows()))
    return torch.stack(losses).tolist()


if __name__ == "__main__":
    print(json.dumps({"losses": globals()[sys.argv[1]](*sys.argv[2:])}))
