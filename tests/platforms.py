"""Downloads in each platform's format, made up of example students."""

import io
import json
import zipfile
from dataclasses import dataclass


@dataclass
class Person:
    id: str  # digits, which suit every platform
    name: str
    files: dict
    late: bool = False


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


class _LegacyName(zipfile.ZipInfo):
    """A name as older tools write it: in some encoding, with no flag to say which."""

    def _encodeFilenameFlags(self):
        return self.encoded, self.flag_bits & ~0x800


def zipped(files, encoding=None):
    """A zip's bytes, from a dict of contents by name or by ZipInfo."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            info = (_LegacyName if encoding else zipfile.ZipInfo)(name) if isinstance(name, str) else name
            if encoding:
                info.encoded = name.encode(encoding)
            archive.writestr(info, as_bytes(content), info.compress_type or zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_tree(root, files):
    """Write files under a folder. A name that ends in a slash is an empty folder."""
    for name, content in files.items():
        path = root / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(as_bytes(content))
    return root


def notebook(*cells):
    """A notebook's text. A cell is its code, or a dict."""
    cells = [{"cell_type": "code", "source": c.splitlines(True)} if isinstance(c, str) else c for c in cells]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def canvas(people):
    return {
        f"{p.name.lower().replace(' ', '')}{'_LATE' * p.late}_{p.id}_{9000 + number}_{name}": content
        for p in people
        for number, (name, content) in enumerate(p.files.items())
    }


def moodle(people, ending="assignsubmission_file/"):
    return {f"{p.name}_{p.id}_{ending}{name}": content for p in people for name, content in p.files.items()}


def blackboard(people, time="2024-09-24-21-26-00", word="attempt"):
    files = {}
    for p in people:
        stem = f"Lecture_6_{p.id}_{word}_{time}"
        files[f"{stem}.txt"] = f"Name: {p.name} ({p.id})\nAssignment: Lecture_6\n"
        files |= {f"{stem}_{name}": content for name, content in p.files.items()}
    return files


def brightspace(people, time="Sep 24, 2024 926 PM", separator="/"):
    return {"index.html": "<html></html>"} | {
        f"{p.id}-555 - {p.name} - {time}{separator}{name}": content
        for p in people
        for name, content in p.files.items()
    }


def chaoxing(people):
    return {f"{p.id}-{p.name}.zip": zipped(p.files, "gbk") for p in people}


def gradescope(people):
    files, metadata = {}, "---\n"
    for number, p in enumerate(people, start=700):
        metadata += (
            f"submission_{number}:\n  :submitters:\n  - :name: {p.name}\n    :sid: '{p.id}'\n"
            f"    :email: s{p.id}@example.edu\n  :created_at: 2024-09-24 21:26:00.123456000 Z\n"
        )
        files |= {f"assignment_1_export/submission_{number}/{name}": text for name, text in p.files.items()}
    return files | {"assignment_1_export/submission_metadata.yml": metadata}


PLATFORMS = {
    "Canvas": canvas,
    "Moodle": moodle,
    "Blackboard": blackboard,
    "Brightspace": brightspace,
    "Chaoxing": chaoxing,
    "Gradescope": gradescope,
}


def download(path, platform, people):
    """Write the zip that the platform would give for these people."""
    path.write_bytes(zipped(PLATFORMS[platform](people), "gbk" if platform == "Chaoxing" else None))
    return path
