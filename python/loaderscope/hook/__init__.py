"""Records a program's data loaders from inside its Python. See docs/reference/python-hook.md."""

from .imports import after_import, is_recording

# Each library's module, and the module of ours whose patch() takes it.
ADAPTERS = {
    "torch.utils.data.dataloader": "adapters.pytorch.dataloader",
    "torch.utils.data.sampler": "inspection.lengths",
    "torch.utils.data.distributed": "inspection.lengths",
    "torch.nn.modules.module": "adapters.pytorch.modules",
    "torch.serialization": "adapters.pytorch.serialization",
    "torch.multiprocessing.spawn": "adapters.pytorch.spawning",
    "torch": "adapters.pytorch.optimizers",
    "torchdata.stateful_dataloader.stateful_dataloader": "adapters.torchdata",
    "torchdata.nodes.loader": "adapters.unfollowed",
    "torchdata.dataloader2.dataloader2": "adapters.unfollowed",
    "ffcv.loader.loader": "adapters.unfollowed",
    "accelerate.data_loader": "adapters.accelerate",
    "grain._src.python.dataset.dataset": "adapters.grain",
    "grain._src.python.data_loader": "adapters.grain",
    "torch.distributed.algorithms.join": "loaders.ranks",
    "torchvision.transforms.transforms": "adapters.torchvision",
    "torchvision.transforms.v2._container": "adapters.torchvision",
    "albumentations.core.transforms_interface": "adapters.albumentations",
    "albumentations.core.composition": "adapters.albumentations",
    "transformers.tokenization_utils_base": "adapters.tokenizers",
    "tiktoken.core": "adapters.tokenizers",
    "sentencepiece": "adapters.tokenizers",
    "soundfile": "adapters.sound_files",
    "torchaudio": "adapters.sound_files",
    "librosa.core.audio": "adapters.sound_files",
    "scipy.io.wavfile": "adapters.sound_files",
    "wave": "adapters.sound_files",
    "nvidia.dali.pipeline": "adapters.dali",
    "nvidia.dali.plugin.base_iterator": "adapters.dali",
    "nvidia.dali.plugin.pytorch": "adapters.dali",
    "tensorflow.python.data.ops.dataset_ops": "adapters.tf_data",
    "tensorflow.python.data.ops.iterator_ops": "adapters.tf_data",
}


def install() -> None:
    """Loads nothing more until the program imports one of the libraries."""
    for library, ours in ADAPTERS.items():
        after_import(library, f"{__name__}.{ours}")


def watch(iterable: object, name: object) -> object:
    """What loaderscope.watch() calls. Programs may keep their own copies of that, so this signature stays as it is."""
    if not is_recording():
        return iterable
    from . import faults, torch_compile
    from .adapters.watch import stand_in_for

    faults.COMPILER.run(0, torch_compile.hide_hook)
    stand_in = stand_in_for(iterable, name)
    return iterable if stand_in is None else stand_in
