"""A prior for the edges, learned from all pairs at once: Efron's two-groups model, with an empirical null."""

import math

import attrs
import numpy as np

from edgewright.numerics.arrays import Flags, Floats, Indices
from edgewright.numerics.moments import NORMAL_MAD

#: The slab is laid out as Gaussian bumps whose centres rise by this factor. A width of half a step makes it smooth.
_RATIO, _WIDTH = 1.35, 0.16
#: The bumps run from these parts of the mean size, or from one standard error between them, to this multiple of it.
_LOW, _LOWEST, _HIGH = 1 / 25, 1 / 1000, 4
#: The bounds on the slab's gamma shape. A smaller one would pile up at zero, where it cannot be told from no edge, and
#: a larger one would be narrower than a bump. Few edges can be alike by chance, so each step of 1 takes so many.
_SHAPES, _EDGES_PER_SHAPE = (2.5, _WIDTH**-2), 4
#: The least mean size, in standard errors. Edges any smaller could not be told from noise.
_LEAST_MEAN = 1.0
#: A thin, even floor under the slab keeps a few edges that dwarf all the others from being pulled back to them.
_FLOOR = 1e-3
#: The first guess takes the pairs beyond this many standard errors for edges.
_CLEAR = 3
#: Imagined edges, in all and of each sign, which keep the shares off 0 and 1.
_IMAGINED_EDGES, _IMAGINED_SIGNS = 0.1, 2
#: The errors may be too small by a factor whose logarithm is half-normal with this scale, so that one in twenty
#: tables is a quarter out, and by at most the second. Beyond that, a common factor is the likelier cause.
_INFLATION_SCALE, _MOST_INFLATION = 0.15, 1.5
#: The factors that are tried lie about this far apart, as a logarithm, and at most so many are.
_INFLATION_STEP, _MOST_TRIALS = 0.04, 4
_FITTED_POINTS, _EM_STEPS, _BISECTIONS = 400, 10, 20
#: Pairs with a lower log-likelihood ratio over "no edges", here about 50 to 1, may be noise. Of those, only the edges
#: of the second probability are kept.
LEAST_LOG_RATIO, CLEAR_PROBABILITY = 4.0, 0.9


@attrs.frozen(eq=False)
class Posterior:
    """For each pair, a mixture of a point at zero and some Gaussians."""

    shares: Floats
    means: Floats
    spreads: Floats

    @property
    def probability(self) -> Floats:
        return np.asarray(1 - self.shares[:, 0])

    @property
    def mean(self) -> Floats:
        return np.asarray(np.vecdot(self.shares, self.means))

    def with_probability(self, probability: Floats) -> "Posterior":
        """The same distribution of sizes for an edge, at another chance of there being one."""
        slab = self.shares[:, 1:] / self.shares[:, 1:].sum(axis=1, keepdims=True)
        return attrs.evolve(self, shares=np.column_stack([1 - probability, probability[:, None] * slab]))

    def quantile(self, level: float) -> Floats:
        from scipy.special import ndtr

        def below(values: Floats) -> Floats:
            slab = ndtr((values[:, None] - self.means[:, 1:]) / self.spreads[:, 1:])
            return np.asarray(np.vecdot(self.shares[:, 1:], slab) + self.shares[:, 0] * (values >= 0))

        # By Chebyshev's inequality, the quantile lies within this many deviations of the mean.
        mean = self.mean
        variance = np.vecdot(self.shares, (self.means - mean[:, None]) ** 2 + self.spreads**2)
        reach = np.sqrt(variance / min(level, 1 - level))
        low, high, at_zero = mean - reach, mean + reach, below(np.zeros(len(mean)))
        for _ in range(_BISECTIONS):
            short = below(middle := (low + high) / 2) < level
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return np.where((at_zero - self.shares[:, 0] < level) & (level <= at_zero), 0.0, high)


@attrs.frozen(eq=False)
class EdgePrior:
    """With probability `density` a pair is an edge, with a gamma-distributed size. Otherwise it is exactly zero."""

    density: float
    mean: float
    shape: float
    #: The share of edges whose parameter is negative.
    negative: float
    #: What the standard errors are multiplied by.
    inflation: float = 1.0
    #: The highest shape that may be learned.
    narrowest: float = _SHAPES[1]
    #: The log-likelihood ratio of this prior over having no edges.
    log_ratio: float = 0.0

    @classmethod
    def guess(cls, estimates: Floats, errors: Floats, counts: Floats, signed: bool) -> "EdgePrior":
        sizes = np.abs(estimates) if signed else estimates
        clear = sizes > _CLEAR * errors
        mean = float(np.average(sizes[clear], weights=counts[clear]) if clear.any() else _CLEAR * np.median(errors))
        return cls((counts[clear].sum() + 1) / (counts.sum() + 2), mean, _SHAPES[0], signed / 2)

    def refitted(
        self, estimates: Floats, errors: Floats, counts: Floats, densest: float, odds: Floats | None = None
    ) -> "EdgePrior":
        """To normal estimates, each of which stands for `counts` pairs.

        A null that is slightly too wide looks like many faint edges, so the width that the central pairs suggest is
        tried beside the stated one. With `odds`, which multiply each pair's prior odds, the density stays.
        """
        scores = estimates / errors
        # Where edges are positive, the negative side shows the null alone.
        side = slice(None) if self.negative else scores < 0
        sizes, weights = np.abs(scores[side]), counts[side]
        median = np.quantile(sizes, 1 / 2, weights=weights, method="inverted_cdf") if len(sizes) else 0.0
        central = _bounded(float(median) / NORMAL_MAD)
        trials = np.geomspace(1, central, min(1 + round(math.log(central) / _INFLATION_STEP), _MOST_TRIALS)).tolist()
        fits = [attrs.evolve(self, inflation=each)._fitted(estimates, errors, counts, densest, odds) for each in trials]
        prior, likelihood = max(fits, key=lambda each: each[1])
        widest = _bounded(math.sqrt(counts @ scores**2 / counts.sum()))
        nulls = (
            counts @ _log_likelihoods(estimates, each * errors, np.zeros(1))[:, 0] + _log_prior(each)
            for each in {*trials, widest}
        )
        return attrs.evolve(prior, log_ratio=likelihood - float(max(nulls)))

    def towards(self, other: "EdgePrior", step: float) -> "EdgePrior":
        """The other, with only this share of the change in density and inflation, which can stand in for each other."""
        density = self.density * (other.density / self.density) ** step
        inflation = self.inflation * (other.inflation / self.inflation) ** step
        return attrs.evolve(other, density=density, inflation=inflation)

    def at_stated_errors(self, estimates: Floats, errors: Floats, counts: Floats, densest: float) -> "EdgePrior":
        """Refitted with no inflation, in the prior or the null."""
        prior, likelihood = attrs.evolve(self, inflation=1.0)._fitted(estimates, errors, counts, densest, None)
        null = counts @ _log_likelihoods(estimates, errors, np.zeros(1))[:, 0]
        return attrs.evolve(prior, log_ratio=likelihood - float(null))

    def posterior(self, estimates: Floats, errors: Floats, odds: Floats) -> Posterior:
        """`odds` multiplies each pair's prior odds of being an edge."""
        centres = self._centres(estimates, errors := self.inflation * errors)
        logs = _log_likelihoods(estimates, errors, centres) + np.log(self._weights(centres))
        logs[:, 0] -= np.log(odds)
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        pull = (_WIDTH * centres) ** 2 / ((_WIDTH * centres) ** 2 + errors[:, None] ** 2)
        means = centres + pull * (estimates[:, None] - centres)
        return Posterior(shares / shares.sum(axis=1, keepdims=True), means, np.sqrt(pull) * errors[:, None])

    def log_bayes_factors(self, estimates: Floats, errors: Floats) -> Floats:
        """Of an edge over none."""
        centres = self._centres(estimates, errors := self.inflation * errors)
        logs = _log_likelihoods(estimates, errors, centres)
        slab = logs[:, 1:] + np.log(self._weights(centres)[1:] / self.density)
        peaks = slab.max(axis=1)
        return np.asarray(np.log(np.exp(slab - peaks[:, None]).sum(axis=1)) + peaks - logs[:, 0])

    def _fitted(
        self, estimates: Floats, errors: Floats, counts: Floats, densest: float, odds: Floats | None
    ) -> tuple["EdgePrior", float]:
        """EM steps at this inflation, and the log posterior that they reach."""
        centres = self._centres(estimates, errors := self.inflation * errors)
        typical, logs = (
            math.exp(float(counts @ np.log(errors) / counts.sum())),
            _log_likelihoods(estimates, errors, centres),
        )
        if odds is not None:
            logs[:, 1:] += np.log(odds)[:, None]
        peaks = logs.max(axis=1)
        likelihoods, sizes = np.exp(logs - peaks[:, None]), np.abs(centres[1:])
        prior, log_sizes, total = self, np.log(sizes), float(counts.sum())
        for _ in range(_EM_STEPS):
            weights = prior._weights(centres)
            members = (weights * ((counts / (likelihoods @ weights)) @ likelihoods))[1:]
            edges = float(members.sum())
            mean = float(members @ sizes) / edges
            # The gamma distribution's shape is nearly 1/(2s) + 1/6, with s the log of the mean less the mean log.
            shape = 1 / max(2 * (math.log(mean) - float(members @ log_sizes) / edges), 1 / _SHAPES[1]) + 1 / 6
            prior = EdgePrior(
                min((edges + _IMAGINED_EDGES) / (total + 1), densest) if odds is None else self.density,
                max(mean, _LEAST_MEAN * typical),
                min(max(shape, _SHAPES[0]), self.narrowest, _SHAPES[0] + edges / _EDGES_PER_SHAPE),
                self.negative
                and (float(members[centres[1:] < 0].sum()) + _IMAGINED_SIGNS) / (edges + 2 * _IMAGINED_SIGNS),
                self.inflation,
                self.narrowest,
            )
        likelihood = counts @ (np.log(likelihoods @ prior._weights(centres)) + peaks)
        scaling = 0.0 if odds is None else counts @ np.log1p(prior.density * (odds - 1))
        return prior, float(likelihood - scaling) + _log_prior(self.inflation)

    def _centres(self, estimates: Floats, errors: Floats) -> Floats:
        """Zero, and then the bumps."""
        low = min(_LOW * self.mean, max(float(errors.min(initial=np.inf)), _LOWEST * self.mean))
        high = max(_HIGH * self.mean, float(np.abs(estimates).max(initial=0.0)))
        sizes = low * _RATIO ** np.arange(math.ceil(math.log(high / low, _RATIO)) + 1)
        return np.concatenate([[0.0], sizes, -sizes if self.negative else []])

    def _weights(self, centres: Floats) -> Floats:
        scaled = np.abs(centres[1:]) / self.mean
        slab = np.exp(self.shape * (np.log(scaled) - scaled + 1)) + _FLOOR * (scaled > 1)
        slab *= np.where(centres[1:] < 0, self.negative, 1 - self.negative)
        return np.concatenate([[1 - self.density], self.density / slab.sum() * slab])


def thinned(scores: Floats) -> tuple[Indices, Floats]:
    """A few hundred pairs that stand for all by their z-scores, and for how many each. Extremes count singly."""
    order = np.argsort(-scores)
    if len(order) <= _FITTED_POINTS:
        return order, np.ones(len(order))
    cubes = np.linspace(0, 1, _FITTED_POINTS) ** 3
    bounds = np.unique(np.round(len(order) * cubes / (cubes + cubes[::-1])).astype(int))
    return order[(bounds[:-1] + bounds[1:]) // 2], np.diff(bounds).astype(float)


def expected_f_scores(ranked: Floats, expected_edges: float) -> Floats:
    """Of keeping each number of the most probable edges. The best keeps all those above half of its own score."""
    return np.asarray(2 * np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + expected_edges))


def within_fdr(fdr: float, probability: Floats, kept: Flags, needed: Flags) -> Flags:
    """The needed pairs, and as many of the most probable others as leave the expected false share within the bound."""
    order = np.lexsort((-probability, ~needed))[: np.count_nonzero(kept)]
    within = np.flatnonzero(np.cumsum(1 - probability[order]) <= fdr * np.arange(1, len(order) + 1))
    strict = needed.copy()
    strict[order[: within.max(initial=-1) + 1]] = True
    return strict


def _bounded(inflation: float) -> float:
    return min(max(inflation, 1.0), _MOST_INFLATION)


def _log_prior(inflation: float) -> float:
    return -((math.log(inflation) / _INFLATION_SCALE) ** 2) / 2


def _log_likelihoods(estimates: Floats, errors: Floats, centres: Floats) -> Floats:
    variances = errors[:, None] ** 2 + (_WIDTH * centres) ** 2
    return np.asarray(-((estimates[:, None] - centres) ** 2 / variances + np.log(variances)) / 2)
