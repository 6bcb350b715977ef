"""Cuts its own batches from one long array, and scales its loss as mixed precision does."""

import torch
from witness import Witness

data = torch.arange(1000.0)
model = Witness()
optimizer = torch.optim.SGD(model.parameters(), 0.1)
scaler = torch.amp.GradScaler("cpu")
for step in range(6):
    for part in range(2):
        start = 100 * step + 10 * part
        scaler.scale(model(data[start : start + 32].view(4, 8))["loss"]).backward()
    optimizer.step()
    with torch.no_grad():
        model(data[-32:].view(4, 8))
