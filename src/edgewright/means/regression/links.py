"""Which other columns' earlier values predict each column, and how probably."""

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
    kernels,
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
#: A regression on a random walk has the 1% point 3.43, where a normal score has 2.58, and 19 in 20 random walks have
#: n(1 − ρ) under 14 (Fuller, 1976). The excess fades as the source reverts more often than that.
_SPURIOUS, _WANDERING = 3.43 / 2.58, 14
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
        kept = self.probability >= max(scores.max(initial=0.0) / 2, _LEAST_PROBABILITY)
        return np.flatnonzero(within_fdr(fdr or _FDR, self.probability, kept, np.zeros_like(kept)))


@attrs.frozen(eq=False)
class _Target:
    """One column's regression, from the products of all the regressors."""

    gram: Floats
    diagonal: Floats
    #: The regressors' products with the response, its own sum of squares, and the rows that are free.
    products: Floats
    total: float
    dof: float
    #: For each lag but the last, its product with the same column's next one.
    neighbours: Floats
    #: What a lone lag of each column has its score divided by.
    spurious: Floats

    def scores(self, members: list[int]) -> tuple[Floats, Floats]:
        """The signed root of the likelihood ratio for adding each lag to the members, and each change between two."""
        scores = kernels.series.link_scores(
            self.gram,
            self.diagonal,
            self.neighbours,
            self.products,
            self.total,
            self.dof,
            np.array(members),
            self.spurious,
        )
        return scores[: (count := len(self.neighbours) + len(self.spurious))], scores[count:]

    def selected(self, own: list[int], least: float) -> tuple[list[int], Floats]:
        """The links that forward selection lets in, and the other lags' scores beside them.

        A source that wanders may act by its changes alone. Neither lag then shows anything without the other.
        """
        chosen, most = list[int](), min(_MOST_PER_COLUMN, self.dof // _ROWS_PER_LINK - len(own))
        while True:
            scores, changes = self.scores(own + chosen)
            best = int((sizes := np.abs(np.concatenate([scores, changes]))).argmax())
            pair = best - len(scores), best - len(scores) + len(self.spurious)
            new = [k for k in ([best] if best < len(scores) else pair) if k not in own + chosen]
            if not (new and sizes[best] > least and len(chosen) < most):
                return chosen, scores
            chosen += new

    def slopes(self, members: list[int]) -> Floats:
        block = self.gram[np.ix_(members, members)]
        return np.linalg.solve(block + np.diag(JITTER * (1 + block.diagonal())), self.products[members])


def find_links(regressors: Floats, responses: Floats, dof: Floats, reversions: Floats) -> tuple[Links, Floats]:
    """Forward selection for each column, and then a two-groups model for the scores at each lag.

    `regressors` holds all columns at lag 1, 2, ..., and last each one's own filtered past, which `responses` already
    lacks. The second answer is what the links add to the slopes of each column's own regressors.
    `reversions` is n(1 − ρ) for each column, where ρ is the sum of its filter.
    """
    p, blocks = responses.shape[1], regressors.shape[1] // responses.shape[1]
    gram, products, count = regressors.T @ regressors, responses.T @ regressors, (blocks - 1) * p
    diagonal, totals = gram.diagonal().copy(), np.einsum("tj,tj->j", responses, responses)
    neighbours, spurious = (
        gram.diagonal(p)[: count - p].copy(),
        np.sqrt(1 + (_SPURIOUS**2 - 1) * _WANDERING / np.maximum(reversions, _WANDERING)),
    )
    targets = [_Target(gram, diagonal, products[j], totals[j], dof[j], neighbours, spurious) for j in range(p)]
    scores, shares = np.empty((p, count)), np.zeros((p, count))
    least = -NormalDist().inv_cdf(min(_LET_IN / count, 0.05) / 2)
    for j, target in enumerate(targets):
        chosen, scores[j] = target.selected(own := list(range(j, blocks * p, p)), least)
        if not chosen:
            continue
        alone = np.array([target.scores(own + [k for k in chosen if k != link])[0] for link in chosen])
        found = alone[range(len(chosen)), chosen]
        # A source that would do as well in a link's place shares its probability.
        rivals, anyway = (np.exp(np.minimum(each**2 - found[:, None] ** 2, 0) / 2) for each in (alone, scores[j]))
        shares[j, chosen] = 1 / np.maximum((rivals - anyway).clip(min=0).sum(axis=1), 1.0)
        # Where the two are large together, as rare values can be, the product's variance is larger.
        together = responses[:, j] ** 2 @ regressors[:, chosen] ** 2 * len(responses) / diagonal[chosen] / totals[j]
        scores[j, chosen] = found / np.sqrt(np.maximum(together, 1))

    probability, expected = np.zeros((p, count)), 0.0
    for columns in (slice(k, k + p) for k in range(0, count, p)):
        if (entered := shares[:, columns] > 0).any():
            found, number = _probabilities(scores[:, columns], entered)
            probability[:, columns][entered], expected = found * shares[:, columns][entered], expected + number

    # One source's lags can lean on each other, so they stay or go together.
    likely = np.tile((probability >= _LEAST_PROBABILITY).reshape(p, -1, p).any(axis=1), blocks - 1)
    ends, places = np.nonzero(likely & (shares > 0))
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
