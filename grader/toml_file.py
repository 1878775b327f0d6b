"""Reading a TOML file that a person typed."""

import re
import tomllib
from pathlib import Path
from typing import Any

from grader.errors import UserError

# What a line that TOML refuses often has, and the remedy.
_SLIPS = (
    (r"=\s*\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?!:)", "A time needs its seconds, as in 2026-10-09 23:59:00."),
    (r"[“”‘’，＝：【】［］]", 'Type the plain marks " , = : [ ] in place of curly or full-width ones.'),
    (r"=\s*(True|False|TRUE|FALSE)\b", "Write true or false in small letters."),
    (r"=[\s\[]*([^\W\d]|[\d.]+\s*%|\d+[-/.]\d+[-/.])", "Put the value in double quotes."),
)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text := path.read_text("utf-8-sig"))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rpartition("\n")[2]
        remedy = next((f" {remedy}" for slip, remedy in _SLIPS if re.search(slip, line[:500])), "")
        raise UserError(f"{path} is not valid TOML: {error}.{remedy}") from error
    except ValueError as error:
        raise UserError(f"{path} is not in UTF-8: {error}.") from error
