"""Each pair's estimate and standard error, by one Newton step from a fit (as in Janková and van de Geer, 2015)."""

import functools

import attrs
import numpy as np

from edgewright.extend import Flags, Floats, Graph, Indices, StencilModel, kernels, pair_count, side_by_side

_NODES_PER_TASK = 128
#: The least share of the information that a pair is taken to have, which keeps its standard error finite.
_LEAST_SHARE = 1e-6


@attrs.frozen(eq=False)
class PairEstimates:
    """Without the pair's own shrinkage, and with the edges at its two ends free to adapt."""

    values: Floats
    errors: Floats
    #: The objective's second derivative along the pair.
    curvature: Floats
    #: The least standard error of a tested pair's gradient, in the residual's units. Collinearity makes it small.
    noise: float


def shrinkage_as_ridge(graph: Graph) -> Floats:
    """For each edge, the ridge that would hold it where its penalty does."""
    point, edges = graph.point, graph.point.edges
    return np.abs((point.model.adjoint(graph.moments.scatter) - point.fitted)[edges] / point.parameters[edges])


def estimate_pairs(graph: Graph, model: StencilModel, index: Indices, ridge: Floats, tested: Flags) -> PairEstimates:
    """x̂ = x − g/h and se = √(2/(n·h)), where the pairs in `index` can adapt, each held by its ridge.

    g is the loss's gradient, and h the part of its second derivative that the other parameters leave unexplained.
    """
    point, scatter = graph.point, graph.moments.scatter
    p, stencil = point.n_nodes, (model.ends, model.across)
    heads, tails = kernels.pairs.ends_of(np.arange(pair_count(p)), p)
    pairs, node_units = slice(len(heads)), model.units(point.inverse.diagonal())
    units, observed = node_units[heads] * node_units[tails], np.maximum(graph.observed, _LEAST_SHARE)
    inverse = np.empty_like(point.inverse)
    kernels.pairs.rescale(point.inverse, 1 / node_units, inverse)

    sides = np.concatenate([heads[index], tails[index]])
    order = np.argsort(sides, kind="stable")
    firsts, neighbours = np.searchsorted(sides[order], np.arange(p + 1)), np.r_[tails[index], heads[index]][order]
    ridges = np.tile(ridge / units[index] ** 2 / np.broadcast_to(observed, len(heads))[index], 2)[order]
    shares = functools.partial(
        kernels.newton.unexplained_shares, inverse, *stencil, model.node_parameters, firsts, neighbours, ridges
    )
    left = np.vstack(list(side_by_side(shares, np.array_split(np.arange(p), p // _NODES_PER_TASK + 1))))
    unexplained = left[heads, tails] * left[tails, heads]
    curvature = kernels.newton.hessian(point.inverse, node_units, (heads, tails), (heads, tails), *stencil)
    curvature *= units**2 * unexplained
    # Shrinkage inflates the model's variances. Errors taken from those would shrink too, and so would the edges.
    curvature *= np.minimum(model.gradient_scale(scatter) / model.gradient_scale(point.inverse), 1.0)[pairs] ** 2

    # One row's worth goes to the location. Filled cells follow the fit, so only the observed share resists a step.
    rows = np.maximum(graph.information / observed - 1, 1) * observed
    values = point.parameters[pairs] - (model.adjoint(scatter) - point.fitted)[pairs] / (curvature * observed)
    noise = np.min(np.sqrt(2 * unexplained / rows) * observed, where=tested & (observed > _LEAST_SHARE), initial=1.0)
    return PairEstimates(values, np.sqrt(2 / (rows * curvature)), curvature * observed, float(noise))
