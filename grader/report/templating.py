"""The Jinja environment of both pages."""

from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import TYPE_CHECKING

from grader.i18n import _
from grader.text import count, points, visible

if TYPE_CHECKING:
    from jinja2 import BytecodeCache, Environment, Template
    from jinja2.bccache import Bucket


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
        bytecode_cache=_bytecode_cache(),
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["_"] = _
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(points=points, counted=count, visible=visible)
    return environment


def _bytecode_cache() -> "BytecodeCache":
    """Keeps compiled templates beside this module's own bytecode, since compiling them takes a tenth of a second."""
    import jinja2

    class Cache(jinja2.FileSystemBytecodeCache):
        """Like Python's own, it is passed over where it is damaged or cannot be written."""

        def get_source_checksum(self, source: str) -> str:
            """Jinja notices a change of template or of Python, but not of its own version or of this module."""
            return super().get_source_checksum(
                jinja2.__version__ + Path(__file__).read_text("utf-8") + source
            )

        def load_bytecode(self, bucket: "Bucket") -> None:
            with suppress(Exception):
                super().load_bytecode(bucket)

        def dump_bytecode(self, bucket: "Bucket") -> None:
            with suppress(OSError):
                super().dump_bytecode(bucket)

    return Cache(str(Path(cache_from_source(__file__)).parent), "%s.jinja.pyc")


def template(name: str) -> "Template":
    """The template of this name. Jinja is imported, and the template compiled, when it is first asked for."""
    return _environment().get_template(name)
