"""Makes the dataset, describes it, and answers each index that core/datasets/formats/python sends with a sample."""

from __future__ import annotations

import faulthandler
import importlib
import os
import random
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from . import packing

SOCKET, STACK_FILE = 3, 4
ERROR_MARK = 1 << 63
# Of ErrorKind.
INVALID, DAMAGED, UNSUPPORTED = 0, 2, 3


class Refusal(Exception):
    """Its arguments are a cause and a fix."""


def _error(cause: str, fix: str, kind: int) -> bytes:
    return packing.text(cause) + packing.text(fix) + packing.number(kind)


def _raised(error: BaseException) -> str:
    """Names the innermost line of the user's own, or else of a library."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    frames = [frame for frame in frames if os.path.dirname(frame.filename) != os.path.dirname(__file__)]
    own = [frame for frame in frames if "/lib/python" not in frame.filename] or frames
    place = f", at {own[-1].filename}:{own[-1].lineno} in {own[-1].name}" if own else ""
    return " ".join(traceback.format_exception_only(type(error), error)[-1].split())[:1000] + place


def _seed(seed: int) -> None:
    """A sample is read again for each view of it, and random transforms must give the same each time."""
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


def _make(target: str) -> Any:
    module, _, name = target.rpartition(":")
    if not module or not name:
        raise Refusal("it does not name a module and something in it", "write it as my_module:make_dataset")
    if module.endswith(".py"):
        sys.path.insert(0, os.path.dirname(os.path.abspath(module)))
        module = os.path.basename(module)[: -len(".py")]
    found: Any = importlib.import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    _seed(0)
    is_dataset = not isinstance(found, type) and (hasattr(found, "__getitem__") or hasattr(found, "__iter__"))
    return found() if callable(found) and not is_dataset else found


def _choose_split(splits: list[str], wanted: str) -> str:
    if not splits:
        raise Refusal("it is an empty dictionary", "return a dataset, or a dictionary of them by split")
    if wanted and wanted not in splits:
        raise Refusal(f'it has no split named "{wanted}"', f"choose one of {', '.join(splits)}")
    return wanted or ("train" if "train" in splits else splits[0])


def _length(dataset: Any) -> int | None:
    """None unless samples are got by index. The IterableDataset of PyTorch and of Hugging Face have __getitem__ too."""
    if any(base.__name__ == "IterableDataset" for base in type(dataset).__mro__) or not hasattr(dataset, "__getitem__"):
        return None
    if hasattr(dataset, "__len__"):
        return len(dataset)
    return int(dataset.shape[0]) if getattr(dataset, "shape", None) else None


def _classes(dataset: Any) -> list[str]:
    """As torchvision's datasets have them, or Hugging Face's."""
    features = getattr(dataset, "features", None)
    label = features.get("label") if isinstance(features, Mapping) else None
    names = getattr(label, "names", None) or getattr(dataset, "classes", None)
    return [str(name) for name in names] if isinstance(names, (list, tuple)) else []


def _open(target: str, wanted: str) -> tuple[bytes, Callable[[int], bytes]]:
    """The description, and what gives each packed sample: nothing after an iterable's last."""
    dataset = _make(target)
    splits: list[str] = []
    split = ""
    if isinstance(dataset, Mapping):
        splits = [str(key) for key in dataset]
        split = _choose_split(splits, wanted)
        dataset = dataset[list(dataset)[splits.index(split)]]
    length = _length(dataset)
    if isinstance(dataset, (str, bytes)) or (length is None and not hasattr(dataset, "__iter__")):
        raise Refusal(
            f"it gives {'None' if dataset is None else 'an object of type ' + type(dataset).__name__}, not a dataset",
            "return something with __len__ and __getitem__, or with __iter__",
        )
    description = packing.number(length is not None) + packing.number(length or 0)
    description += packing.texts(_classes(dataset)) + packing.texts(splits) + packing.text(split)
    if length is None:
        samples = iter(dataset)
        end = object()
        return description, lambda _: b"" if (sample := next(samples, end)) is end else packing.row(sample)

    # Indexing a DataFrame itself gives columns.
    rows = dataset.iloc if type(dataset).__name__ == "DataFrame" and hasattr(dataset, "iloc") else dataset

    def load(index: int) -> bytes:
        _seed(index)
        return packing.row(rows[index])

    return description, load


def serve(target: str, split: str) -> None:
    faulthandler.enable(STACK_FILE, all_threads=False)
    faulthandler.register(signal.SIGUSR2, STACK_FILE, all_threads=False, chain=True)
    connection = socket.socket(fileno=SOCKET)
    connection.set_inheritable(False)

    def send(content: bytes, mark: int = 0) -> None:
        sys.stdout.flush()
        connection.sendall((len(content) | mark).to_bytes(8, "little"))
        connection.sendall(content)

    try:
        description, load = _open(target, split)
    except Refusal as refusal:
        return send(_error(refusal.args[0], refusal.args[1], INVALID), ERROR_MARK)
    except (Exception, SystemExit) as error:
        fix = "fix that, and try again"
        if isinstance(error, ImportError):
            fix = (
                f"run this in the module's folder, and if {sys.executable} lacks a package, name another with --python"
            )
        return send(_error(f"making the dataset raises {_raised(error)}", fix, INVALID), ERROR_MARK)
    send(description)
    while len(request := connection.recv(16, socket.MSG_WAITALL)) == 16:
        try:
            content, mark = load(int.from_bytes(request[8:], "little")), 0
        except packing.Unfit as unfit:
            content = _error(f"the sample is over the limit: {unfit}", "give smaller samples", UNSUPPORTED)
            mark = ERROR_MARK
        except (Exception, SystemExit) as error:
            content = _error(f"the dataset raises {_raised(error)}", "fix the sample or that code", DAMAGED)
            mark = ERROR_MARK
        send(content, mark)
