"""Empirical Bayes tests of the edges, which the default methods use. docs/self-tuning.md has the equations."""

from edgewright.selectors.edge_tests.estimates import PairEstimates, estimate_pairs, shrinkage_as_ridge
from edgewright.selectors.edge_tests.rounds import Refitter
from edgewright.selectors.edge_tests.selector import EdgeTests

__all__ = ["EdgeTests", "PairEstimates", "Refitter", "estimate_pairs", "shrinkage_as_ridge"]
