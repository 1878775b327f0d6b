"""Bring the stubs in exercises/ up to date with the solutions. Exits 1 if they were not."""

from argparse import ArgumentParser, Namespace

from grader.commands import add_course_options, chosen_course


def configure(parser: ArgumentParser) -> None:
    add_course_options(parser)


def run(arguments: Namespace) -> int:
    from grader.publish.stubs import holds_work, stub_module

    course = chosen_course(arguments, being_edited=True)
    outdated = 0
    for module in course.modules:
        path, stub = course.public / f"{module}.py", stub_module(course, module)
        existing = path.read_text("utf-8-sig") if path.exists() else ""
        if existing == stub:
            continue
        outdated += 1
        if holds_work(existing, stub):
            print(f"{path} holds someone's work, and was left alone.")
        else:
            path.write_text(stub, "utf-8")
            print(f"Wrote {path}.")
    if not outdated:
        print("The stubs are current.")
    return 1 if outdated else 0
