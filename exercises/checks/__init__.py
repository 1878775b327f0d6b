"""The judges that students run too. They compare and diagnose results, and hold no solution."""
