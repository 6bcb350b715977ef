"""The program in docs/images/gpu.png. It trains a ResNet, and keeps each step's features by mistake."""

import time
from pathlib import Path

import torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset
from torchvision.models import resnet18

photos = TensorDataset(torch.rand(2048, 3, 64, 64), torch.randint(10, (2048,)))
loader = DataLoader(photos, 32, shuffle=True, num_workers=1, pin_memory=True)
model = resnet18(num_classes=10).cuda()
optimizer = torch.optim.AdamW(model.parameters())
features = []
model.conv1.register_forward_hook(lambda _layer, _inputs, output: features.append(output.detach()))
Path("started").touch()
for images, labels in loader:
    images, labels = images.cuda(non_blocking=True), labels.cuda(non_blocking=True)
    loss = cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    time.sleep(0.03)
