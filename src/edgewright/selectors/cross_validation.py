"""Cross-validation."""

import math

import attrs
import numpy as np

from edgewright.core.arrays import Floats, Indices
from edgewright.core.data import Data, Samples, resample
from edgewright.core.errors import InputError
from edgewright.core.evidence import Evidence
from edgewright.core.loop import pilot
from edgewright.core.point import Point
from edgewright.core.recipe import Recipe
from edgewright.core.selector import Candidate, Choice
from edgewright.core.settings import setting
from edgewright.selectors.search import (
    Path,
    StrengthSelector,
    Trials,
    at_strength,
    first_guess,
    on_each,
    refuse_identical_columns,
)


@attrs.frozen
class CrossValidation(StrengthSelector):
    """The strength whose refitted edges best predict held-out rows.

    Each fold's fit does its own weighting. The held-out rows keep the weights of one pilot fit to all rows, so that
    outliers do not sway the score and every strength is judged on the same rows.
    """

    folds: int = setting(5, low=2, whole=True)
    #: Hold out runs of consecutive rows, as a time series needs, instead of random ones.
    contiguous: bool = False
    seed: int = setting(0, whole=True)

    def refusal(self, recipe: Recipe, has_rows: bool) -> str | None:
        return super().refusal(recipe, has_rows) if has_rows else "it holds rows out, and a covariance has none"

    def select(self, groups: tuple[Data, ...], recipe: Recipe) -> Choice:
        whole = Path(groups, recipe)
        refuse_identical_columns(groups, at_strength(recipe, 1.0))
        reference = pilot(groups, at_strength(whole.recipe, first_guess(groups, recipe)))
        parts, judges = [], []
        for data, graph in zip(groups, reference, strict=True):
            assert isinstance(data, Samples) and graph.moments.weights is not None  # noqa: PT018
            if data.n_samples < 2 * self.folds:
                raise InputError(f"{self.folds} folds need at least {2 * self.folds} rows, not {data.n_samples}.")
            rows = np.arange(data.n_samples) if self.contiguous else self._shuffled(data.n_samples)
            parts.append([(np.setdiff1d(rows, held), held) for held in np.array_split(rows, self.folds)])
            evidence = Evidence(data, graph.moments.location, graph.point, graph.moments.cells)
            judges.append((evidence.completed(), graph.moments.weights * data.n_samples))
        folds = []
        for fold in zip(*parts, strict=True):
            training, columns = resample(groups, [kept for kept, _ in fold])
            tests = [
                (table[np.ix_(held, columns)], z[held]) for (table, z), (_, held) in zip(judges, fold, strict=True)
            ]
            folds.append((Path(training, recipe), tests))

        def score(strength: float) -> tuple[int, float]:
            edges, deviance = 0, 0.0
            refits = on_each([path for path, _ in folds], lambda path: _refits(path, strength))
            for (_, tests), graphs in zip(folds, refits, strict=True):
                for (count, point, location), test in zip(graphs, tests, strict=True):
                    edges += count
                    deviance += _deviance(point, location, *test)
            return round(edges / self.folds), deviance

        def promise(a: Candidate, b: Candidate) -> float:
            return math.log(a.value / b.value / 1.1) if trials.best in (a, b) and a.edges != b.edges else 0.0

        trials = Trials("cross-validation", score)
        return trials.choose(groups, recipe, trials.minimise(whole, 4, promise))

    def _shuffled(self, n: int) -> Indices:
        return np.random.default_rng(self.seed).permutation(n)


def _refits(path: Path, strength: float) -> list[tuple[int, Point, Floats]]:
    """Each group's number of edges, refitted point and location."""
    fitted = zip(path.groups, path.fit(strength), strict=True)
    return [(len(g.point.edges), path.refit(data, g, g.moments), g.moments.location) for data, g in fitted]


def _deviance(point: Point, location: Floats, rows: Floats, weights: Floats) -> float:
    """The held-out deviance at the best overall scale, which different weightings set differently."""
    if (total := float(weights.sum())) == 0:
        return 0.0
    residuals, rank = rows - location, point.model.rank(point.n_nodes)
    distance = float(weights @ np.vecdot(residuals @ point.matrix(), residuals)) / total
    return total * (rank * (1 + math.log(distance / rank)) - point.logdet)
