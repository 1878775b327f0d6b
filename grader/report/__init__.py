"""Results as people read them: pages, a spreadsheet and the terminal."""
