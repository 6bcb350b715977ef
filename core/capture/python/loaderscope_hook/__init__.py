"""Records a program's data loaders from inside its Python. See docs/python-hook.md."""

import sys

from .imports import after_import, is_recording

# Each library's module, and the module of ours whose patch() takes it.
PATCHES = {
    "torch.utils.data.dataloader": "pytorch",
    "torch.utils.data.sampler": "lengths",
    "torch.utils.data.distributed": "lengths",
    "torch.optim.optimizer": "optimizers",
    "torch.distributed.algorithms.join": "ranks",
    "torchvision.transforms.transforms": "transforms",
    "torchvision.transforms.v2._container": "transforms",
    "nvidia.dali.pipeline": "dali",
    "nvidia.dali.plugin.pytorch": "dali",
    "tensorflow.python.data.ops.dataset_ops": "tf_data",
    "tensorflow.python.data.ops.iterator_ops": "tf_data",
}


def install() -> None:
    """Loads nothing more until the program imports one of the libraries."""
    if sys.version_info >= (3, 9):  # noqa: UP036
        for library, ours in PATCHES.items():
            after_import(library, f"{__name__}.{ours}")


def stand_in_for(iterable: object, name: object) -> object:
    """What loaderscope.watch() calls. Programs keep their own copies of that, so this signature stays as it is."""
    if sys.version_info < (3, 9) or not is_recording():  # noqa: UP036
        return iterable
    from . import compiler, duties, watching

    duties.PATCHES.run(0, compiler.hide_hook)
    stand_in = watching.stand_in_for(iterable, name)
    return iterable if stand_in is None else stand_in
