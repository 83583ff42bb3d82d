"""Comparisons of methods: graphs with known answers, ways to spoil their samples, scores, and the runner."""

from edgewright.study.metrics import Trial
from edgewright.study.world import World

__all__ = ["Trial", "World"]
