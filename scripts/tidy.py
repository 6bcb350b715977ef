"""Runs clang-tidy on a build's sources, a target at a time.

Nearly all of clang-tidy's time goes on library headers, so files that share a target and flags are checked as one
translation unit, much as the build compiles them. A unit that has passed is not checked again until it changes.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# A fresh clone differs from nothing, so there the newest commits count as the change.
RECENT_COMMITS = 40
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "loaderscope/tidy"


def git(*arguments: str) -> list[str]:
    result = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True, check=True)
    return result.stdout.splitlines()


def changed_folders() -> set[Path]:
    names = git("diff", "--name-only", "HEAD") + git("ls-files", "--others", "--exclude-standard")
    if not names:
        names = git("log", "--format=", "--name-only", f"--max-count={RECENT_COMMITS}")
    return {(ROOT / name).parent for name in names if name.endswith((".cpp", ".c", ".h"))}


def sources_in(unit: Path) -> list[Path]:
    names = re.findall(r'#include "(.+)"', unit.read_text()) if unit.parent.name == "Unity" else [unit]
    return [Path(name).resolve() for name in names]


def clang_flags(command: str) -> tuple[str, ...]:
    """GCC's command without its files, and without the precompiled header and warnings that Clang does not know."""
    flags = ["-Wno-deprecated-declarations"]  # Clang finds some inside GCC 12's own library.
    words = iter(shlex.split(command)[1:])
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        elif not word.startswith("-W"):
            flags.append(word)
    return tuple(flags)


def fingerprint(sources: list[Path], flags: tuple[str, ...]) -> str:
    """Of the checks, the flags, and the project's files that the unit includes. It is the same in any checkout."""
    files = {ROOT / ".clang-tidy", *sources}
    unread = list(sources)
    while unread:
        included = {ROOT / name for name in re.findall(r'#include "(.+)"', unread.pop().read_text())}
        unread += (fresh := [path for path in included - files if path.is_file()])
        files.update(fresh)
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    for path in sorted(files):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def check(unit: Path, sources: list[Path], flags: tuple[str, ...]) -> bool:
    stamp = PASSED / fingerprint(sources, flags)
    if stamp.exists():
        return True
    if len(sources) == 1:
        unit = sources[0]
    else:
        unit.write_text("".join(f'#include "{path}"  // NOLINT(bugprone-suspicious-include)\n' for path in sources))
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    verdict = "ok" if result.returncode == 0 else f"failed\n{result.stdout}{result.stderr}"
    print(f"clang-tidy {Path(os.path.commonpath(sources)).relative_to(ROOT)}: {verdict}", flush=True)
    if result.returncode == 0:
        PASSED.mkdir(parents=True, exist_ok=True)
        stamp.touch()
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("folders", type=Path, nargs="*", help="default: those with changes")
    parser.add_argument("--all", action="store_true", help="check every folder")
    options = parser.parse_args()
    build = options.build.resolve()
    wanted = {folder.resolve() for folder in options.folders} or changed_folders()

    groups: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for source in sources_in(Path(entry["file"])):
            if not source.is_relative_to(build) and (options.all or source.parent in wanted):
                target = re.findall(r"CMakeFiles/([^/]+)\.dir/", entry["command"])[-1]
                groups[target, clang_flags(entry["command"])].append(source)

    units = build / "tidy"
    units.mkdir(exist_ok=True)
    largest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [
            pool.submit(check, units / f"{number}{sources[0].suffix}", sources, flags)
            for number, ((_, flags), sources) in enumerate(largest_first)
        ]
    return 0 if all(job.result() for job in jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
