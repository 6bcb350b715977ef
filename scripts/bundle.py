"""Makes a staged installation self-contained, and packs it as a tarball and as a wheel. For scripts/package."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

from elftools.elf.elffile import ELFFile

ROOT = Path(__file__).resolve().parent.parent
NEWEST_GLIBC = (2, 28)
PLATFORM = "manylinux_2_28_x86_64"
FONTS = (
    "opentype/inter/Inter-Regular.otf",
    "opentype/inter/Inter-SemiBold.otf",
    "opentype/inter/Inter-Bold.otf",
    "truetype/jetbrains-mono/JetBrainsMono-Regular.ttf",
    "truetype/jetbrains-mono/JetBrainsMono-SemiBold.ttf",
)
OF_GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util)\.so.*)")


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def needs_of(path: Path) -> list[str]:
    """The libraries that it names, other than glibc's. Stops if it needs too new a glibc."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        versions = elf.get_section_by_name(".gnu.version_r")
        for name in (entry.name for _, entries in (versions.iter_versions() if versions else ()) for entry in entries):
            numbers = tuple(map(int, re.findall(r"\d+", name)))
            if name.startswith("GLIBC_") and (not numbers or numbers[:2] > NEWEST_GLIBC):
                sys.exit(f"{path} needs {name}")
        tags = elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")
        return [tag.needed for tag in tags if not OF_GLIBC.fullmatch(tag.needed)]


def add_window_parts(tree: Path, forge: Path) -> None:
    """What Qt opens by name as it runs. Of its platforms only X11's is taken: VNC's would listen with no password."""
    platforms = tree / "lib/loaderscope/qt/platforms"
    platforms.mkdir(parents=True)
    shutil.copy(forge / "lib/qt6/plugins/platforms/libqxcb.so", platforms)
    (tree / "bin/qt.conf").write_text("[Paths]\nPrefix=..\nPlugins=lib/loaderscope/qt\n")
    fonts = tree / "share/loaderscope/fonts"
    fonts.mkdir(parents=True)
    for file in (ROOT / "resources/fonts.conf", *(Path("/usr/share/fonts") / name for name in FONTS)):
        shutil.copy(file, fonts)


def bundle_libraries(tree: Path, forge: Path) -> set[str]:
    """Returns the names of the files that were taken from `forge`."""
    private = tree / "lib" / "loaderscope"
    private.mkdir(exist_ok=True)
    waiting = [path for path in tree.rglob("*") if path.is_file() and is_elf(path)]
    taken = set()
    while waiting:
        path = waiting.pop()
        needs = needs_of(path)
        for name in needs:
            if not (private / name).exists() and not (tree / "lib" / name).exists():
                waiting.append(Path(shutil.copy(forge / "lib" / name, private)))
                taken.add(name)
        up = "$ORIGIN" + "/.." * len(path.parent.relative_to(tree).parts)
        # What is loaded into users' programs needs only glibc, and must lead them to nothing of ours. An RPATH, unlike
        # a RUNPATH, comes before LD_LIBRARY_PATH, which on a cluster often names older copies.
        change = ["--force-rpath", "--set-rpath", f"{up}/lib/loaderscope:{up}/lib"] if needs else ["--remove-rpath"]
        if path.name in taken:
            subprocess.run(["strip", "--strip-debug", path], check=True)
        subprocess.run(["patchelf", *change, path], check=True)
    return taken


def copy_licences(tree: Path, forge: Path, libraries: set[str]) -> None:
    compiled_in = {"cli11", "cpp-expected", "libboost-headers", "nlohmann_json"}
    folder = tree / "share" / "doc" / "loaderscope" / "licences"
    for record in (json.loads(path.read_text()) for path in (forge / "conda-meta").glob("*.json")):
        if record["name"] in compiled_in or any(f"lib/{name}" in record["files"] for name in libraries):
            own = folder / record["name"]
            texts = Path(record["link"]["source"]) / "info" / "licenses"
            own.mkdir(parents=True)
            if texts.exists():
                shutil.copytree(texts, own, dirs_exist_ok=True)
            (own / "PACKAGE").write_text(f"conda-forge: {record['name']} {record['version']}\n{record['license']}\n")
    for package in ("fonts-inter", "fonts-jetbrains-mono", "libprotozero-dev", "libspng-dev", "libstb-dev"):
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package.removesuffix("-dev"))


def pack_wheel(tree: Path, project: dict[str, str], out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        package = shutil.copytree(tree, Path(scratch) / "loaderscope")
        # The hook runs from the tree's libexec.
        unwanted = shutil.ignore_patterns("__pycache__", "hook")
        shutil.copytree(ROOT / "python/loaderscope", package, ignore=unwanted, dirs_exist_ok=True)
        info = Path(scratch) / f"loaderscope-{project['version']}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(
            f"Metadata-Version: 2.4\nName: loaderscope\nVersion: {project['version']}\n"
            f"Summary: {project['description']}\nLicense-Expression: {project['license']}\n"
            f"Requires-Python: {project['requires-python']}\n"
        )
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-{PLATFORM}\n")
        (info / "entry_points.txt").write_text("[console_scripts]\nloaderscope = loaderscope.launcher:main\n")
        subprocess.run([sys.executable, "-m", "wheel", "pack", scratch, "--dest-dir", out], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tree", "forge", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    add_window_parts(args.tree, args.forge)
    copy_licences(args.tree, args.forge, bundle_libraries(args.tree, args.forge))
    name = f"loaderscope-{project['version']}"
    partial = args.out / f".{name}.partial"
    with tarfile.open(partial, "w:gz", compresslevel=6) as tarball:
        tarball.add(args.tree, name)
    partial.replace(args.out / f"{name}-linux-x86_64.tar.gz")
    pack_wheel(args.tree, project, args.out)


if __name__ == "__main__":
    main()
