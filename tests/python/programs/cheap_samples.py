"""Takes batches of samples that cost next to nothing, as many as each line of its input asks for."""

import sys

from torch.utils.data import DataLoader

batches = iter(DataLoader(range(int(sys.argv[1])), 1000, shuffle=True))
print("ready", flush=True)
for line in sys.stdin:
    for _ in range(int(line)):
        next(batches, None)
    print("taken", flush=True)
