"""All that is secret: the reference solutions, each with its `@exercise`, and what those share."""
