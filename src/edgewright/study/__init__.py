"""Graphs with known answers, ways to spoil their samples, and scores."""
