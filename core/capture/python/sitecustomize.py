"""Starts Loaderscope's hook in a recorded Python, then gives way to the sitecustomize that it hides."""

import importlib
import importlib.machinery
import os
import sys


def _start() -> None:
    folder = os.path.dirname(__file__)
    try:
        importlib.import_module("loaderscope_hook").install()
    finally:
        sys.path[:] = [entry for entry in sys.path if entry != folder]
        if importlib.machinery.PathFinder.find_spec(__name__):
            del sys.modules[__name__]
            importlib.import_module(__name__)


_start()
