"""The gradebook, which is what a run keeps."""
