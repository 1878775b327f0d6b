"""Translation of everything that a student reads."""

import gettext
from pathlib import Path

LANGUAGES = ("en", "zh_CN")
DOMAIN = "messages"
ENGINE_LOCALE = Path(__file__).parent / "locale"

_catalogue = gettext.NullTranslations()


def use_language(language: str, *course_locales: Path) -> None:
    """Translate from now on, by the course's catalogues first and then the engine's."""
    global _catalogue
    _catalogue = gettext.NullTranslations()
    for folder in (*course_locales, ENGINE_LOCALE):
        _catalogue.add_fallback(gettext.translation(DOMAIN, folder, [language], fallback=True))


def _(message: str, /, **fields: object) -> str:
    """The message in the student's language, with its {fields} filled in."""
    translated = _catalogue.gettext(message)
    return translated.format(**fields) if fields else translated


def N_(message: str) -> str:
    """Mark a message that is translated later, when the language is known."""
    return message
