"""The stability approach to regularisation selection (Liu, Roeder and Wasserman, 2010)."""

import math

import attrs
import numpy as np

from edgewright.extend import (
    Choice,
    Data,
    Indices,
    InputError,
    Origin,
    Plan,
    Samples,
    kernels,
    listing,
    pair_count,
    pair_index,
    resample,
    setting,
)
from edgewright.selectors.search import GRID_TOP, REACH, Path, StrengthSelector, Trials, loss, on_each
from edgewright.selectors.tunable import STRENGTH, first_guess, left_out

#: The strength falls by this factor, to at most this part of its first guess, and is then found to within this ratio.
_STEP, _WEAKEST, _PRECISION = 1.5, 1 / 100, 1.06
#: The paper's subsamples have 10√n rows. For a small table, huge takes 80% of them.
_ROOT_ROWS, _MOST_SHARE, _FEWEST_ROWS = 10, 0.8, 5
#: An edge that is still unsettled at this tolerance is too weak to matter to a mean over all pairs.
_ROUGH_TOL = 2e-3


@attrs.frozen
class StARS(StrengthSelector):
    """The weakest penalty at which the edges are still stable across subsamples.

    With θ the share of subsamples that have an edge, the instability is the mean of 2θ(1 − θ) over all pairs.
    A subsample has 10√n rows, or 80% of them if that is fewer. Subjects, and runs of a series, are drawn whole.
    """

    #: The instability that is tolerated.
    beta: float = setting(0.05, above=True, high=0.5)
    subsamples: int = setting(20, low=2, whole=True)
    seed: int = setting(0, whole=True)

    def refusal(self, recipe: Plan, has_rows: bool) -> str | None:
        if others := set(left_out(recipe)) - {STRENGTH}:
            return f"it only chooses a strength, so give {listing(others)}"
        return super().refusal(recipe, has_rows) if has_rows else "it draws rows, and a covariance has none"

    def select(self, groups: tuple[Data, ...], recipe: Plan) -> Choice:
        rng, p = np.random.default_rng(self.seed), len(groups[0].nodes)
        rough = recipe.replace(tol=max(recipe.tol, _ROUGH_TOL))
        sizes, origins = [int(data.n_samples) for data in groups], [d.origin for d in groups if isinstance(d, Samples)]
        if min(sizes) < _FEWEST_ROWS:
            raise InputError(f"StARS needs at least {_FEWEST_ROWS} rows, not {min(sizes)}.")
        draws = []
        for _ in range(self.subsamples):
            subsamples, columns = resample(groups, [_subsample(origin, rng) for origin in origins])
            draws.append((Path(subsamples, rough), columns))

        def score(strength: float) -> tuple[int, float]:
            shares = np.zeros((len(groups), pair_count(p)))
            found = on_each([path for path, _ in draws], lambda path: [each.point.edges for each in path.fit(strength)])
            for (_, columns), graphs in zip(draws, found, strict=True):
                for share, edges in zip(shares, graphs, strict=True):
                    heads, tails = kernels.pairs.ends_of(edges, len(columns))
                    share[pair_index(columns[heads], columns[tails], p)] += 1 / self.subsamples
            return round(float(shares.sum())), float((2 * shares * (1 - shares)).mean())

        trials, whole = Trials("StARS", score), Path(groups, recipe)
        guess = first_guess(draws[0][0].groups, recipe)
        # A nearly complete graph is stable too, so the search comes down from the sparsest one.
        stable = trials.add(GRID_TOP * guess)
        while stable.value < REACH * guess and not whole.is_empty(stable):
            stable = trials.add(2 * stable.value)
            if recipe.model.ignores_level and loss(stable) <= self.beta:
                break
        # In a small graph, the first real edges alone pass β as they enter. Stability may return once they are in.
        candidate = trials.candidates[-1]
        while candidate.value > _WEAKEST * guess and candidate.edges is not None:
            if loss(candidate) > self.beta and candidate.edges >= p * len(groups):
                break
            candidate = trials.add(candidate.value / _STEP)
        tried = trials.candidates
        end = next(
            (k for k, c in enumerate(tried) if loss(c) > self.beta and (c.edges or 0) >= p * len(groups)), len(tried)
        )
        place = max((k for k in range(end) if loss(tried[k]) <= self.beta), default=0)
        stable, candidate = tried[place], tried[min(place + 1, len(tried) - 1)]
        while candidate.value * _PRECISION < stable.value:
            middle = trials.add(math.sqrt(stable.value * candidate.value))
            stable, candidate = (middle, candidate) if loss(middle) <= self.beta else (stable, middle)
        return trials.choose(groups, recipe, stable)


def _subsample(origin: Origin, rng: np.random.Generator) -> Indices:
    rows = int(min(_ROOT_ROWS * math.sqrt(n := len(origin.positions)), _MOST_SHARE * n))
    return origin.rows_of(rng.choice(origin.n_clusters, max(rows * origin.n_clusters // n, 1), replace=False))
