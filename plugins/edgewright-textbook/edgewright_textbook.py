"""A polynomial trend, the Winsorised covariance, and Fisher's test of each partial correlation."""

import attrs
import numpy as np
from scipy.special import ndtr

from edgewright import extend
from edgewright.extend import Floats


@attrs.frozen
class Polynomial(extend.Mean):
    """A trend in each column: a polynomial in the row's position."""

    degree: int = extend.setting(1, low=1, high=6, whole=True)

    def regressors(self, samples: extend.Samples) -> Floats:
        return np.vander(samples.origin.positions.astype(float), self.degree + 1, increasing=True)[:, 1:]


@attrs.frozen
class Winsorised(extend.Scatter):
    """The weighted covariance of cells that are pulled in to `cutoff` standard deviations from the mean."""

    cutoff: float = extend.setting(2.5, low=1.0)

    def moments(self, evidence: extend.Evidence, trust: extend.Trust) -> extend.Moments:
        c, p, uncertainty = self.cutoff, len(evidence.location), evidence.uncertainty(trust.shares)
        plain = extend.weighted_moments(evidence.completed, p, trust.weights)
        reach = c * np.sqrt((plain.scatter + uncertainty).diagonal())
        low, high = plain.location - reach, plain.location + reach
        # A Gaussian column keeps this share of its variance.
        kept = 1 - 2 * c * np.exp(-(c**2) / 2) / np.sqrt(2 * np.pi) + 2 * (c**2 - 1) * ndtr(-c)
        moments = extend.weighted_moments(
            lambda rows: evidence.completed(rows).clip(low, high), p, trust.weights, trust.factor / kept
        )
        return attrs.evolve(moments, scatter=moments.scatter + uncertainty)

    def information(self, evidence: extend.Evidence, trust: extend.Trust) -> float:
        return extend.effective_sample_size(trust.weights)


@attrs.frozen
class FisherTests(extend.Selector):
    """Keep the partial correlations whose z = atanh(ρ)·√(n − p − 1) passes Benjamini and Hochberg's rule."""

    level: float = extend.setting(0.05, above=True, high=1.0)

    def refusal(self, recipe: extend.Plan, has_rows: bool) -> str | None:
        signed = recipe.model.units_per_column and not recipe.model.nonnegative_edges
        return None if signed else "it tests the partial correlations of a precision matrix"

    def select(self, groups: tuple[extend.Data, ...], recipe: extend.Plan) -> extend.Choice:
        plan, p = recipe.replace(penalty=extend.Sum()), len(groups[0].nodes)
        allowed, pairs = extend.cost_of(plan, groups[0]).allowed, np.triu_indices(p, 1)
        full = extend.reweight(
            groups, plan, [extend.Cost.confined(np.ones_like(allowed))] * len(groups), None, None, plan.tol
        )
        tests, costs = [], []
        for graph in full:
            matrix = graph.point.matrix()
            correlations = (matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal())))[pairs]
            tests.append(
                2 * ndtr(-np.arctanh(np.abs(correlations)) * np.sqrt(np.maximum(graph.information - p - 1, 0)))
            )
            ranked = np.sort(tests[-1])
            bound = ranked[ranked <= self.level * np.arange(1, len(ranked) + 1) / len(ranked)].max(initial=-1.0)
            costs.append(extend.Cost.confined(allowed & np.r_[tests[-1] <= bound, np.ones(p, bool)]))
        final = extend.reweight(groups, plan, costs, None, full, plan.tol)
        graphs = (graph.with_columns(p_value=own[graph.point.edges]) for graph, own in zip(final, tests, strict=True))
        return extend.Choice(plan, tuple(graphs), None)


@extend.hookimpl
def edgewright_register(registry: extend.Registry) -> None:
    registry.add_mean("polynomial", Polynomial)
    registry.add_scatter("winsorised", Winsorised)
    registry.add_selector("fisher-tests", FisherTests)
