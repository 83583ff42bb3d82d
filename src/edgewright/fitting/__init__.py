"""From a recipe and a table to a resolved plan, and its run."""
