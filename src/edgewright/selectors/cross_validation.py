"""Cross-validation."""

import math

import attrs
import numpy as np

from edgewright.extend import (
    Candidate,
    Choice,
    Data,
    Floats,
    Indices,
    InputError,
    Model,
    Origin,
    Plan,
    Samples,
    evidence_at,
    resample,
    setting,
)
from edgewright.selectors.search import Path, Refit, StrengthSelector, Trials, at_value, on_each, reference_fit
from edgewright.selectors.tunable import STRENGTH, first_guess

_FIRST_GRID = 4


@attrs.frozen
class CrossValidation(StrengthSelector):
    """The setting whose refitted edges best predict held-out rows.

    Each fold's fit does its own weighting. The held-out rows keep the weights of one pilot fit to all rows, so that
    outliers do not distort the score and every strength is judged on the same rows. Subjects, and runs of a
    series, are held out whole.
    """

    folds: int = setting(5, low=2, whole=True)
    #: Hold out one run of consecutive rows in each fold, instead of random ones.
    contiguous: bool = False
    seed: int = setting(0, whole=True)

    def refusal(self, recipe: Plan, has_rows: bool) -> str | None:
        return super().refusal(recipe, has_rows) if has_rows else "it holds rows out, and a covariance has none"

    def select(self, groups: tuple[Data, ...], recipe: Plan) -> Choice:
        whole = Path(groups, recipe)
        reference, guessed = reference_fit(groups, whole.recipe), at_value(recipe, first_guess(groups, recipe))
        parts, judges = [], []
        for data, graph in zip(groups, reference, strict=True):
            if not isinstance(data, Samples) or graph.moments.weights is None or data.n_samples < 2 * self.folds:
                raise InputError(f"{self.folds} folds need at least {2 * self.folds} rows, not {data.n_samples}.")
            parts.append([(np.setdiff1d(range(data.n_samples), held), held) for held in self._folds(data.origin)])
            evidence = evidence_at(data, guessed, graph.moments, graph.point)
            # A fold knows nothing of a subject that is held out, so a design's rows keep their pilot's mean.
            completed = evidence.completed() + (0.0 if data.origin.design else data.values - evidence.samples.values)
            judges.append((completed, graph.moments.weights * data.n_samples, data.origin))
        folds = []
        for fold in zip(*parts, strict=True):
            training, columns = resample(groups, [kept for kept, _ in fold])
            tests = [
                (Samples(table[np.ix_(held, columns)], training[0].nodes, origin.take(held)), weights[held])
                for (table, weights, origin), (_, held) in zip(judges, fold, strict=True)
            ]
            folds.append((Path(training, recipe), tests))

        def score(value: float) -> tuple[int, float]:
            edges, deviance = 0, 0.0
            refits = on_each([path for path, _ in folds], lambda path: _refits(path, value))
            for (_, tests), graphs in zip(folds, refits, strict=True):
                for (count, refit, location, coefficients), (rows, weights) in zip(graphs, tests, strict=True):
                    offsets = (
                        0.0
                        if coefficients is None or rows.origin.design
                        else at_value(recipe, value).mean.offsets(rows, coefficients)
                    )
                    edges += count
                    deviance += _deviance(refit, recipe.model, rows.values - offsets - location, weights)
            return round(edges / self.folds), deviance

        def promise(a: Candidate, b: Candidate) -> float:
            return trials.width_beside_best(a, b) if a.edges != b.edges or whole.setting != STRENGTH else 0.0

        trials = Trials("cross-validation", score)
        return trials.choose(groups, recipe, trials.minimise(whole, _FIRST_GRID, promise))

    def _folds(self, origin: Origin) -> list[Indices]:
        if self.contiguous or origin.n_clusters < self.folds:
            return np.array_split(np.arange(len(origin.positions)), self.folds)
        shuffled = np.random.default_rng(self.seed).permutation(origin.n_clusters)
        return [origin.rows_of(clusters) for clusters in np.array_split(shuffled, self.folds)]


def _refits(path: Path, value: float) -> list[tuple[int, Refit, Floats, Floats | None]]:
    """Each group's number of edges, refit, location and coefficients."""
    fitted = ((data, each, each.moments) for data, each in zip(path.groups, path.fit(value), strict=True))
    return [(len(g.point.edges), path.gaussian(data, g, m), m.location, m.coefficients) for data, g, m in fitted]


def _deviance(refit: Refit, model: Model, residuals: Floats, weights: Floats) -> float:
    """The held-out deviance at the best overall scale, which different weightings set differently."""
    if (total := float(weights.sum())) == 0:
        return 0.0
    rank = model.rank(residuals.shape[1])
    distance = float(weights @ np.vecdot(residuals @ refit.precision, residuals)) / total
    return total * (rank * (1 + math.log(distance / rank)) - refit.logdet)
