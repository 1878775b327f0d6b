"""Right alternatives and named mistakes, for `grader verify`. One list an exercise."""
