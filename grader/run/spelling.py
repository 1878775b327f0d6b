"""The name that a student may have meant. This runs beside their code, where the names are known."""

import difflib
import traceback


def suggestion(error: BaseException) -> str:
    """An ending for the error's message, as Python's own tracebacks have. Empty if no name is close."""
    if isinstance(error, AttributeError) and error.name:
        names = dir(error.obj)
    elif isinstance(error, NameError) and error.name:
        *_outer, (frame, _line) = traceback.walk_tb(error.__traceback__)
        names = [*frame.f_builtins, *frame.f_globals, *frame.f_locals]
    else:
        return ""
    # A short name is close to many others, so the first letter must agree.
    known = {
        name.lower(): name
        for name in names
        if name != error.name and name[:1].lower() == error.name[0].lower()
    }
    nearest = difflib.get_close_matches(error.name.lower()[:50], known, 1, 0.8)
    return f". Did you mean: '{known[nearest[0]]}'?" if nearest else ""
