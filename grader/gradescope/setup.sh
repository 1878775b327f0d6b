#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
venv=$source/../venv

make_venv() {
    for python in python3 python3.11; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null &&
            "$python" -m venv --clear "$venv" && return
    done
}

if ! make_venv; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y libseccomp2 python3-venv
    # Ubuntu 22.04's own Python is too old.
    make_venv || { apt-get install -y python3.11-venv && make_venv; }
fi
"$venv/bin/python" -m pip install --quiet --requirement "$source/requirements.txt"
"$venv/bin/python" -m compileall -q "$source"
"$venv/bin/python" -c 'import matplotlib.font_manager'
