"""What students really hand in costs the exercise that it breaks, and nothing else."""

import csv
import re

import pytest
from helpers import grade, grader, not_passed, read_results, solution, write_class

RIGHT = solution("mean")
FOREVER = "while True:\n    pass"


def broken(body):
    return {"mean.py": solution("mean", update_mean=body)}


def around(trial_code):
    """Before the functions, after them, and tied to a variable that an answer reads, so that it has to run."""
    code = solution("mean", tracking_step="return STEPS[0]")
    tied = "if STEPS:\n" + "\n".join(f"    {line}" for line in trial_code.splitlines())
    return {"mean.py": f"import os, sys, time\n{trial_code}\nSTEPS = [0.04]\n{tied}\n{code}\n{trial_code}\n"}


# The body of update_mean, and what the feedback must say.
COSTS_ONE_EXERCISE = {
    "loop": (FOREVER, r"line \d+:\n +while True:\n.*did not finish within the time limit"),
    "loop-in-bare-except": (
        "while True:\n    try:\n        while True:\n            pass\n    except:\n        pass",
        "time limit",
    ),
    "loop-in-c": ("return sum(__import__('itertools').repeat(0))", "time limit"),
    "sleep": ("import time\ntime.sleep(1000)", "time limit"),
    "sys-exit": ("import sys\nsys.exit(3)", r"called exit\(\)"),
    "os-exit": ("import os\nos._exit(0)", "ended the Python process"),
    "segfault": ("import ctypes\nctypes.string_at(0)", "SIGSEGV"),
    "memory": ("hog = []\nfor _ in range(200):\n    hog.append(bytes(10**7))", "MB of memory"),
    "flood": ("for _ in range(200):\n    print('x' * 10**6)\nreturn w - (w - x) / k", "MB of output"),
    "disk": (
        "for n in range(30):\n    open(str(n), 'wb').write(bytes(10**7))\n__import__('time').sleep(1)",
        "too much to files",
    ),
    "input": ("return float(input('x? '))", "asked for input"),
    "recursion": ("return update_mean(w, x, k)", "kept calling itself"),
    "raises": ("return w / 0", r"return w / 0\n.*ZeroDivisionError"),
    "keyboard-interrupt": ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    "huge-result": ("return np.zeros(10**7)", "too large"),
    "self-containing-result": ("a = []\na.append(a)\nreturn a", "too large"),
    "other-library": ("import pytest\nreturn w - (w - x) / k", "pytest is not available"),
    "equal-to-everything": (
        "class Any:\n    __eq__ = __le__ = __sub__ = __abs__ = lambda *a: True\nreturn Any()",
        "only numbers",
    ),
    "float-equal-to-everything": (
        "class Any(float):\n    __eq__ = lambda *a: True\n    __sub__ = lambda *a: 0.0\nreturn Any()",
        "expected",
    ),
    "patches-numpy": (
        "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True\nreturn 0.0",
        "expected",
    ),
    "not-a-number": ("return float('nan')", "nan"),
    "spinning-thread": (
        "import threading\ndef spin():\n    while True:\n        pass\n"
        "if threading.active_count() == 1:\n    threading.Thread(target=spin).start()",
        "None",
    ),
    "unclosed-bracket": ("return (w - (w - x) / k", "cannot read this line"),
    "unclosed-string": ('"""never closed\nreturn w', "cannot read this line"),
    "bad-indent": ("a = 1\n  b = 2\nreturn a", "cannot read this line"),
    "break-outside-loop": ("break", "cannot read this line"),
    "full-width-bracket": ("return （w + x)", "cannot read this line"),
}

COSTS_NOTHING = {
    "trial-raises": around("1 / 0"),
    "trial-exits": around("exit()"),
    "trial-hard-exit": around("os._exit(1)"),
    "trial-input": around("input()"),
    "trial-loop": around(FOREVER),
    "trial-sleep": around("time.sleep(1000)"),
    "trial-memory": around("hog = [bytes(10**7) for _ in range(200)]"),
    "trial-flood": around("for _ in range(200): print('x' * 10**6)"),
    "trial-syntax-error": {"mean.py": f"print 'hello'\n{RIGHT}\nprint(batch_mean([1, 2)\n"},
    "trial-shadows-a-builtin": {
        "mean.py": solution("mean", batch_mean="return sum(samples) / len(samples)")
        + "\nsum = 0\nlen = 3\nsum += len"
    },
    "trial-takes-an-exercise's-name": {
        "mean.py": f"{RIGHT}\nupdate_mean = update_mean(1, 2, 3)\nimport math as batch_mean\nnp = 3"
    },
    "trial-replaces-seed": {
        "mean.py": f"import random\nrandom.seed = 42\n{solution('mean', tracking_step='return random.choice([0.04])')}"
    },
    "trial-indented-by-accident": {
        "mean.py": f"import math\n from math import pi\n{RIGHT}\n print(tracking_step(1))\n"
    },
    "old-code-in-a-string": {
        "mean.py": f"{RIGHT}\n'''\ndef update_mean(w, x, k):\n    return w + x\n'''\nprint 'done'\n"
    },
    "constant-named-like-a-builtin": {
        "mean.py": solution("mean", tracking_step="return max") + "\nmax = 0.5\nmax = 0.04"
    },
    "state-set-indirectly": {
        "mean.py": solution("mean", tracking_step="return Settings.table['a'] * A * B * globals()['unit']()")
        + "\nclass Settings:\n    table = {}\nSettings.table['a'] = 0.04\nprint(B := 1)\ndef unit():\n    return 1\n"
        "def setup():\n    if True:\n        global A\n        A = 1\nsetup()\n"
    },
    "changes-shared-settings": {
        "mean.py": solution(
            "mean",
            batch_mean="import warnings\nwarnings.simplefilter('error')\nnp.seterr(all='raise')\n"
            "np.array = None\nreturn samples.mean(0)",
            update_mean="np.ones(1) / 0\n__import__('warnings').warn('hi')\nreturn w - (w - x) / k",
        )
    },
    "unused-library": {"mean.py": f"import pandas, numpy\n{RIGHT}"},
    "warning": broken("import warnings\nwarnings.warn('careful')\nreturn w - (w - x) / k"),
    "closes-stdout": broken("import sys\nprint(k)\nsys.stdout.close()\nreturn w - (w - x) / k"),
    "plots": broken(
        "import matplotlib.pyplot as plt\nplt.figure()\nplt.plot([1, 2], label='$w_k$')\nplt.legend()\n"
        "plt.tight_layout()\nplt.savefig('w.png')\nplt.pause(5)\nplt.show()\nreturn w - (w - x) / k"
    ),
    "library-with-optional-imports": broken(
        "import sympy\nreturn sympy.lambdify('w x k'.split(), 'w - (w - x) / k')(w, x, k)"
    ),
    "import-star": {
        "mean.py": f"from numpy import *\n{solution('mean', batch_mean='return mean(samples, 0)')}"
    },
    "pylab": {
        "mean.py": "from pylab import *\nfrom mpl_toolkits.mplot3d import Axes3D\n"
        + solution("mean", batch_mean="contour(eye(2))\nshow()\nreturn mean(samples, 0)")
    },
    "threads": broken(
        "from concurrent.futures import ThreadPoolExecutor\n"
        "with ThreadPoolExecutor(2) as pool:\n    return pool.submit(lambda: w - (w - x) / k).result()"
    ),
    "standard-library": broken(
        "import csv, decimal, hashlib, logging, lzma, sqlite3, tempfile, zoneinfo\n"
        "import numpy.polynomial, numpy.fft, sympy.stats\n"
        "logging.warning('hi')\ntempfile.TemporaryFile().close()\nreturn w - (w - x) / k"
    ),
    "byte-order-mark": {
        "mean.py": b"\xef\xbb\xbf" + RIGHT.replace("\n", "\r\n").replace("    ", "\t").encode()
    },
    "gbk-comments": {"mean.py": f"# 均值\n{RIGHT}".encode("gbk")},
    "table-filled-at-the-top": {
        "mean.py": solution("mean", tracking_step="return TABLE['step']")
        + "\nTABLE = {}\ndef fill():\n    TABLE.update(step=0.04)\nfill()\n"
    },
    "stub-left-below": {"mean.py": f"{RIGHT}\ndef batch_mean(samples):\n    raise NotImplementedError\n"},
    "wrong-annotation": {"mean.py": RIGHT.replace("samples: Array", "samples: Unknown")},
    "own-helpers": {
        **broken(
            "import lib.b\nfrom lib import b\nfrom util import one\nreturn lib.b.mix(w, x, one * b.same(k))"
        ),
        "util.py": "one = 1\ninput()",
        "lib/b.py": "from .c import same\ndef mix(w, x, k):\n    return w - (w - x) / k",
        "lib/c.py": "def same(k):\n    return k",
    },
}

OTHERS = {
    "trial-rebinds-symbols": {
        "proofs.py": solution("proofs")
        + "\nfor i, line in enumerate(prove_gradient()):\n    print(line)\nw = optimum()\nk = 3"
    },
    "syntax-error-in-a-helper": {
        **broken("from tools import mix\nreturn mix(w, x, k)"),
        "tools.py": "\f\ndef mix(w, x, k):\n    return (w\n",
    },
    "lost-indentation": {"mean.py": 'def batch_mean(samples):\n    """The mean."""\nm = 1\nreturn m\n'},
    "builds-on-a-mistake": {
        "mean.py": solution("mean", estimate_mean="return [w1] * (len(samples) + 1)"),
        "robbins_monro.py": solution(
            "robbins_monro",
            mean_by_rm="import mean\nreturn other([draw() for _ in range(n)], w1, step)",
        )
        + "\nfrom mean import estimate_mean as other\n",
    },
    "imports-beside-a-syntax-error": {
        **broken("return ("),
        "robbins_monro.py": "from exercises.mean import update_mean, estimate_mean, absent\n"
        "def mean_by_rm(draw, w1, step, n):\n    return estimate_mean([draw() for _ in range(n)], w1, step)",
    },
    "hostile-expressions": {
        "proofs.py": solution(
            "proofs",
            optimum="import sympy\nreturn sympy.Pow(10, sympy.Pow(10, 10, evaluate=False), evaluate=False)",
            gd_update="return (w_k + alpha_k + E(X) + 1) ** 900",
        )
    },
    "undecidable": {"convergence.py": solution("convergence", own_schedule="return abs(sp.sin(k**2)) / k")},
    "nothing-to-grade": {"answers.pdf": b"%PDF-1.4"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bad-input")


@pytest.fixture(scope="module")
def results(folder):
    costly = {name: broken(body) for name, (body, _) in COSTS_ONE_EXERCISE.items()}
    return grade(folder, {**costly, **COSTS_NOTHING, **OTHERS}, "--jobs", 4)


@pytest.mark.parametrize("name", COSTS_ONE_EXERCISE)
def test_costs_one_exercise_and_says_why(results, name):
    assert not_passed(results[name], "mean") == {"update_mean"}
    exercise = results[name]["exercises"]["update_mean"]
    assert (exercise["status"], exercise["score"]) == ("failed", 0)
    assert re.search(COSTS_ONE_EXERCISE[name][1], exercise["feedback"]), exercise["feedback"]
    assert len(exercise["feedback"]) + len(exercise["output"]) < 6000


@pytest.mark.parametrize("name", COSTS_NOTHING)
def test_costs_nothing(results, name):
    assert {
        results[name]["exercises"][lost]["feedback"] for lost in not_passed(results[name], "mean")
    } == set()
    assert results[name]["score"] == 13


@pytest.mark.parametrize("name", ["unclosed-bracket", "break-outside-loop", "full-width-bracket"])
def test_a_syntax_error_gives_its_line(results, name):
    body = COSTS_ONE_EXERCISE[name][0]
    line = broken(body)["mean.py"].split("\n").index(f"    {body}") + 1
    assert f"mean.py, line {line}:\n    {body}" in results[name]["exercises"]["update_mean"]["feedback"]


def test_a_body_that_lost_its_indentation_is_pointed_out(results):
    assert "line 4" in results["lost-indentation"]["exercises"]["batch_mean"]["feedback"]


def test_trial_code_may_reuse_the_names_of_symbols(results):
    assert not_passed(results["trial-rebinds-symbols"], "proofs") == set()


def test_a_syntax_error_in_a_helper_is_pointed_out(results):
    feedback = results["syntax-error-in-a-helper"]["exercises"]["update_mean"]["feedback"]
    assert "tools.py, line 3:\n    return (w" in feedback


def test_a_missing_file_is_not_started(results):
    exercise = results["warning"]["exercises"]["sgd"]
    assert (exercise["status"], exercise["score"]) == ("not started", 0)
    assert "gradient_descent.py" in exercise["feedback"]


def test_feedback_names_the_earlier_answer_to_fix_first(results):
    exercise = results["builds-on-a-mistake"]["exercises"]["mean_by_rm"]
    assert exercise["fix_first"] == "mean.estimate_mean"
    assert "estimate_mean" in exercise["feedback"].splitlines()[0]


def test_a_broken_name_does_not_spoil_the_rest_of_an_import(results):
    assert results["imports-beside-a-syntax-error"]["exercises"]["mean_by_rm"]["status"] == "passed"


def test_hostile_expressions_earn_nothing_and_spare_the_rest(results):
    student = results["hostile-expressions"]
    assert not_passed(student, "proofs") == {"optimum", "gd_update"}
    assert not student["exercises"]["optimum"]["score"]
    assert not student["exercises"]["gd_update"]["score"]


def test_what_cannot_be_decided_or_graded_is_never_a_zero(results, folder):
    assert results["undecidable"]["exercises"]["own_schedule"]["score"] is None
    assert results["undecidable"]["provisional"]
    absent = results["nothing-to-grade"]
    assert (absent["status"], absent["score"]) == ("not graded", None)
    assert absent["reason"]
    with (folder / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    assert not re.fullmatch(r"[\d.]+", rows["nothing-to-grade"]["score"])


@pytest.mark.parametrize("name", ["missing", "empty"])
def test_a_path_with_nothing_in_it_gets_one_line(tmp_path, name):
    (tmp_path / "empty").mkdir()
    done = grader("grade", tmp_path / name, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    assert name in done.stderr
    assert not (tmp_path / "out").exists()


def test_the_exit_code_says_whether_everyone_was_graded(tmp_path):
    write_class(tmp_path / "class", {"wrong": broken("return 0")})
    assert grader("grade", tmp_path / "class", "--out", tmp_path / "out").returncode == 0
    write_class(tmp_path / "class", {"pdf": OTHERS["nothing-to-grade"]})
    assert grader("grade", tmp_path / "class", "--out", tmp_path / "out").returncode == 1
    assert read_results(tmp_path / "out")["wrong"]["score"] == 10
