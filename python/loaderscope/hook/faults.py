"""Keeps a fault of the hook from the program, and from the hook's other work."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import log
from .events import Evidence
from .inspection.objects import type_name
from .patching import HOOK_FOLDER
from .signal_handlers import raise_if_from_handler

Function = TypeVar("Function", bound=Callable[..., Any])


class FaultBoundary:
    """A part of the hook's work. After a fault it stops for the loader concerned, in this process, and says so."""

    def __init__(self, name: str, evidence: int = 0) -> None:
        """`evidence` is what rests on it."""
        self._name = name
        self._evidence = evidence
        self._stopped: set[int] = set()

    def run(self, loader: int, function: Callable[..., Any], *arguments: Any) -> Any:
        """Gives None once it has stopped. `loader` is 0 for work that comes before any is known."""
        if loader not in self._stopped:
            try:
                return function(*arguments)
            except Exception as error:
                self._stop(loader, error)
        return None

    def guarded(self, function: Function) -> Function:
        """For work on no loader in particular."""
        return cast(Function, functools.partial(self.run, 0, function))

    def guarded_method(self, method: Function) -> Function:
        """For that of an object with a `loader_id`."""

        def call(owner: Any, *arguments: Any) -> Any:
            return self.run(owner.loader_id, method, owner, *arguments)

        return cast(Function, call)

    def leave_out(self) -> None:
        """Of work on no loader in particular."""
        self._stopped.add(0)

    def _stop(self, loader: int, error: Exception) -> None:
        raise_if_from_handler(error)
        self._stopped.add(loader)
        place = ""
        entry = error.__traceback__
        while entry:
            code = entry.tb_frame.f_code
            if code.co_filename.startswith(HOOK_FOLDER):
                place = f"{os.path.basename(code.co_filename)}:{entry.tb_lineno}"
            entry = entry.tb_next
        # The error's own text may quote the program's data.
        why = f"{self._name} stopped at a fault in Loaderscope ({type_name(error)} at {place}); please report that"
        log.miss(why, self._evidence, loader)


BATCHES = FaultBoundary("the recording of batches", log.LOADER_EVIDENCE)
SAMPLES = FaultBoundary("the recording of samples", Evidence.SAMPLES)
FIELDS = FaultBoundary("the search for a batch's tensors", Evidence.LAYOUTS | Evidence.VALUES)
LAYOUTS = FaultBoundary("the describing of tensors", Evidence.LAYOUTS)
VALUES = FaultBoundary("the search for NaN and infinity", Evidence.VALUES)
CONTENTS = FaultBoundary("the hashing of samples", Evidence.CONTENTS)
GENERATORS = FaultBoundary("the watching of random generators", Evidence.GENERATORS)
EXCEPTIONS = FaultBoundary("the search for the batch of a failed step", Evidence.EXCEPTIONS)
MODEL = FaultBoundary("the following of the model's calls", Evidence.MODEL)
CHECKPOINTS = FaultBoundary("the following of checkpoints", Evidence.MODEL)
CLASSES = FaultBoundary("the counting of classes", Evidence.MODEL)
DATASETS = FaultBoundary("the watching of the dataset's state", Evidence.DATASET_STATE)
PICTURES = FaultBoundary("the following of images through transforms", Evidence.INPUTS)
SOUND = FaultBoundary("the following of clips of sound", Evidence.INPUTS)
TOKENS = FaultBoundary("the counting of tokens", Evidence.INPUTS)
INDICES = FaultBoundary("the checking of ids and classes", Evidence.INPUTS)

# These only add detail to what is found without them.
COMPILER = FaultBoundary("the hiding of the hook from torch.compile")
STAGES = FaultBoundary("the search for each stage's code")
RETENTION = FaultBoundary("the search for the variables that keep memory")
CENSUS = FaultBoundary("the counting of memory's owners")
PREVIEWS = FaultBoundary("the copying of a batch's values")
