"""The Jinja environment of both pages."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from grader.i18n import _
from grader.text import count, points, visible

if TYPE_CHECKING:
    from jinja2 import Environment, Template


def _harmless(value: object) -> object:
    # Markup is a subclass of str, and has been cleaned by whoever made it.
    return visible(value) if type(value) is str else value


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        auto_reload=False,
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["_"] = _
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(points=points, counted=count, visible=visible)
    return environment


def template(name: str) -> "Template":
    """The template of this name. Jinja is imported, and the template compiled, when it is first asked for."""
    return _environment().get_template(name)
