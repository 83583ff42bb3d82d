"""The interfaces, the recipe, the loop and the optimality check. The core imports no part."""
