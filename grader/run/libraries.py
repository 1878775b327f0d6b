"""Preparing the libraries in a server, so that no child pays for it and none waits for a person."""

import importlib
import os
import random
import re
import sys
import threading
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from grader.course import Course, mount
from grader.run.guard import keep_multiprocessing_to_threads
from grader.run.importer import PACKAGE
from grader.run.limits import RECURSION_DEPTH
from grader.submission import DATA, Source

# The core of NumPy and SymPy is always loaded. The rest, and any other library, when a submission mentions it.
_MENTIONS = {
    "numpy": r"numpy import \*|lambdify",
    "sympy": r"(simplify|solve|solveset|inequalit\w+|limit|summation|doit)\(",
    "matplotlib": r"matplotlib|pylab|mpl_toolkits|\bplot(3d|_parametric|_implicit)?\(|plotting\b.*import",
}


def libraries_for(course: Course, sources: Mapping[str, Source]) -> tuple[str, ...]:
    """The libraries to load in full for this code, whoever else is graded.

    Those that are slow to load come first, so that servers can share them.
    """
    text = "\n".join(source.text for name, source in sources.items() if not name.startswith(DATA))
    return _mentioned(tuple(course.libraries), text)


@lru_cache(maxsize=1)
def _mentioned(libraries: tuple[str, ...], text: str) -> tuple[str, ...]:
    found = (name for name in libraries if re.search(_MENTIONS.get(name, name), text))
    return tuple(sorted(found, key=("numpy", "sympy", "mpmath").__contains__))


def warm_up(public: Path, support: Sequence[str]) -> None:
    """Do once what every child would otherwise do for itself."""
    import pdb

    import numpy as np
    import sympy as sp

    from grader.run.wire import Encoder

    mount(public)
    for name in support:
        importlib.import_module(f"{PACKAGE}.{name}")
    for name in ("dataclasses", "numpy.typing", "statistics"):
        importlib.import_module(name)
    np.random.default_rng().choice(np.ones(3), 2, replace=False).mean()
    n = sp.Symbol("n", integer=True, positive=True)
    sp.Sum(sp.IndexedBase("a")[n] - sp.log(n + 1) / sp.sqrt(n) / 2, (n, 1, 2))
    sp.Interval.Lopen(0, sp.pi / 2)
    Encoder().encode([{}, 0.5, np.ones(1), sp.pi / 2])
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(RECURSION_DEPTH)
    # A breakpoint costs no points. At home, pytest stops there in a call of its own.
    sys.breakpointhook = pdb.set_trace = lambda *args, **kwargs: None
    # Stacks count as memory, and a large pool of threads must fit.
    threading.stack_size(2 * 2**20)
    keep_multiprocessing_to_threads()
    _pin_entropy()


def _pin_entropy() -> None:
    """Make unseeded generators, such as a new `default_rng()`, repeat from one grading to the next."""
    seed = random.Random.seed
    os.urandom = random._urandom = random.randbytes  # type: ignore[attr-defined]
    random.Random.seed = lambda self, a=None, version=2: seed(  # type: ignore[method-assign]
        self, random.getrandbits(128) if a is None else a, version
    )


def import_in_full(names: Sequence[str]) -> None:
    for name in names:
        importlib.import_module(name)
        # Libraries such as NumPy and SciPy load their parts on first use, which would cost every child the time.
        with suppress(Exception):
            exec(f"from {name} import *", {})
    if "sympy" in names:
        import sympy as sp

        n = sp.Symbol("n", positive=True)
        sp.solveset(sp.simplify(n / (n + 1)) > sp.limit(sp.log(n) / n, n, sp.oo), n, sp.Reals)
    if "matplotlib" in names:
        import matplotlib.pyplot as plt
        from matplotlib import font_manager, get_data_path
        from matplotlib.figure import Figure

        # A child cannot read the system's fonts, so it must not be offered them.
        fonts = font_manager.fontManager.ttflist
        fonts[:] = [font for font in fonts if Path(font.fname).is_relative_to(get_data_path())]
        plt.contour([[0, 1], [1, 2]])
        plt.legend(["warm"])
        plt.close("all")
        # Nobody sees these figures, so drawing them must neither wait nor use up the student's time.
        plt.show = lambda *args, **kwargs: plt.close("all")
        for owner, methods in (
            (plt, ["pause", "draw", "savefig", "waitforbuttonpress"]),
            (Figure, ["savefig", "tight_layout", "show"]),
        ):
            for name in methods:
                setattr(owner, name, lambda *args, **kwargs: None)
        importlib.import_module("pylab")
