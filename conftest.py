"""Makes bare `pytest` check the exercises."""

from pathlib import Path

import pytest

from grader.student import plugin


def pytest_configure(config: pytest.Config) -> None:
    plugin.install(config, Path(__file__).resolve().parent)
