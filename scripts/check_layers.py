"""Refuses an include against the order of the layers, and code of core outside its layer's namespace."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The window gives commands to the workbench, and draws the views' results.
OPEN_TO_THE_WINDOW = ["base", "views", "workbench"]


def layers_in_order(root: Path) -> list[str]:
    names: str = re.findall(r"foreach\(layer (.+)\)", (root / "core/CMakeLists.txt").read_text())[0]
    return names.split()


def faults_in(path: Path, allowed: list[str], namespace: str | None) -> Iterator[str]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        included = re.match(r'#include "(?:core/(\w+)|(ui|app))/', line)
        if included and (name := included[1] or included[2]) not in allowed:
            yield f"{path}:{number}: this layer may not include {name}, only {', '.join(allowed)}"
        if namespace and re.match(rf"namespace loaderscope\b(?!::inline {namespace}\b)", line):
            yield f"{path}:{number}: this layer's namespace is loaderscope::inline {namespace}"


def faults(root: Path) -> Iterator[str]:
    layers = layers_in_order(root)
    for path in sorted([*root.glob("core/**/*"), *root.glob("ui/**/*")]):
        if path.suffix not in (".h", ".c", ".cpp", ".cu"):
            continue
        top, layer, *_ = path.relative_to(root).parts
        if top == "ui":
            yield from faults_in(path, [*OPEN_TO_THE_WINDOW, "ui"], None)
        else:
            yield from faults_in(path, layers[: layers.index(layer) + 1], layer)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else ROOT)) or None)
