"""Translation of everything that a student reads."""

import gettext
import re
from functools import cache
from pathlib import Path

DOMAIN = "messages"
ENGINE_LOCALE = Path(__file__).parent / "locale"
# Those that the engine's own messages come in. A course may be in any other: what has no translation stays as written.
LANGUAGES = ("en", *sorted(path.parent.name for path in ENGINE_LOCALE.glob("*/LC_MESSAGES")))
LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(_[A-Za-z]{2,4})?")

_catalogue = gettext.NullTranslations()


def use_catalogue(catalogue: gettext.NullTranslations) -> None:
    """Have `_` translate by this from now on."""
    global _catalogue
    _catalogue = catalogue


@cache
def find_catalogue(language: str, *course_locales: Path) -> gettext.NullTranslations:
    """The translations into this language: the course's first, and then the engine's."""
    chain = gettext.NullTranslations()
    for folder in (*course_locales, ENGINE_LOCALE):
        chain.add_fallback(gettext.translation(DOMAIN, folder, [language], fallback=True))
    return chain


def _(message: str, /, **fields: object) -> str:
    """The message in the student's language, with its {fields} filled in."""
    # For an empty message, gettext gives the catalogue's header.
    translated = message and _catalogue.gettext(message)
    return translated.format(**fields) if fields else translated


def N_(message: str) -> str:
    """Mark a message that is translated later, when the language is known."""
    return message
