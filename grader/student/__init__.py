"""What a student runs at home: pytest, watch, hint, plot and submit."""
