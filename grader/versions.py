"""The versions of Python and of the libraries that a grade depends on."""

import platform
from collections.abc import Mapping
from importlib import metadata

from grader.course import Course

# Hypothesis draws the cases, and the judge computes with the others.
_JUDGE_LIBRARIES = ("numpy", "sympy", "mpmath", "hypothesis")


def installed_versions(course: Course) -> dict[str, str]:
    """By name, the version of Python, of the course's libraries and of the judge's. Imports none of them."""
    libraries = dict.fromkeys((*course.libraries, *_JUDGE_LIBRARIES))
    return {"Python": platform.python_version(), **{name: _version(name) for name in libraries}}


def describe_versions(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        # Its distribution has another name, as sklearn's has. Finding that out reads every installed package.
        names = metadata.packages_distributions().get(library)
        return metadata.version(names[0]) if names else "not installed"
