"""Check a course: its files are right, right answers pass, mistakes are named, and its handout can be solved."""

from argparse import ArgumentParser, Namespace

from grader.commands import add_course_options, add_jobs_option, add_trust_option, chosen_course


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="modules or exercises (default: all)")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="of the grading run that is tried")
    add_jobs_option(parser)
    add_course_options(parser)
    add_trust_option(parser)


def run(arguments: Namespace) -> int:
    from grader.verify import verify

    course = chosen_course(arguments, being_edited=True)
    exercises = [
        exercise for name in arguments.names for exercise in course.modules.get(name) or [course.find(name)]
    ]
    sound = verify(
        course,
        list(dict.fromkeys(exercises)) or course.exercises,
        arguments.seed,
        arguments.jobs,
        trust=arguments.trust_submissions,
    )
    return 0 if sound else 1
