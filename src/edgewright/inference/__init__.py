"""How sure a graph is."""
