"""Running student code apart from the grader, and reading what it sends back."""
