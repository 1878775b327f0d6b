"""Whether the time limit leaves room: every catalogued right answer, made to take ten times as long.

python -m benchmarks.slow_answers [FACTOR]
"""

import sys
import textwrap

from grader.course import load_course
from grader.pipeline.marker import Marker, choose_isolation
from grader.verify import known_answers, with_body

SLOWED = """\
import time
def answer({parameters}):
{body}
start = time.process_time()
result = answer({parameters})
end = start + {factor} * (time.process_time() - start)
while time.process_time() < end:
    pass
return result"""


def main() -> int:
    factor, course = float(sys.argv[1]) if sys.argv[1:] else 10, load_course()
    tried = failed = 0
    with Marker(course, 1, choose_isolation(trust=False)) as marker:
        for exercise in course.exercises:
            function = getattr(course.load(f"solutions.{exercise.module}"), exercise.name).__code__
            parameters = ", ".join(function.co_varnames[: function.co_argcount])
            for body in (body for mistake, body in known_answers(course, exercise) if not mistake):
                # A recursive answer should call its own fast self.
                inner = textwrap.indent(body.replace(f"= {exercise.name}(", "= answer("), "    ")
                slowed = SLOWED.format(parameters=parameters, body=inner, factor=factor)
                (result,) = marker.mark(with_body(course, exercise, slowed), [exercise.id])
                tried += 1
                if result.status != "passed":
                    failed += 1
                    print(f"{exercise.id}: {result.mistake}\n{inner}")
    print(f"{tried - failed} of {tried} right answers get full marks when {factor:g} times slower.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
