"""Each edge's probability, standard error and 95% interval, in the units of its weight."""

import numpy as np

from edgewright.extend import Floats, Graph, kernels
from edgewright.selectors.edge_tests.beliefs import EdgeBeliefs

#: An interval leaves this much out at each end, and a normal one this many standard errors.
_TAIL, _NORMAL_QUANTILE = 0.025, 1.959963984540054


def edge_columns(beliefs: EdgeBeliefs, graph: Graph) -> dict[str, Floats]:
    """The intervals are the posterior's, so they allow for an edge having been picked for its size, or being false.

    The empirical null guards the probabilities alone. Many faint edges widen it too, and they blur no strong one.
    """
    edges, model, fullest = graph.point.edges, beliefs.model, graph.predictive or graph.point
    (posterior, units), certain = beliefs.posterior(edges, inflated=False), beliefs.certain[edges]
    centre, errors = graph.point.parameters[edges], beliefs.estimates.errors[edges]
    probability = beliefs.probability[np.searchsorted(beliefs.index, edges)]
    ends = np.array([posterior.with_probability(probability).quantile(level) * units for level in (_TAIL, 1 - _TAIL)])
    ends = np.where(certain, centre + np.outer([-_NORMAL_QUANTILE, _NORMAL_QUANTILE], errors), ends)

    (heads, tails), diagonal = kernels.pairs.ends_of(edges, beliefs.p), fullest.matrix().diagonal()
    slopes = model.edge_weights(np.ones(len(edges)), diagonal[heads], diagonal[tails])
    weights, ends, errors = graph.point.edge_weights(), slopes * ends, np.abs(slopes) * errors
    if model.weights_are_correlations:
        # Part of a strong entry's error cancels against the diagonal's. Fisher's, which needs no sparsity, bounds it.
        degrees = np.bincount(np.concatenate(kernels.pairs.ends_of(fullest.edges, beliefs.p)), minlength=beliefs.p)
        rows = (
            np.broadcast_to(beliefs.graph.information, len(beliefs.allowed))[edges]
            - degrees[heads]
            - degrees[tails]
            - 1
        )
        fisher = (1 - weights**2) / np.sqrt(np.maximum(rows, 1))
        ends = np.where(ends == 0, 0.0, weights + (ends - weights) * np.minimum(fisher / errors, 1)).clip(-1, 1)
        errors = np.minimum(errors, fisher)
    low, high = np.minimum(ends.min(axis=0), weights), np.maximum(ends.max(axis=0), weights)
    return {
        "probability": probability,
        "error": errors,
        "low": (low.clip(min=0) if model.nonnegative_edges else low) + 0.0,
        "high": high + 0.0,
    }
