"""What nbgrader_config.py calls. nbgrader is an extra, so this imports it late."""

import os
import sysconfig
from importlib.util import find_spec
from typing import Any

from grader.course import default_root
from grader.errors import UserError


def require_nbgrader() -> None:
    if find_spec("nbgrader") is None:
        raise UserError(
            'This command needs nbgrader. In a clone of sa-grader, run: pip install ".[nbgrader]"'
        )
    # nbgrader runs the command `alembic`, which is not on the path unless the environment is activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])


def configure(config: Any, *, course: str | None = None, trust_submissions: bool = False) -> None:
    """Make nbgrader grade our assignments confined. The keywords are the options of `grader grade`."""
    from grader.jupyter.plugins import install

    install()
    config.ConfinedAutograde.course = str(course or default_root())
    config.ConfinedAutograde.trust_submissions = trust_submissions
