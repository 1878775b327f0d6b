"""Further right and wrong answers that `grader verify` tries. Each list is named after its exercise."""
