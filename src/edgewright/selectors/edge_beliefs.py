"""The evidence for each edge, and the iteration that makes it agree with the graph."""

import math
from functools import partial
from typing import Any

import attrs
import numpy as np

from edgewright.extend import (
    Cost,
    Flags,
    Floats,
    Graph,
    Indices,
    Nodes,
    Problem,
    Solver,
    StencilModel,
    kernels,
    pair_count,
    side_by_side,
)
from edgewright.selectors.edge_prior import EdgePrior, thinned

#: A pair stays followed while it keeps more than this share of its estimate, and a newcomer starts at no more.
_FADED = 0.1
_NEWCOMERS_PER_NODE = 6
#: The highest mean degree that the prior may expect. Beyond it, "every pair is a faint edge" would explain any data.
_HIGHEST_DEGREE = 14


@attrs.frozen(eq=False)
class _Estimates:
    """Each pair's value and standard error, without its own shrinkage and with the nearby edges free to adapt."""

    values: Floats
    errors: Floats
    #: How many standard errors each value lies on an edge's side of zero.
    scores: Floats
    #: Two units in which the edges' sizes may be alike: the model's own, and each pair's standard error.
    units: tuple[Floats, Floats]
    #: The least standard error of a gradient, in the residual's units. Collinear columns make it very small.
    noise: float


class EdgeBeliefs:
    """What is known about one group's pairs. Those in `index` are followed, and the rest are held at zero.

    A followed pair is held by its own ridge, which shrinks its estimate to the posterior mean. So every refit is a
    convex problem, and a doubtful edge explains just as much of its neighbours' signal as it deserves to.
    """

    def __init__(self, start: Graph, nodes: Nodes, solver: Solver, allowed: Flags, certain: Flags) -> None:
        assert isinstance(start.point.model, StencilModel)
        self.model, self.nodes, self.scatter = start.point.model, nodes, start.moments.scatter
        self.p, self.pairs = len(nodes), pair_count(len(nodes))
        self.solver, self.allowed, self.certain = solver, allowed, certain
        self.ends = kernels.pairs.ends_of(np.arange(self.pairs), self.p)
        self.linear = self.model.adjoint(self.scatter)[: self.pairs]
        self.scale = self.model.gradient_scale(self.scatter)[: self.pairs]
        #: The objective times this is minus the log-likelihood.
        self.sharpness = max(float(np.max(start.information)) - 1, 1) / 2
        self.seen = np.maximum(start.information / np.max(start.information), 1e-6)
        self.point, self.index = start.point, start.point.edges
        self.ridge, self.probability = np.zeros(len(self.index)), np.ones(len(self.index))
        self.expected_edges = self.evidence = 0.0
        self.tested = np.flatnonzero(allowed & ~certain)
        self.prior: EdgePrior | None = None
        #: The share of each pair's estimate that shrinkage leaves.
        self.shares = np.zeros(self.pairs)

    def cost(self, threshold: float = 0.0) -> Cost:
        """The ridges on the edges whose probability reaches the threshold. All other edges are forbidden."""
        kept = self.probability >= threshold
        if not kept.all():
            # Probabilities that round to 0 or 1 tie, and the weights then decide.
            merits = self.probability + 1e-6 * self.point.parameters[self.index] * self.linear[self.index]
            kept |= self._spanning_tree(self.index, merits)[self.index]
        entry, ridge = np.zeros((2, self.model.size(self.p)))
        entry[: self.pairs] = np.inf
        entry[self.index[kept]], ridge[self.index[kept]] = 0.0, self.ridge[kept]
        return Cost(entry, ridge)

    def begin(self) -> None:
        """Turn the pilot's shrinkage into ridges."""
        index = self.index
        self.ridge = np.abs((self.linear[index] - self.point.fitted[index]) / self.point.parameters[index])
        self.estimates = self._estimate()
        errors = self.estimates.errors[index]
        self.shares[index] = np.minimum(1 / (1 + self.ridge * self.sharpness * errors**2), 0.8)
        self._refit()

    def look(self, alone: bool) -> Flags:
        """Estimate all pairs afresh, and refit the prior if `alone`. Return the pairs to follow."""
        self.estimates = self._estimate()
        if not alone:
            return self._follow(self.estimates.scores, self.shares > _FADED)
        sample, counts = thinned(self.estimates.scores[self.tested])
        if self.prior is None:
            priors = [self._fit_prior(unit, self.tested[sample], counts) for unit in (0, 1)]
            # Weights of very different sizes, as in columns of very different scales, fit the second unit only.
            self.unit = int(priors[1].evidence > 1.02 * priors[0].evidence + 3)
            self.prior = priors[self.unit]
        self.prior = self._fit_prior(self.unit, self.tested[sample], counts)
        self.expected_edges = self.prior.density * len(self.tested) + self.certain.sum()
        self.evidence = self.prior.evidence
        return self._follow(self.estimates.scores, self.shares > _FADED)

    def learn(self, index: Indices, counts: Floats, chances: Floats) -> Floats:
        """Refit the prior, given each pair's chance of an edge from elsewhere. Return those as factors on its odds."""
        assert self.prior is not None
        density = min(float(counts @ chances / counts.sum()), self._densest)
        odds = chances / (1 - chances) * (1 / float(counts @ chances / counts.sum()) - 1)
        prior = attrs.evolve(self.prior, density=density)
        self.prior = prior.refitted(*self._standardised(self.unit, index), counts, self._densest, odds)
        self.expected_edges = density * len(self.tested) + self.certain.sum()
        return odds

    @property
    def _densest(self) -> float:
        return min(0.5, _HIGHEST_DEGREE * self.p / 2 / len(self.tested))

    def log_ratios(self, index: Indices) -> Floats:
        assert self.prior is not None
        return self.prior.log_ratios(*self._standardised(self.unit, index))

    def update(self, followed: Flags, odds: Floats, damping: float) -> float:
        """Move the followed pairs towards their posterior means, and return how far from them they were."""
        assert self.prior is not None
        self.index = index = np.flatnonzero(followed)
        (values, errors), certain, shares = (
            self._standardised(self.unit, index),
            self.certain[index],
            self.shares[index],
        )
        posterior = self.prior.posterior(values, errors, odds[index])
        self.probability = np.where(certain, 1.0, posterior.probability)
        wanted = np.divide(posterior.mean, values, out=np.zeros(len(index)), where=values != 0)
        steps = np.where(certain, 1.0, wanted.clip(1e-4, 0.999)) - shares
        self.shares[:] = 0.0
        self.shares[index] = np.where(certain, 1.0, np.minimum(shares + damping * steps, _FADED + 2 * shares))
        self._refit()
        return math.sqrt(((steps * values / errors) ** 2).sum() / max(self.probability.sum(), 1.0))

    def _standardised(self, unit: int, index: Indices) -> tuple[Floats, Floats]:
        units = self.estimates.units[unit][index]
        return self.estimates.values[index] / units, self.estimates.errors[index] / units

    def odds_by_closeness(self) -> Floats:
        """How much likelier than usual an edge is between nodes that other edges join in 2, 3 or more steps."""
        likely = self.index[self.probability > 0.9]
        (heads, tails), graph = self.ends, np.zeros((self.p, self.p), np.float32)
        graph[heads[likely], tails[likely]] = graph[tails[likely], heads[likely]] = 1
        steps: Any = graph
        if self.p > 300:
            from scipy.sparse import csr_array

            steps = csr_array(graph)
        two = steps @ graph
        # Walks of three steps that use the pair's own edge say nothing about it.
        three = steps @ two - graph * (np.add.outer(two.diagonal(), two.diagonal()) - 1)
        kinds = np.where(two > 0, 0, np.where(three > 0, 1, 2))[heads, tails]
        pairs, edges = (
            np.bincount(kinds[self.allowed], minlength=3),
            np.bincount(kinds[self.index], self.probability, 3),
        )
        expected = pairs * edges.sum() / pairs.sum()
        # A few imagined edges and the bounds keep a small graph's chance pattern from feeding on itself.
        return np.asarray(((edges + 15) / (expected + 15)).clip(0.25, 20.0)[kinds])

    def _fit_prior(self, unit: int, sample: Indices, counts: Floats) -> EdgePrior:
        points = *self._standardised(unit, sample), counts
        prior = self.prior or EdgePrior.guess(*points, signed=not self.model.nonnegative_edges)
        return prior.refitted(*points, densest=self._densest)

    def _refit(self) -> None:
        self.ridge = (1 / self.shares[self.index] - 1) / self.estimates.errors[self.index] ** 2 / self.sharpness
        problem = Problem(self.model, self.scatter, self.cost(), self.nodes)
        # The next estimates need the gradient to be right to a small part of its own noise.
        self.point = self.solver.solve(problem, self.point, 0.03 * self.estimates.noise)

    def _follow(self, scores: Floats, held: Flags) -> Flags:
        """The pairs that are held, each node's next best ones, and enough to keep the graph connected.

        A common factor makes thousands of pairs stand out until a few of them are in, so they are let in gradually.
        """
        merits = np.where(self.allowed, scores, -np.inf)
        followed = self.certain | self._spanning_tree(slice(None), merits)
        followed |= held
        merits[followed] = -np.inf
        kernels.pairs.best_per_node(merits, self.p, _NEWCOMERS_PER_NODE, 0.5, followed)
        return followed

    def _spanning_tree(self, index: Indices | slice, merits: Floats) -> Flags:
        """The best spanning tree among some pairs, if the model's graph must be connected."""
        tree = np.zeros(self.pairs, bool)
        if self.model.ignores_level:
            lengths = np.full(self.pairs, np.inf)
            lengths[index] = -merits
            kernels.graphs.spanning_tree(lengths, self.p, tree)
        return tree

    def _estimate(self) -> _Estimates:
        """One Newton step for each pair. Its curvature is what the edges at its two ends leave unexplained."""
        model, point, (heads, tails) = self.model, self.point, self.ends
        node_units = model.units(point.inverse.diagonal())
        units = node_units[heads] * node_units[tails]
        inverse = np.empty_like(point.inverse)
        kernels.pairs.rescale(point.inverse, 1 / node_units, inverse)

        sides = np.concatenate([heads[self.index], tails[self.index]])
        order = np.argsort(sides, kind="stable")
        firsts = np.searchsorted(sides[order], np.arange(self.p + 1))
        neighbours = np.concatenate([tails[self.index], heads[self.index]])[order]
        ridge = np.tile(self.ridge / units[self.index] ** 2, 2)[order]
        stencil = model.ends, model.across
        shares = partial(
            kernels.newton.unexplained_shares, inverse, *stencil, model.node_parameters, firsts, neighbours, ridge
        )
        left = np.vstack(list(side_by_side(shares, np.array_split(np.arange(self.p), self.p // 128 + 1))))
        curvature = kernels.newton.hessian(point.inverse, node_units, self.ends, self.ends, *stencil) * units**2
        unexplained = left[heads, tails] * left[tails, heads]
        curvature *= unexplained
        # Shrinkage inflates the model's variances. Errors taken from those would shrink too, and so would the edges.
        curvature *= np.minimum(self.scale / model.gradient_scale(point.inverse)[: self.pairs], 1.0) ** 2

        values = point.parameters[: self.pairs] - (self.linear - point.fitted[: self.pairs]) / curvature
        errors = (self.sharpness * self.seen * curvature) ** -0.5
        noise = math.sqrt(unexplained.min() / self.sharpness)
        sizes = model.units(point.matrix().diagonal())
        scores = (values if model.nonnegative_edges else np.abs(values)) / errors
        return _Estimates(values, errors, scores, (sizes[heads] * sizes[tails], errors), noise)
