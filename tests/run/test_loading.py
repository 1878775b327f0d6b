"""A file means what it means to Python. Rescues come second, and add points only to right answers."""

import json
import sys

import numpy as np
import pytest
from helpers import ROOT, grade
from nbgrader_course import RIGHT, WRONG_CONDITIONS, answer

from grader.course import load_course
from grader.publish.stubs import stub_module

UPDATE = "def update_mean(w, x, k):\n    return w + (x - w) / k\n"
WRONG_UPDATE = "def update_mean(w, x, k):\n    return w + x / k\n"
SYMBOLS = "import sympy as sp\nfrom exercises.notation import *\n"
TEST_CELL = 'lesson.check("broken_conditions")'
RIGHT_GUESS = answer("broken_conditions", RIGHT["broken_conditions"])
WRONG_GUESS = answer("broken_conditions", WRONG_CONDITIONS)
WALK = """\
def estimate_mean(samples, w1, step):
    path = [w1]
    for k, x in enumerate(samples, 1):
        path.append(path[-1] + step(k) * (x - path[-1]))
        {}
    return path
"""
STUBS = stub_module(load_course(ROOT), "mean")
SLOW = "time.sleep(1.5)\n"
LIBRARIES = "import numbers, numpy as np\nfrom exercises.notation import k\n"
# By name: trial code that changes its process without a setter, and a line of an answer that this would break.
LEFT_BEHIND = {
    "pauses-in-a-context": (
        "def ones():\n    with np.errstate(all='raise'):\n        yield 1\nstream = ones()\nnext(stream)",
        "np.ones(1) / 0",
    ),
    "registers-a-type": ("numbers.Real.register(list)", "assert not isinstance([], numbers.Real)"),
    "closes-the-input": ("exit()", "try: input()\n    except EOFError: pass"),
    "changes-a-private-table": ("k._assumptions['positive'] = None", "assert k.is_positive"),
    "leaves-files-open": (
        "def hold():\n    return [open('exercises/__init__.py') for _ in range(15)]\nfiles = hold()",
        "[open('exercises/__init__.py') for _ in range(15)]",
    ),
}


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def step(*lines):
    return {"mean.py": "\n".join([*lines, "def tracking_step(k):\n    return rate()\n"])}


# By name: the exercise, its status, and the files.
CASES = {
    "set-up-through-two-calls": (
        "tracking_step passed",
        step(
            "def store(v):\n    global rate\n    rate = lambda: v", "def start():\n    store(0.04)", "start()"
        ),
    ),
    "stubs-replaced-by-a-star-import": (
        "update_mean passed",
        {"mean.py": f"{STUBS}\nfrom tools import *\n", "tools.py": UPDATE},
    ),
    "stubs-replaced-by-a-helper": (
        "update_mean passed",
        {
            "mean.py": f"{STUBS}\nimport tools\n",
            "tools.py": f"import sys\n{UPDATE}sys.modules['exercises.mean'].update_mean = update_mean\n",
        },
    ),
    "subclasses-register": (
        "tracking_step passed",
        step(
            "class Base:\n    def __init_subclass__(cls):\n        Base.last = cls",
            "class Fixed(Base):\n    value = 0.04",
            "rate = lambda: Base.last.value",
        ),
    ),
    "function-becomes-a-number": (
        "tracking_step passed",
        {
            "mean.py": "def a(k):\n    return 1 / k\ndef f():\n    return a(1)\na = 0.04\ntracking_step = lambda k: a"
        },
    ),
    "empty-helper": (
        "update_mean passed",
        {
            "mean.py": "def log(x):\n    pass\nif False:\n    log = print\n"
            + UPDATE.replace("return", "log(k); return")
        },
    ),
    "output-redirected-after-much-printing": (
        "update_mean passed",
        {
            "mean.py": "import contextlib, io\ndef update_mean(w, x, k):\n    print('.' * 5000)\n"
            "    with contextlib.redirect_stdout(io.StringIO()) as text:\n        print(k)\n"
            "    return w + (x - w) / int(text.getvalue())"
        },
    ),
    "own-constant-named-like-a-symbol": (
        "own_schedule passed",
        {"convergence.py": f"{SYMBOLS}a = 20\ndef own_schedule():\n    return a / (k + 4)"},
    ),
    "own-constant-and-a-loop-over-a-symbol": (
        "own_schedule passed",
        {
            "convergence.py": f"{SYMBOLS}a = 20\nfor k in (1, 2):\n    pass\n"
            "def own_schedule():\n    return a / (k + 4)"
        },
    ),
    "symbol-made-by-var": (
        "own_schedule passed",
        {
            "convergence.py": "import sympy\nsympy.var('k', positive=True)\ndef own_schedule():\n    return 1 / (k + 1)"
        },
    ),
    "error-in-a-helper-is-caught": (
        "update_mean passed",
        {
            "mean.py": "try:\n    from fast import update_mean\n"
            "except ImportError:\n    from plain import update_mean",
            "fast.py": "import numba\ndef update_mean(w, x, k):\n    return numba.mix(w, x, k)",
            "plain.py": UPDATE,
        },
    ),
    "helper-with-endless-demo-imported-in-a-call": (
        "update_mean passed",
        {
            "mean.py": "def update_mean(w, x, k):\n    import tools\n    return tools.mix(w, x, k)",
            "tools.py": UPDATE.replace("update_mean", "mix") + "while True:\n    pass",
        },
    ),
    "trial-code-changes-settings": (
        "update_mean passed",
        {
            "mean.py": "import numpy as np\n"
            + UPDATE.replace("return", "np.ones(1) / 0; return")
            + "np.seterr(all='raise')"
        },
    ),
    "trial-code-deletes-a-helper": (
        "tracking_step passed",
        {"mean.py": step("rate = lambda: 0.04")["mean.py"] + "del rate"},
    ),
    "trial-code-spoils-an-imported-module": (
        "mean_by_rm passed",
        {
            "mean.py": "def walk(xs, w, step):\n"
            "    return [w] + [w := w + step(k) * (x - w) for k, x in enumerate(xs, 1)]\n"
            "walk = walk([1], 0, abs)",
            "robbins_monro.py": "from mean import walk\ndef mean_by_rm(draw, w1, step, n):\n"
            "    return walk([draw() for _ in range(n)], w1, step)",
        },
    ),
    "another-module-spoils-everything": (
        "slope_bounds passed",
        {
            "mean.py": f"{UPDATE}import builtins, operator\nbuiltins.tuple = operator.add = None",
            "convergence.py": "import operator\ndef slope_bounds():\n    return tuple([1, operator.add(1, 2)])",
        },
    ),
    **{
        f"another-module-{name}": (
            "slope_bounds passed",
            {
                "mean.py": f"import numpy as np, sympy as sp\n{code}",
                "convergence.py": f"import numpy as np, sympy as sp\ndef slope_bounds():\n    {needs}\n    return 1, 3",
            },
        )
        for name, code, needs in [
            ("changes-a-setting", "np.seterr(all='raise')", "np.ones(1) / 0"),
            ("changes-it-in-a-call", UPDATE.replace("return", "sp.sqrt = None; return"), "sp.sqrt(2)"),
            ("changes-it-by-a-string", "vars(np)['ones'] = None", "np.ones(1)"),
            (
                "changes-the-notation",
                "from exercises import notation\nnotation.k = 0",
                "from exercises.notation import k; k.name",
            ),
            ("leaves-a-file", "np.save('a', [1])", "import glob; assert not glob.glob('*.npy')"),
            (
                "leaves-a-thread",
                "import threading\nthreading.Timer(60, print).start()",
                "import threading; assert threading.active_count() == 1",
            ),
            ("holds-on-to-memory", "kept = np.zeros(5 * 10**7)", "np.zeros(5 * 10**7)"),
            ("changes-a-table", "np.typecodes['Float'] = ''", "assert np.typecodes['Float']"),
            ("imports-part-of-a-library", "from sympy import crypto", "assert not hasattr(sp, 'crypto')"),
        ]
    },
    **{
        f"{place}-{name}": ("slope_bounds passed", files)
        for name, (code, needs) in LEFT_BEHIND.items()
        for right in [f"{LIBRARIES}def slope_bounds():\n    {needs}\n    return 1, 3\n"]
        for place, files in [
            ("another-module", {"mean.py": LIBRARIES + code, "convergence.py": right}),
            ("trial-code", {"convergence.py": right + code}),
        ]
    },
    **{
        f"trial-code-{name}": (
            "slope_bounds passed",
            {"convergence.py": f"{helper}\ndef slope_bounds():\n    return low(1), 3\n{trial}"},
        )
        for name, helper, trial in [
            ("fills-a-default", "def low(c, seen={}):\n    return seen.setdefault(0, c)", "low(2)"),
            (
                "changes-a-cached-value",
                "from functools import cache\n@cache\ndef ones():\n    return [1]\n"
                "def low(c):\n    return ones()[0]",
                "ones().clear()",
            ),
        ]
    },
    "wrong-annotation-of-an-inner-keyword": (
        "slope_bounds passed",
        {
            "convergence.py": "def slope_bounds():\n    def low(*, c: Real):\n        return c\n"
            "    return low(c=1), 3"
        },
    ),
    "imported-anew-for-the-next-module": (
        "slope_bounds passed",
        {
            "mean.py": f"SEEN = []\n{UPDATE.replace('return', 'SEEN.append(k); return')}",
            "convergence.py": "from mean import SEEN\ndef slope_bounds():\n    return 1 + len(SEEN), 3",
        },
    ),
    "trial-code-holds-on-to-memory": (
        "update_mean passed",
        {
            "mean.py": "import numpy as np\n"
            + UPDATE.replace("return", "np.zeros(5 * 10**7); return")
            + "demo = np.zeros(5 * 10**7)"
        },
    ),
    "too-slow-in-all": ("update_mean passed", {"mean.py": f"import time\n{SLOW * 40}{UPDATE}"}),
    "too-slow-and-needed": (
        "tracking_step undecided",
        step(
            "import time\nTABLE = []",
            "TABLE.append(time.sleep(1.5))\n" * 40,
            "rate = lambda: len(TABLE) / 1000",
        ),
    ),
    "prints-its-whole-path-in-every-update": (
        "estimate_mean passed",
        {"mean.py": WALK.format("print(f'{path} {path}')")},
    ),
    "later-definition-is-wrong": ("update_mean failed", {"mean.py": UPDATE + WRONG_UPDATE}),
    "wrapped-wrongly": (
        "update_mean failed",
        {"mean.py": f"{UPDATE}f = update_mean\nupdate_mean = lambda *a: f(*a) + 1"},
    ),
    "constant-changed-above": ("tracking_step failed", step("a = 0.04\na = 0.9\nrate = lambda: a")),
    "table-changed-below": (
        "tracking_step failed",
        {"mean.py": step("T = [0.04]\nrate = lambda: T[0]")["mean.py"] + "T.insert(0, 0.9)"},
    ),
    "helper-redefined-above-the-answer": (
        "tracking_step failed",
        step("def rate():\n    return 0.04", "def rate():\n    return 0.9"),
    ),
    "list-of-guesses": (
        "tracking_step failed",
        {
            "mean.py": "def tracking_step(k):\n    return a\n"
            + "".join(f"a = {a}\n" for a in (0.9, 0.5, 0.04, 0.7))
        },
    ),
    "demo-below-redefines-a-helper": (
        "tracking_step passed",
        {
            "mean.py": step("def rate():\n    return 0.04")["mean.py"]
            + "def rate():\n    return 9\nprint(rate())"
        },
    ),
    "needed-line-takes-three-seconds": (
        "tracking_step passed",
        step("import time\na = time.sleep(3) or 0.04\nrate = lambda: a"),
    ),
    "notebook-is-main": (
        "tracking_step passed",
        {
            "mean.ipynb": notebook(
                "%pylab inline",
                "if __name__ == '__main__':\n    a = sqrt(0.0016)",
                "tracking_step = lambda k: a",
            )
        },
    ),
    "broken-below-a-right-one": ("update_mean passed", {"mean.py": UPDATE + UPDATE.replace("k\n", "\n")}),
    "needed-line-never-ends": (
        "tracking_step undecided",
        step("import time\na = time.sleep(99) or 0.04\nrate = lambda: a"),
    ),
    "loop-below-takes-a-constant": (
        "tracking_step passed",
        {
            "mean.ipynb": notebook(
                "a = 0.04\ndef tracking_step(k):\n    return a", "for a in (0.01, 0.5):\n    pass"
            )
        },
    ),
    "old-attempt-below-the-test-cell": (
        "update_mean passed",
        {"mean.ipynb": notebook(UPDATE, 'lesson.check("update_mean")', WRONG_UPDATE)},
    ),
    "repair-below-the-test-cell": (
        "update_mean passed",
        {"mean.ipynb": notebook(WRONG_UPDATE, 'lesson.check("update_mean")', UPDATE)},
    ),
    "wrong-attempt-above-the-test-cell": (
        "update_mean failed",
        {"mean.ipynb": notebook(UPDATE, WRONG_UPDATE, 'lesson.check("update_mean")', "print(1)")},
    ),
    "function-split-over-cells": (
        "update_mean failed",
        {
            "mean.ipynb": notebook(
                "import math", "def update_mean(w, x, k):\n    d = x - w", "    d /= k\n    return w + d"
            )
        },
    ),
    "nested-quotes-of-3-12": (
        "update_mean newer",
        {"mean.py": UPDATE.replace("return", 'print(f"{"k"}"); return')},
    ),
    "type-parameters-of-3-12": ("update_mean newer", {"mean.py": UPDATE.replace("mean(", "mean[T](")}),
    "name-of-3-12": (
        "update_mean newer",
        {"mean.py": f"from math import sumprod\n{UPDATE.replace('(x - w)', 'sumprod([1], [x - w])')}"},
    ),
    "broken-f-string": ("update_mean failed", {"mean.py": UPDATE.replace("return", 'print(f"{k"); return')}),
    "name-dropped-by-numpy": (
        "update_mean undecided",
        {"mean.py": f"import numpy\n{UPDATE.replace('/ k', '/ numpy.float_(k)')}"},
    ),
    "misspelt-name": (
        "update_mean failed",
        {"mean.py": f"import numpy\n{UPDATE.replace('/ k', '/ numpy.flaot(k)')}"},
    ),
    "old-guess-below": (
        "broken_conditions passed",
        {"convergence.ipynb": notebook(RIGHT_GUESS, TEST_CELL, WRONG_GUESS)},
    ),
    "second-guess-below": (
        "broken_conditions undecided",
        {"convergence.ipynb": notebook(WRONG_GUESS, TEST_CELL, RIGHT_GUESS)},
    ),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return grade(
        tmp_path_factory.mktemp("loading"), {name: case[1] for name, case in CASES.items()}, "--jobs", 3
    )


@pytest.mark.parametrize("name", CASES)
def test_gets_its_status(results, name):
    exercise, status = CASES[name][0].split()
    if status == "newer":
        status = "passed" if sys.version_info >= (3, 12) else "undecided"
    result = results[name]["exercises"][exercise]
    assert result["status"] == status, result["feedback"]


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("too-slow-and-needed", "Trial code belongs under"),
        ("broken-below-a-right-one", "cannot read line 4"),
        ("function-split-over-cells", "cell 3, line 2"),
        ("name-dropped-by-numpy", f"NumPy {np.__version__}"),
        ("second-guess-below", "two different answers"),
    ],
)
def test_says_why(results, name, says):
    assert says in results[name]["exercises"][CASES[name][0].split()[0]]["feedback"]
