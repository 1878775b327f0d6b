"""What is generated from the solutions for students: stubs, handouts and notebooks."""
