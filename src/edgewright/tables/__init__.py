"""From what a user passes to checked data: numbers, labels and groups."""
