"""All that a student may see: stubs, notation, lessons and public checks."""
