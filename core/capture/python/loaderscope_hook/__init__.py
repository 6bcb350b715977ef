"""Records a program's data loaders from inside its Python. See docs/python-hook.md."""

import sys

from .imports import after_import

# Each library's module, and the module of ours whose patch() takes it.
PATCHES = {
    "torch.utils.data.dataloader": "pytorch",
    "torch._tensor": "gpu_copies",
    "torch.cuda": "gpu_history",
    "torch.optim.optimizer": "optimizers",
    "torch.distributed.algorithms.join": "ranks",
    "torchvision.transforms.transforms": "transforms",
    "torchvision.transforms.v2._container": "transforms",
}


def install() -> None:
    """Loads nothing more until the program imports one of the libraries."""
    if sys.version_info >= (3, 9):  # noqa: UP036
        for library, ours in PATCHES.items():
            after_import(library, f"{__name__}.{ours}")
