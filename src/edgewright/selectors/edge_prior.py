"""A prior for the edges, learned from all pairs at once (empirical Bayes)."""

import math

import attrs
import numpy as np

from edgewright.extend import Floats, Indices

#: The slab is laid out as Gaussian bumps whose centres rise by this factor, and whose widths follow them.
_RATIO, _WIDTH = 1.35, 0.16
#: The bounds on the slab's gamma shape. A smaller one would pile up at zero, where it cannot be told from no edge.
_SHAPES = 2.5, 5.0
#: The least mean size, in standard errors. Edges any smaller could not be told from noise.
_LEAST_MEAN = 1.0
_FITTED_POINTS = 400
_EM_STEPS = 10


@attrs.frozen(eq=False)
class Posterior:
    probability: Floats
    mean: Floats


@attrs.frozen(eq=False)
class EdgePrior:
    """With probability `density` a pair is an edge, with a gamma-distributed size. Otherwise it is exactly zero."""

    density: float
    mean: float
    shape: float
    #: The share of edges whose parameter is negative.
    negative: float
    #: The log-likelihood ratio of this prior over having no edges.
    evidence: float = 0.0

    @classmethod
    def guess(cls, estimates: Floats, errors: Floats, counts: Floats, signed: bool) -> "EdgePrior":
        sizes = np.abs(estimates) if signed else estimates
        clear = sizes > 3 * errors
        mean = float(np.average(sizes[clear], weights=counts[clear]) if clear.any() else 3 * np.median(errors))
        return cls((counts[clear].sum() + 1) / (counts.sum() + 2), mean, _SHAPES[0], 0.5 * signed)

    def refitted(
        self, estimates: Floats, errors: Floats, counts: Floats, densest: float, odds: Floats | None = None
    ) -> "EdgePrior":
        """EM steps on normal estimates with known standard errors, each of which stands for `counts` pairs.

        With `odds`, which multiply each pair's prior odds, only the edges' sizes are learned.
        """
        typical = math.exp(float(counts @ np.log(errors) / counts.sum()))
        centres = self._centres(estimates, errors)
        logs = _log_likelihoods(estimates, errors, centres)
        if odds is not None:
            logs[:, 0] -= np.log(odds)
        peaks = logs.max(axis=1)
        likelihoods, sizes = np.exp(logs - peaks[:, None]), np.abs(centres[1:])
        prior, log_sizes, total = self, np.log(sizes), float(counts.sum())
        for _ in range(_EM_STEPS):
            weights = prior._weights(centres)
            members = (weights * ((counts / (likelihoods @ weights)) @ likelihoods))[1:]
            edges = float(members.sum())
            mean = float(members @ sizes) / edges
            # The gamma distribution's shape is nearly 1/(2s) + 1/6, with s the log of the mean less the mean log.
            shape = 1 / max(2 * (math.log(mean) - float(members @ log_sizes) / edges), 1e-9) + 1 / 6
            prior = EdgePrior(
                min((edges + 0.1) / (total + 1), densest) if odds is None else self.density,
                max(mean, _LEAST_MEAN * typical),
                min(max(shape, _SHAPES[0]), _SHAPES[1]),
                self.negative and (float(members[centres[1:] < 0].sum()) + 2) / (edges + 4),
            )
        likelihood = float(counts @ (np.log(likelihoods @ prior._weights(centres)) + peaks))
        return attrs.evolve(prior, evidence=likelihood - float(counts @ logs[:, 0]))

    def posterior(self, estimates: Floats, errors: Floats, odds: Floats) -> Posterior:
        """`odds` multiplies each pair's prior odds of being an edge."""
        centres = self._centres(estimates, errors)
        logs = _log_likelihoods(estimates, errors, centres) + np.log(self._weights(centres))
        logs[:, 0] -= np.log(odds)
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        pull = (_WIDTH * centres) ** 2 / ((_WIDTH * centres) ** 2 + errors[:, None] ** 2)
        return Posterior(1 - shares[:, 0], np.vecdot(shares, centres + pull * (estimates[:, None] - centres)))

    def log_ratios(self, estimates: Floats, errors: Floats) -> Floats:
        """The log Bayes factor of an edge over none."""
        centres = self._centres(estimates, errors)
        logs = _log_likelihoods(estimates, errors, centres)
        slab = logs[:, 1:] + np.log(self._weights(centres)[1:] / self.density)
        peaks = slab.max(axis=1)
        return np.asarray(np.log(np.exp(slab - peaks[:, None]).sum(axis=1)) + peaks - logs[:, 0])

    def _centres(self, estimates: Floats, errors: Floats) -> Floats:
        """Zero, and then the bumps."""
        low = min(self.mean / 25, max(float(errors.min(initial=np.inf)), self.mean / 1000))
        high = max(4 * self.mean, float(np.abs(estimates).max(initial=0.0)))
        sizes = low * _RATIO ** np.arange(math.ceil(math.log(high / low, _RATIO)) + 1)
        return np.concatenate([[0.0], sizes, -sizes if self.negative else []])

    def _weights(self, centres: Floats) -> Floats:
        scaled = np.abs(centres[1:]) / self.mean
        # A thin, even floor keeps a few edges that dwarf all the others from being pulled back to them.
        slab = np.exp(self.shape * (np.log(scaled) - scaled + 1)) + 1e-3 * (scaled > 1)
        slab *= np.where(centres[1:] < 0, self.negative, 1 - self.negative)
        return np.concatenate([[1 - self.density], self.density / slab.sum() * slab])


def thinned(scores: Floats) -> tuple[Indices, Floats]:
    """A few hundred of the pairs that stand for all, and how many each stands for. The highest scores count singly."""
    order = np.argsort(-scores)
    if len(order) <= _FITTED_POINTS:
        return order, np.ones(len(order))
    bounds = np.unique(np.round(len(order) * np.linspace(0, 1, _FITTED_POINTS) ** 3).astype(int))
    return order[(bounds[:-1] + bounds[1:]) // 2], np.diff(bounds).astype(float)


def _log_likelihoods(estimates: Floats, errors: Floats, centres: Floats) -> Floats:
    variances = errors[:, None] ** 2 + (_WIDTH * centres) ** 2
    return np.asarray(-0.5 * ((estimates[:, None] - centres) ** 2 / variances + np.log(variances)))
