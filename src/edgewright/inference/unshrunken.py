"""Every pair's weight without shrinkage or selection, which is what a bootstrap must resample to cover the truth."""

import contextlib

import attrs
import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.model import StencilModel
from edgewright.core.penalty import Sum
from edgewright.core.plan import Plan
from edgewright.core.reweighting import Graph
from edgewright.data.samples import Data
from edgewright.errors import NoSolutionError
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Floats, pair_count
from edgewright.selectors import External
from edgewright.selectors.edge_tests import Refitter, estimate_pairs, shrinkage_as_ridge
from edgewright.selectors.search import SEARCH_TOL, can_refit


def pair_weights(data: Data, plan: Plan, graph: Graph, units: Floats | None) -> Floats:
    """The edges refitted without a penalty, and one Newton step from there for each other pair.

    An External method, or a model that the step does not suit, gives its own weights.
    """
    point, model, p = graph.predictive or graph.point, graph.point.model, len(data.nodes)
    if isinstance(plan.selector, External) or not isinstance(model, StencilModel) or model.has_own_loss:
        weights: Floats = np.zeros(pair_count(p))
        weights[point.edges] = point.edge_weights(units)
        return weights
    allowed, graph = point.parameters != 0, attrs.evolve(graph, point=point)
    allowed[pair_count(p) :] = True
    if can_refit(graph):
        quick = plan.replace(solver=plan.fastest_solver(Sum()) or plan.solver)
        with contextlib.suppress(NoSolutionError):
            refit = Refitter(data, quick, graph)(Cost.confined(allowed), graph, SEARCH_TOL)
            graph = refit if refit.point.feasible else graph
    point = graph.point
    values = estimate_pairs(graph, model, point.edges, shrinkage_as_ridge(graph), np.ones(pair_count(p), bool)).values
    (heads, tails), units = kernels.pairs.ends_of(np.arange(len(values)), p), np.ones(p) if units is None else units
    values, diagonal = values / (units[heads] * units[tails]), point.matrix().diagonal() / units**2
    weights = model.edge_weights(
        values.clip(min=0) if model.nonnegative_edges else values, diagonal[heads], diagonal[tails]
    )
    return weights.clip(-1, 1) if model.weights_are_correlations else weights
