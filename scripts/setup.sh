# Set-up that scripts/run, scripts/test and scripts/lint share. Source it from bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/loaderscope
venv=$cache/venv
heavy_venv=$cache/heavy

say() { printf '%s\n' "$*" >&2; }

# install_packages GROUP...: installs what is missing of those groups of scripts/packages.txt.
install_packages() {
    local group package wanted=() missing=() privileged=()
    while read -r group package _; do
        if [[ " $* " == *" $group "* && -n $package ]]; then wanted+=("$package"); fi
    done <"$root/scripts/packages.txt"
    if ! command -v apt-get >/dev/null; then
        say "This system has no apt. If the build fails, install its equivalents of: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing missing packages: ${missing[*]}"
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "That needs root, and there is no sudo. Have this run, then try again: apt-get install ${missing[*]}"
            exit 2
        fi
        privileged=(sudo)
    fi
    # One unreachable repository fails the update, though the packages may all come from others.
    "${privileged[@]}" apt-get update -qq >&2 || say "Some package lists could not be updated."
    "${privileged[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# install_python REQUIREMENTS [FOLDER [PYTHON]]: all checkouts share each environment, since they are gigabytes large.
install_python() {
    local folder=${2:-$venv} stamp
    stamp=$folder/installed-$(sha256sum <"$1" | cut -c1-16)
    [[ -e $stamp ]] && return
    say "Installing the Python packages of ${1#"$root"/} into $folder"
    [[ -x $folder/bin/pip ]] || "${3:-python3}" -m venv "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$1" >&2
    touch "$stamp"
}

# install_on_top REQUIREMENTS FOLDER: that environment sees the usual one's packages, and never changes them.
install_on_top() {
    local where='import sysconfig; print(sysconfig.get_path("purelib"))'
    [[ -x $2/bin/pip ]] || "$venv/bin/python" -m venv "$2"
    "$venv/bin/python" -c "$where" >"$("$2/bin/python" -c "$where")/usual.pth"
    install_python "$1" "$2"
}

install_heavy_python() { install_on_top "$root/tests/python/heavy-requirements.txt" "$heavy_venv"; }

# install_mosaic: MosaicML Streaming needs older releases of NumPy and Transformers than the other tests.
install_mosaic() {
    install_on_top "$root/tests/python/mosaic-requirements.txt" "$cache/mosaic"
    export LOADERSCOPE_MOSAIC_PYTHON=$cache/mosaic/bin/python
}

# install_tensorflow: it is kept apart, because Lightning and Hugging Face's libraries import it wherever they find it.
install_tensorflow() {
    install_python "$root/tests/python/tensorflow-requirements.txt" "$cache/tensorflow"
    export LOADERSCOPE_TENSORFLOW_PYTHON=$cache/tensorflow/bin/python
}

# install_old_torch: a release on CUDA 12, whose allocator has other names and layouts.
install_old_torch() {
    install_python "$root/tests/python/old-torch-requirements.txt" "$cache/old-torch"
    export LOADERSCOPE_OLD_TORCH_PYTHON=$cache/old-torch/bin/python
}

# install_pythons: each version of CPython whose frames the recorder reads, from conda-forge.
install_pythons() {
    local version
    export LOADERSCOPE_PYTHONS_FOLDER=$cache
    if ! command -v micromamba >/dev/null; then
        say "Testing only the versions of Python on the PATH. The others need micromamba."
        return
    fi
    for version in 3.9 3.10 3.11 3.12 3.13 3.14; do
        [[ -x $cache/python$version/bin/python ]] && continue
        say "Installing Python $version from conda-forge into $cache/python$version"
        micromamba create --yes --quiet --prefix "$cache/python$version" --override-channels --channel conda-forge \
            "python=$version" >&2
    done
}

# install_oneflow: its last wheel needs Python 3.10 or older. Call install_pythons first.
install_oneflow() {
    local python
    for python in "$cache/python3.10/bin/python" python3.10 python3.9 ""; do "$python" -c 'import ensurepip' 2>/dev/null && break; done
    if [[ -z $python ]]; then
        say "Skipping OneFlow's tests. They need Python 3.10 or 3.9, or micromamba to get one."
        return
    fi
    install_python "$root/tests/python/oneflow-requirements.txt" "$cache/oneflow" "$python"
    export LOADERSCOPE_ONEFLOW_PYTHON=$cache/oneflow/bin/python
}

# build PRESET: Ninja shows the progress. All output goes to standard error, which leaves --json clean.
build() {
    local folder=$root/build/$1
    if [[ ! -e $folder/build.ninja ]]; then
        "$root/scripts/fetch-arrow" ||
            say "Going on without Parquet and Arrow files. For them, run scripts/fetch-arrow later."
        say "Configuring the $1 build. The first one takes a few minutes."
        cmake -S "$root" --preset "$1" --log-level=WARNING >/dev/null
    fi
    # Ninja's search for new source files always counts as work. So it comes first, and the dry run goes through a
    # file that is not its target.
    ninja -C "$folder" --quiet build.ninja >/dev/null
    echo 'include build.ninja' >"$folder/dry-run.ninja"
    if ! ninja -C "$folder" -f dry-run.ninja -n | grep -q 'no work to do'; then ninja -C "$folder" -j "$(nproc)" >&2; fi
}
