"""Starts Loaderscope's hook in a recorded Python, then gives way to the sitecustomize that it hides."""

import importlib
import importlib.machinery
import os
import sys


def _start() -> None:
    folder = os.path.dirname(__file__)
    try:
        # From here on `import loaderscope` gives this package, whatever other copy the program has.
        if sys.version_info >= (3, 9):  # noqa: UP036
            importlib.import_module("loaderscope.hook").install()
    finally:
        sys.path[:] = [entry for entry in sys.path if entry != folder]
        if importlib.machinery.PathFinder.find_spec(__name__):
            del sys.modules[__name__]
            importlib.import_module(__name__)


_start()
