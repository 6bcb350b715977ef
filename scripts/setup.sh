# Set-up that scripts/run, scripts/test and scripts/lint share. Source it from bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${XDG_CACHE_HOME:-$HOME/.cache}/loaderscope/venv

say() { printf '%s\n' "$*" >&2; }

# install_packages GROUP...: installs what is missing of those groups of scripts/packages.txt.
install_packages() {
    local group package wanted=() missing=() privileged=()
    while read -r group package; do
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

# install_python REQUIREMENTS: keeps one environment for all checkouts, since PyTorch's is gigabytes large.
install_python() {
    local stamp
    stamp=$venv/installed-$(sha256sum <"$1" | cut -c1-16)
    [[ -e $stamp ]] && return
    say "Installing the Python packages of ${1#"$root"/} into $venv"
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$1" >&2
    touch "$stamp"
}

# install_oneflow: its last wheel needs Python 3.10 or older, so it gets an environment of its own where there is one.
install_oneflow() {
    local python folder=${venv%/*}/oneflow
    for python in python3.10 python3.9 ""; do "$python" -c '' 2>/dev/null && break; done
    if [[ -n $python && ! -e $folder/installed ]]; then
        say "Installing OneFlow into $folder"
        "$python" -m venv "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check oneflow==0.9.0 'numpy<1.24' 'nvidia-cudnn-cu11<9' >&2
        touch "$folder/installed"
    fi
    if [[ -e $folder/installed ]]; then export LOADERSCOPE_ONEFLOW_PYTHON=$folder/bin/python; fi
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
    if ! ninja -C "$folder" -n | grep -q 'no work to do'; then ninja -C "$folder" -j "$(nproc)" >&2; fi
}
