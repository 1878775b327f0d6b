#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$source")
# The pinned libraries need the Python that they were installed for, and a seed repeats a run only under it.
version=$(cat "$source/python-version")

# Arguments: Debian's names for some packages, then Red Hat's.
install_packages() {
    if command -v apt-get >/dev/null; then
        apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y $1
    elif command -v dnf >/dev/null; then
        dnf install -y $2
    elif command -v yum >/dev/null; then
        yum install -y $2
    else
        echo "setup.sh: found none of apt-get, dnf and yum, to install $1 with." >&2
        return 1
    fi
}

make_venv() {
    for python in "$@"; do
        "$python" -c "import sys; sys.exit('%d.%d' % sys.version_info[:2] != '$version')" 2>/dev/null &&
            "$python" -m venv --clear "$root/venv" && return
    done
}

# For an image whose distribution has no package of this Python. uv itself needs Python 3.8 or later.
download_python() {
    install_packages python3-venv python3.11 || true
    for python in python3 python3.11; do
        "$python" -m venv --clear "$root/uv" && "$root/uv/bin/python" -m pip install --quiet uv && break
    done
    export UV_PYTHON_INSTALL_DIR=$root/python
    "$root/uv/bin/uv" python install "$version" && make_venv "$("$root/uv/bin/uv" python find "$version")"
}

ldconfig -p | grep libseccomp >/dev/null || install_packages libseccomp2 libseccomp
if ! {
    make_venv "python$version" python3 ||
        { install_packages "python$version-venv" "python$version" && make_venv "python$version" python3; } ||
        download_python
}; then
    echo "setup.sh: could not install Python $version. Choose a base image that has it." >&2
    exit 1
fi
"$root/venv/bin/python" -m pip install --quiet --requirement "$source/requirements.txt"
"$root/venv/bin/python" -m compileall -q "$source"
"$root/venv/bin/python" -c 'import matplotlib.font_manager'
