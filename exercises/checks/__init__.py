"""Public checks. In each module, the list named after an exercise holds its checks."""
