"""From what a user passes to checked samples: numbers, labels, groups, edge rules, and a first look at outliers."""
