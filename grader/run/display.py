"""Values as feedback shows them."""

from typing import Any

import numpy as np

_SHOWN = 6


def show(value: Any, digits: int = 5) -> str:
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        more = ", ..." if len(value) > _SHOWN else ""
        return f"[{', '.join(show(item, digits) for item in value[:_SHOWN])}{more}]"
    # Adding zero turns -0.0 into 0.0.
    return f"{value + 0.0:.{digits}g}" if isinstance(value, float | np.ndarray) else str(value)
