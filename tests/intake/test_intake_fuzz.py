"""Mutated downloads, names, notebooks and metadata. Set FUZZ_CASES for a longer run."""

import json
import os
import random
import time
from dataclasses import asdict

import pytest
from helpers import all_work
from platforms import PLATFORMS, Person, as_bytes, notebook, zipped

from grader.course import load_course
from grader.errors import UserError
from grader.intake import read_submissions

CASES = int(os.environ.get("FUZZ_CASES", 150))
CODE = "from . import tools\nfrom lib.a import b\n\ndef batch_mean(s):\n    '''Mean.'''\n    return b(s)\n"
STUB = 'def sgd(grad):\n    """Path."""\n    raise NotImplementedError\n'
WORK = {
    "mean.py": CODE,
    "tools.py": "import lib",
    "hw.ipynb": notebook("%time x = (1\n % 2)\n!ls", STUB, "%%time\n  a?"),
    "more.zip": zipped({"lib/__init__.py": "from .. import a", "lib/a.py": "", "old/mean.py": CODE}),
}
PIECES = [
    *"/\\._-,:'\"#%!?()[]{}*&\n\r\t\0\x1b 0张é²٣\u2028",
    *(
        "../",
        '"""',
        "\\ud800",
        "9" * 30,
        ".zip",
        ".py",
        ".ipynb",
        "__init__",
        "exercises/",
        "grader/",
        "mean",
    ),
    *(
        "import ",
        "from ",
        "def ",
        "null",
        "[]",
        "{}",
        "- ",
        "? ",
        "&a ",
        "*a",
        "---\n",
        "!!binary ",
        "+99:99",
    ),
]
JSON_VALUES = [None, True, 1, "", "code", "\ud800", [], [None], [[]], {}, {"cells": [1]}, [{"cells": None}]]


def folders(people):
    return {f"{p.id}/{name}": content for p in people for name, content in p.files.items()}


def nbgrader(people):
    files = {f"submitted/{p.id}/lecture6/timestamp.txt": "2024-09-24 21:26:00.1 UTC" for p in people}
    return files | {f"submitted/{p.id}/lecture6/{n}": text for p in people for n, text in p.files.items()}


def mutated(data, rng):
    """Text or bytes, with a few stretches replaced, repeated or cut."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 1, 2, 4, 20])
        piece = rng.choice(PIECES)
        if isinstance(data, bytes):
            piece = rng.choice([piece.encode(), rng.randbytes(end - start), b"\xff" * (end - start)])
        data = data[:start] + rng.choice([piece, piece, data[:0], data[start:end] * 9]) + data[end:]
    return data


def mutated_json(value, rng):
    if rng.random() < 0.1:
        return rng.choice(JSON_VALUES)
    if isinstance(value, dict):
        return {key: mutated_json(inner, rng) for key, inner in value.items() if rng.random() < 0.9}
    return [mutated_json(inner, rng) for inner in value] if isinstance(value, list) else value


def case(target, rng):
    work = dict(rng.sample(sorted(WORK.items()), rng.randint(1, len(WORK))))
    if target == "notebooks":
        work["hw.ipynb"] = json.dumps(mutated_json(json.loads(WORK["hw.ipynb"]), rng))
    people = [Person(f"2024000{n}", "张 三", work) for n in range(rng.randint(1, 3))]
    files = rng.choice([*PLATFORMS.values(), folders, nbgrader, lambda _: work])(people)
    if target == "names":
        files = {mutated(name, rng) if rng.random() < 0.5 else name: text for name, text in files.items()}
        files = {name: text for name, text in files.items() if name.partition("\0")[0]}
    if target == "contents":
        files = {name: mutated(as_bytes(t), rng) if rng.random() < 0.5 else t for name, t in files.items()}
    archive = zipped(files, rng.choice([None, "utf-8", "gb18030"]))
    return mutated(archive, rng) if target == "zip" else archive


@pytest.mark.parametrize("target", ["zip", "names", "contents", "notebooks"])
def test_mutated_input_gives_submissions_or_one_line(tmp_path, target):
    course, path = load_course(), tmp_path / "download.zip"
    for seed in range(CASES):
        path.write_bytes(case(target, random.Random(seed)))
        start = time.process_time()
        try:
            intake = read_submissions(path, course)
        except UserError as error:
            assert len(str(error).splitlines()) == 1, seed
            continue
        submissions = all_work(intake)
        assert time.process_time() - start < 1, seed
        ids = [submission.id for submission in submissions]
        assert ids == sorted(set(ids)) and all(ids), seed
        assert json.dumps([asdict(item) for item in submissions + intake.strays], ensure_ascii=False).encode()
        for submission in submissions:
            assert bool(submission.problem) != bool(submission.sources), seed
            assert bool(submission.sources) == any(note.fate == "graded" for note in submission.files), seed
            assert not any("\0" in source.text for source in submission.sources.values()), seed
