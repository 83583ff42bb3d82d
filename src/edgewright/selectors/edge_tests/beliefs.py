"""The evidence for each edge of one group, and the step that makes it agree with the graph."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from edgewright.extend import (
    Cost,
    EdgePrior,
    Flags,
    Floats,
    Graph,
    Indices,
    Posterior,
    StencilModel,
    kernels,
    pair_count,
    thinned,
)
from edgewright.selectors.edge_tests.estimates import estimate_pairs, shrinkage_as_ridge
from edgewright.selectors.edge_tests.structure import Hubs, odds_by_closeness

#: From a cost, a start and a tolerance to the fit.
Refit = Callable[[Cost, Graph, float], Graph]

#: A pair stays followed while it keeps more than this share of its estimate, and a newcomer starts at no more.
_FADED = 0.1
#: Each round lets in this many pairs at each node, from this many standard errors on.
_NEWCOMERS_PER_NODE, _LEAST_SCORE = 6, 0.5
#: The share of its estimate that an edge of the pilot starts with at most, and the bounds that keep a ridge finite.
_FIRST_SHARE, _LEAST_SHARE, _MOST_SHARE = 0.8, 1e-4, 0.999
#: The highest mean degree that the prior may expect. Beyond it, "every pair is a faint edge" would explain any data.
_HIGHEST_DEGREE = 14
#: Sizes are measured in standard errors only if that fits better by this share, plus a Bayes factor of e³ ≈ 20.
_BETTER_SHARE, _BETTER_LOG_RATIO = 0.02, 3
#: The slab's highest shape where a narrow one would shut out real edges. A Laplacian weight's error grows with it, so
#: strong edges look more alike than they are. And other groups vouch for edges whose own estimate is weak.
_WARY_SHAPE = 5.0
#: A refit's gradient must be right to this part of its own noise.
_ACCURACY = 0.03
#: Bayes factors for all pairs are read off a table of z-scores, which ends where an edge is certain.
_SCORES, _CERTAIN = np.linspace(-8, 8, 65), 25
#: EM steps for the density under new odds. Each round takes more, so they need not converge.
_LEVEL_STEPS = 4
#: Probabilities that round to 0 or 1 tie, and this much of the weights then decides.
_TIE_BREAK = 1e-6


class EdgeBeliefs:
    """What is known about one group's pairs. Those in `index` are followed, and the rest are held at zero.

    A followed pair is held by its own ridge, which shrinks its estimate to the posterior mean. So every refit is a
    convex problem, and a doubtful edge explains just as much of its neighbours' signal as it deserves to.
    """

    def __init__(self, start: Graph, model: StencilModel, refit: Refit, allowed: Flags, certain: Flags) -> None:
        self.graph, self.model, self._refit_with, self.allowed, self.certain = start, model, refit, allowed, certain
        self.p, self.tested = start.point.n_nodes, np.flatnonzero(allowed & ~certain)
        self.index, self._linear = start.point.edges, model.adjoint(start.moments.scatter)
        self.probability, self.odds = np.ones(len(self.index)), np.ones(len(allowed))
        self.ridge = shrinkage_as_ridge(start)
        self.estimates = estimate_pairs(start, model, self.index, self.ridge, self.allowed & ~self.certain)
        #: The share of each pair's estimate that shrinkage leaves.
        self.shares = np.zeros(len(allowed))
        self.shares[self.index] = np.minimum(1 / (1 + self.ridge / self.estimates.curvature[self.index]), _FIRST_SHARE)
        self.prior, self._hubs, self._sizes = EdgePrior(1 / 2, 1.0, 1.0, 0.0), Hubs(), np.ones(len(allowed))
        #: Whether the prior measures edges in their standard errors, or in the model's own units.
        self._in_errors: bool | None = None
        #: The odds by this group's own structure, before other groups have their say.
        self._structure: Floats | None = None
        self.expected_edges = self.log_ratio = 0.0
        self._refit()

    @property
    def scores(self) -> Floats:
        """How many standard errors each value lies on an edge's side of zero."""
        values = self.estimates.values
        return np.asarray((values if self.model.nonnegative_edges else np.abs(values)) / self.estimates.errors)

    def cost(self, kept: Flags | slice = slice(None)) -> Cost:
        """The ridges on those of the followed pairs that are kept. All other edges are forbidden."""
        entry, ridge = np.zeros((2, self.model.size(self.p)))
        entry[: pair_count(self.p)] = np.inf
        entry[self.index[kept]], ridge[self.index[kept]] = 0.0, self.ridge[kept]
        return Cost(entry, ridge)

    def needed(self) -> Flags:
        """The followed pairs that the rules insist on, or that keep a connected model's graph so."""
        merits = self.probability + _TIE_BREAK * self.graph.point.parameters[self.index] * self._linear[self.index]
        return np.asarray((self.certain | self._spanning_tree(self.index, merits))[self.index])

    def look(self, alone: bool, step: float) -> Flags:
        """Estimate all pairs afresh, and take a step to a new prior if `alone`. Return the pairs to follow.

        Those are the ones that are held, each node's next best ones, and enough to keep the graph connected. A common
        factor makes thousands of pairs stand out until a few of them are in, so they are let in gradually.
        """
        self.estimates = estimate_pairs(self.graph, self.model, self.index, self.ridge, self.allowed & ~self.certain)
        diagonal, scores = self.graph.point.matrix().diagonal(), self.scores
        kernels.pairs.pack_products(self.model.units(diagonal), 1.0, self._sizes)
        if alone and len(self.tested):
            sample, counts = thinned((self.estimates.values / self.estimates.errors)[self.tested])
            if self._in_errors is None:
                self._choose_unit(self.tested[sample], counts)
            wanted = self.prior.refitted(*self._standardised(self.tested[sample]), counts, self._densest)
            self.prior = self.prior.towards(wanted, step)
            self.expected_edges, self.log_ratio = (
                self.prior.density * len(self.tested) + self.certain.sum(),
                self.prior.log_ratio,
            )
        merits = np.where(self.allowed, scores, -np.inf)
        followed = self.certain | self._spanning_tree(slice(None), merits) | (self.shares > _FADED)
        # At a hub, a pair with less evidence is as likely to be an edge. Its log odds grow with about z²/2.
        merits = np.where(followed | (merits <= _LEAST_SCORE), -np.inf, merits**2 / 2 + np.log(self.odds))
        kernels.pairs.best_per_node(merits, self.p, _NEWCOMERS_PER_NODE, -np.inf, followed)
        return followed

    def learn_structure(self, damping: float) -> None:
        """Move each pair's odds towards those that come of its ends being hubs, and being close."""
        values, errors = self._standardised(self.tested)
        typical = np.full(len(_SCORES), np.median(errors))
        table = self.prior.log_bayes_factors(_SCORES * typical, typical)
        logs, base = np.zeros(len(self.allowed)), self.prior.density / (1 - self.prior.density)
        logs[self.tested] = np.interp(values / errors, _SCORES, table)
        logs[self.index] = np.where(self.certain[self.index], _CERTAIN, self.log_bayes_factors(self.index))
        factors = np.exp(np.minimum(logs, _CERTAIN))
        hubs = self._hubs.odds(factors, base * self.allowed, self.p)
        chances = self.allowed * hubs / (1 + base * hubs)
        wanted = hubs * odds_by_closeness(self.p, self.index, self.probability, chances)

        # The density was fitted as if edges lay anywhere, so its level is fitted again under these odds.
        odds, factors = base * wanted[self.tested], factors[self.tested]
        for _ in range(_LEVEL_STEPS):
            found = float((odds * factors / (1 + odds * factors)).sum())
            change = min(found, self._densest * len(odds)) / float((odds / (1 + odds)).sum())
            odds, wanted = odds * change, wanted * change
        self.expected_edges = found + self.certain.sum()
        # Likely edges raise their neighbours' odds, which makes more edges likely. Undamped, that swings to and fro.
        last = wanted if self._structure is None else self._structure
        self._structure = last * (wanted / last) ** damping
        self.odds = self._structure.copy()

    def learn(self, index: Indices, counts: Floats, chances: Floats) -> Floats:
        """Refit the prior, given each pair's chance of an edge from elsewhere. Return those as factors on its odds."""
        mean = float(counts @ chances / counts.sum())
        odds, prior = (
            chances / (1 - chances) * (1 / mean - 1),
            attrs.evolve(self.prior, density=min(mean, self._densest), narrowest=_WARY_SHAPE),
        )
        self.prior = prior.refitted(*self._standardised(index), counts, self._densest, odds)
        self.expected_edges = prior.density * len(self.tested) + self.certain.sum()
        return odds

    def log_bayes_factors(self, index: Indices) -> Floats:
        return self.prior.log_bayes_factors(*self._standardised(index))

    def posterior(self, index: Indices, inflated: bool = True) -> tuple[Posterior, Floats]:
        """Of some pairs, and the unit that it is in."""
        prior = self.prior if inflated else attrs.evolve(self.prior, inflation=1.0)
        return prior.posterior(*self._standardised(index), self.odds[index]), self._units(index)

    def update(self, followed: Flags, damping: float) -> float:
        """Move the followed pairs towards their posterior means, and return how far from them they were."""
        self.index = index = np.flatnonzero(followed)
        (posterior, units), certain, shares = self.posterior(index), self.certain[index], self.shares[index]
        self.probability, values = np.where(certain, 1.0, posterior.probability), self.estimates.values[index]
        wanted = np.divide(posterior.mean * units, values, out=np.zeros(len(index)), where=values != 0)
        steps = np.where(certain, 1.0, wanted.clip(_LEAST_SHARE, _MOST_SHARE)) - shares
        self.shares[:] = 0.0
        self.shares[index] = np.where(certain, 1.0, np.minimum(shares + damping * steps, _FADED + 2 * shares))
        self._refit()
        return math.sqrt(
            ((steps * values / self.estimates.errors[index]) ** 2).sum() / max(self.probability.sum(), 1.0)
        )

    @property
    def _densest(self) -> float:
        return min(1 / 2, _HIGHEST_DEGREE * self.p / 2 / len(self.tested))

    def _choose_unit(self, sample: Indices, counts: Floats) -> None:
        """Weights in columns of very different scales are alike only when measured in their standard errors."""
        priors = []
        for self._in_errors in False, True:
            points = *self._standardised(sample), counts
            guess = EdgePrior.guess(*points, not self.model.nonnegative_edges)
            guess = attrs.evolve(guess, narrowest=_WARY_SHAPE) if self.model.nonnegative_edges else guess
            # So early, the pilot's misfit looks like a wide null, under which neither unit would show any edges.
            priors.append(guess.at_stated_errors(*points, self._densest))
        self._in_errors = priors[1].log_ratio > (1 + _BETTER_SHARE) * priors[0].log_ratio + _BETTER_LOG_RATIO
        self.prior = priors[self._in_errors]

    def _units(self, index: Indices) -> Floats:
        return (self.estimates.errors if self._in_errors else self._sizes)[index]

    def _standardised(self, index: Indices) -> tuple[Floats, Floats]:
        units = self._units(index)
        return self.estimates.values[index] / units, self.estimates.errors[index] / units

    def _refit(self) -> None:
        self.ridge = (1 / self.shares[self.index] - 1) * self.estimates.curvature[self.index]
        self.graph = self._refit_with(self.cost(), self.graph, _ACCURACY * self.estimates.noise)

    def _spanning_tree(self, index: Indices | slice, merits: Floats) -> Flags:
        """The best spanning tree among some pairs, if the model's graph must be connected."""
        tree = np.zeros(len(self.allowed), bool)
        if self.model.ignores_level:
            lengths = np.full(len(tree), np.inf)
            lengths[index] = -merits
            kernels.graphs.spanning_tree(lengths, self.p, tree)
        return tree
