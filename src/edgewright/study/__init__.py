"""Comparisons of methods: graphs with known answers, ways to spoil their samples, scores, and the runner."""

from edgewright.study.metrics import Trial

__all__ = ["Trial"]
