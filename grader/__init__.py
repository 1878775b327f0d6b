"""The grading engine. It knows no course content and holds no secret."""
