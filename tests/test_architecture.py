"""Imports point one way, and the engine knows no course."""

import ast
import subprocess
import sys

from helpers import ROOT

# Each may import only from those before it.
ORDER = """
    errors text times shell student_ids toml_file i18n mistakes submission statements cells feedback results grades
    policy solution_file lessons course versions catalogue intake run checks symbolic judge store similarity report
    sheets pipeline publish student jupyter nbgrader gradescope verify commands cli __main__
"""


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_one_way():
    order = [*ORDER.split(), "__init__"]
    for path in (ROOT / "grader").rglob("*.py"):
        own = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for top, *rest in imports(path):
            assert top not in ("exercises", "solutions"), path
            if top == "grader" and rest:
                assert order.index(rest[0]) <= order.index(own), (path, rest[0])


def test_nothing_public_imports_a_secret():
    for path in (ROOT / "exercises" / "checks").glob("*.py"):
        assert "solutions" not in {top for top, *_ in imports(path)}, path


def test_help_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "grader", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "grader.cli" in loaded
    assert loaded.isdisjoint({"numpy", "sympy", "hypothesis", "rich", "jinja2", "nbgrader", "matplotlib"})
