"""The Jinja environment of both pages."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from grader.i18n import _
from grader.text import count, points, visible


def _harmless(value: object) -> object:
    # Markup is a subclass of str, and has been cleaned by whoever made it.
    return visible(value) if type(value) is str else value


_environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    auto_reload=False,
    finalize=_harmless,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals["_"] = _
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_environment.filters.update(points=points, counted=count, visible=visible)


def template(name: str) -> Template:
    """The template of this name, which is compiled when it is first asked for."""
    return _environment.get_template(name)
