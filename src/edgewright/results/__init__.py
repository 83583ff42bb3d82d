"""Running a recipe on checked tables, and the fits that come of it."""
