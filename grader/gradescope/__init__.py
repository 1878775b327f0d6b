"""The Gradescope adapter: `package` makes the autograder's zip, and `autograde` runs inside it."""
