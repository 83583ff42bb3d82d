"""Which other columns' earlier values predict each column, and how probably."""

import math
from statistics import NormalDist

import attrs
import numpy as np

from edgewright.extend import (
    CLEAR_PROBABILITY,
    LEAST_LOG_RATIO,
    EdgePrior,
    Flags,
    Floats,
    Indices,
    expected_f_scores,
    thinned,
    within_fdr,
)
from edgewright.means.regression.filters import JITTER

#: The longest lag from one column to another.
MOST_LAGS = 3
#: The search lets in about this many false links for each column, and at most so many links, each with so many rows.
_LET_IN, _MOST_PER_COLUMN, _ROWS_PER_LINK = 0.5, 12, 10
#: A link stays in the regression from this probability on. One that is wrongly left out can make an edge false.
_LEAST_PROBABILITY = 0.25
#: A regressor with under this share of its variance left repeats the others.
_REPEATED = 1e-7
_PRIOR_ROUNDS = 2
#: The usual bound on the expected share of false links.
_FDR = 0.1


@attrs.frozen(eq=False)
class Links:
    #: Each one's source, target and lag, in the order of the targets.
    ends: Indices
    slopes: Floats
    probability: Floats
    #: How many there probably are, seen or not.
    expected: float = 0.0

    @classmethod
    def none(cls) -> "Links":
        return cls(np.empty((0, 3), int), np.empty(0), np.empty(0))

    def reported(self, fdr: float | None) -> Indices:
        """Those of the best expected F-score, less the least probable until the bound holds."""
        scores = expected_f_scores(np.sort(self.probability)[::-1], max(self.expected, self.probability.sum()))
        kept = self.probability >= scores.max(initial=0.0) / 2
        return np.flatnonzero(within_fdr(fdr or _FDR, self.probability, kept, np.zeros_like(kept)))


@attrs.frozen(eq=False)
class _Target:
    """One column's regression, from the products of all the regressors."""

    gram: Floats
    #: The regressors' products with the response, its own sum of squares, and the rows that are free.
    products: Floats
    total: float
    dof: float

    def scores(self, members: list[int]) -> Floats:
        """The signed root of the likelihood ratio for adding each regressor to the members."""
        root = np.linalg.inv(np.linalg.cholesky(self._among(members)))
        rows, response, diagonal = root @ self.gram[members], root @ self.products[members], self.gram.diagonal()
        left = diagonal - np.einsum("mk,mk->k", rows, rows)
        left[left <= _REPEATED * diagonal] = np.inf
        correlations = (self.products - response @ rows) / np.sqrt(left * max(self.total - response @ response, JITTER))
        ratios = -(self.dof - len(members)) * np.log1p(-np.minimum(correlations**2, 1 - JITTER))
        return np.asarray(np.sign(correlations) * np.sqrt(ratios.clip(min=0)))

    def slopes(self, members: list[int]) -> Floats:
        return np.linalg.solve(self._among(members), self.products[members])

    def _among(self, members: list[int]) -> Floats:
        block = self.gram[members][:, members]
        block.flat[:: len(members) + 1] += JITTER * (1 + block.diagonal())
        return block


def find_links(regressors: Floats, responses: Floats, dof: Floats) -> tuple[Links, Floats]:
    """Forward selection for each column, and then a two-groups model for the scores at each lag.

    `regressors` holds all columns at lag 1, 2, ..., and last each one's own filtered past, which `responses` already
    lacks. The second answer is what the links add to the slopes of each column's own regressors.
    """
    p, blocks = responses.shape[1], regressors.shape[1] // responses.shape[1]
    gram, products, count = regressors.T @ regressors, responses.T @ regressors, (blocks - 1) * p
    targets = [_Target(gram, products[j], float(responses[:, j] @ responses[:, j]), dof[j]) for j in range(p)]
    scores, shares = np.empty((p, count)), np.zeros((p, count))
    least = -NormalDist().inv_cdf(min(_LET_IN / count, 0.05) / 2)
    for j, target in enumerate(targets):
        own, chosen = list(range(j, blocks * p, p)), list[int]()
        scores[j] = target.scores(own)[:count]
        most = min(_MOST_PER_COLUMN, dof[j] // _ROWS_PER_LINK - blocks)
        while abs(scores[j, best := int(np.abs(scores[j]).argmax())]) > least and len(chosen) < most:
            chosen.append(best)
            before, scores[j] = scores[j].copy(), target.scores(own + chosen)[:count]
        after = scores[j] ** 2
        for link in chosen:
            alone = before if link == chosen[-1] else target.scores(own + [k for k in chosen if k != link])[:count]
            # A source that would do as well in its place shares the probability.
            rivals = np.exp(np.minimum(alone**2 - alone[link] ** 2, 0) / 2) - np.exp(
                np.minimum(after - alone[link] ** 2, 0) / 2
            )
            shares[j, link] = 1 / max(rivals.clip(min=0).sum(), 1.0)
            # Where the two are large together, as rare values can be, the product's variance is larger.
            squares = regressors[:, link] ** 2, responses[:, j] ** 2
            scores[j, link] = alone[link] / math.sqrt(
                max(squares[0] @ squares[1] / squares[0].sum() / squares[1].mean(), 1)
            )

    probability, expected = np.zeros((p, count)), 0.0
    for columns in (slice(k, k + p) for k in range(0, count, p)):
        if (entered := shares[:, columns] > 0).any():
            found, number = _probabilities(scores[:, columns], entered)
            probability[:, columns][entered], expected = found * shares[:, columns][entered], expected + number

    ends, places = np.nonzero(probability >= _LEAST_PROBABILITY)
    slopes, changes = np.empty(len(places)), np.zeros((blocks, p))
    for j in np.unique(ends):
        found = targets[j].slopes([*range(j, blocks * p, p), *places[ends == j]])
        changes[:, j], slopes[ends == j] = found[:blocks], found[blocks:]
    return Links(
        np.column_stack([places % p, ends, places // p + 1]), slopes, probability[ends, places], expected
    ), changes


def _probabilities(scores: Floats, entered: Flags) -> tuple[Floats, float]:
    """Of the pairs that entered at one lag, and the expected number of links."""
    tested = scores[~np.eye(p := len(scores), dtype=bool)]
    sample, counts = thinned(tested)
    points = tested[sample], np.ones(len(sample)), counts
    prior = EdgePrior.guess(*points, signed=True)
    for _ in range(_PRIOR_ROUNDS):
        prior = prior.refitted(*points, densest=min(1 / 2, _MOST_PER_COLUMN / p))
    found = prior.posterior(scores[entered], *np.ones((2, np.count_nonzero(entered)))).probability
    if prior.log_ratio > LEAST_LOG_RATIO:
        return found, prior.density * len(tested)
    return found * (found >= CLEAR_PROBABILITY), 0.0
