"""All that is secret: reference solutions, hidden checks and the catalogue of answers."""
