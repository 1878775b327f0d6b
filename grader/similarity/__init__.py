"""Finding work that is too alike for chance, and the evidence for it. See docs/similarity.md.

Each submission is reduced to passages of hashed marks (`passages`), without what the course hands out (`course_code`).
`weighing` says how unlikely two works' shared marks are, and `scales` applies that to one class. `search` finds the
works to weigh, and `evidence` words what it finds.
"""
