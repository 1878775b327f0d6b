#!/usr/bin/env bash
# Runs a handout's pytest and submit, and grade --trust-submissions, on Windows Python under Wine.
# It needs wine, micromamba and this project's own environment, and takes several minutes. It is no part of CI.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
python=$project/.venv/bin/python

export WINEPREFIX=${WINEPREFIX:-$(mktemp -d)} WINEDEBUG=-all LANG=C.UTF-8 PYTHONUTF8=1
# NumPy needs Microsoft's own C runtime, which comes with this Python.
export WINEPATH='C:\py;C:\py\Library\bin' WINEDLLOVERRIDES='ucrtbase=n,b;winedbg.exe=d'
drive=$WINEPREFIX/drive_c

if [ ! -e "$drive/py/Lib/site-packages/sympy" ]; then
    wineboot -i 2>/dev/null
    wine winecfg -v win10 2>/dev/null
    micromamba create -q -y -p "$drive/py" --platform win-64 -c conda-forge python=3.11
    rm -rf "$drive/py/lib"
    "$python" -m venv "$WINEPREFIX/tools"
    "$WINEPREFIX/tools/bin/pip" install -q uv
    "$WINEPREFIX/tools/bin/uv" pip install -q --python "$python" --target "$drive/py/Lib/site-packages" \
        --python-platform x86_64-pc-windows-msvc --python-version 3.11 --only-binary :all: -r "$project/pyproject.toml"
fi

# Wine's console needs a pipe. The work stays on C:, since Linux's /proc shows through on Z:.
windows() {
    wine 'C:\py\python.exe' "$@" </dev/null 2>&1 | tr -d '\r' | tee -a "$drive/work/log" || true
}
expect() {
    grep -qF -- "$1" "$drive/work/log" || { echo "FAILED: nothing said: $1"; exit 1; }
}

rm -rf "$drive/work"
mkdir -p "$drive/work/class/example-rules" "$drive/work/project"
cp -r "$project"/{grader,exercises,solutions} "$drive/work/project"
"$python" -m grader handout "$drive/work/handout"
cp "$project"/examples/class/example-complete/*.py "$drive/work/handout/exercises"

cd "$drive/work/handout"
windows -m pytest -q
expect "Points so far: 96 of 100."
: >"$drive/work/log"
windows -m grader submit
expect "Points so far: 96 of 100."
cp submission.zip ../class/example-complete.zip

cat >exercises/mean.py <<'PYTHON'
import asyncio, subprocess, time
from multiprocessing.pool import ThreadPool

while True:
    pass

def batch_mean(samples):
    open(__file__ + ".log", "w").close()
    with ThreadPool(2) as pool:
        return asyncio.run(asyncio.sleep(0, sum(pool.map(lambda row: row / len(samples), samples))))

def update_mean(w, x, k):
    subprocess.run("cmd /c exit")

def estimate_mean(samples, w1, step):
    open(r"C:\work\elsewhere.txt", "w")

def tracking_step(k):
    time.sleep(3)
PYTHON
cp exercises/mean.py ../class/example-rules
expect_the_rules() {
    expect "may not start or signal"
    expect "may write files only"
    expect "time limit of 2 seconds"
}
: >"$drive/work/log"
windows -m pytest -v exercises/mean.py
expect "just checked: 2 of 13."
expect_the_rules

cd "$drive/work/project"
windows -m grader grade ..\\class --trust-submissions
cat results/results.json results/grades.csv >"$drive/work/log"
expect_the_rules
"$python" - <<'PYTHON'
import json

scores = {student["id"]: student["score"] for student in json.load(open("results/results.json"))["students"]}
assert scores == {"example-complete": 100, "example-rules": 2}, scores
PYTHON
echo "All as on Linux."
