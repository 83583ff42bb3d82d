"""Another package's estimator, as a method."""

import copy
import math
from typing import Any

import attrs
import numpy as np

from edgewright.extend import (
    Choice,
    Data,
    EdgeRules,
    Floats,
    Graph,
    NoSolutionError,
    Plan,
    Point,
    Recipe,
    Samples,
    Selector,
    SettingError,
    factorise,
)
from edgewright.means import Intercept
from edgewright.models import Laplacian, Precision, Symmetric
from edgewright.scatters import EM
from edgewright.transforms import AsGiven
from edgewright.weightings import Uniform

#: What single precision leaves of an exact symmetry, or of row sums of zero, relative to the largest entry.
_ROUNDING = 1e-6


def _name_of(external: "External") -> str:
    return str(getattr(external.estimator, "__name__", type(external.estimator).__name__))


@attrs.frozen
class External(Selector):
    """Any function from rows to a matrix, or any estimator with `fit` and `precision_`. No optimality is claimed.

    It gets an array of the nodes' columns, with NaN for a missing value, and each group apart. The matrix's entries
    that are not zero are the edges. Their weights are partial correlations if it is positive definite, those of a
    Laplacian if it is one, and otherwise the entries themselves. A saved fit keeps the label, and not the estimator.
    """

    estimator: Any = attrs.field(default=None, repr=False, metadata={"stored": False})
    label: str = attrs.Factory(_name_of, takes_self=True)

    def recipe(self) -> Recipe:
        return Recipe(Precision(), selector=self, transform=AsGiven())

    def refusal(self, recipe: Plan, has_rows: bool) -> str | None:
        if isinstance(self.estimator, type) or not (callable(self.estimator) or hasattr(self.estimator, "fit")):
            return "it needs a function, or an instance of an estimator, which a saved fit or a file does not hold"
        if not has_rows:
            return "it needs the rows, and a covariance has none"
        own = Uniform(), Intercept(), EM(), EdgeRules(), ()
        given = recipe.weighting, recipe.mean, recipe.scatter, recipe.edges, recipe.penalty.terms
        return None if given == own else "it does all the fitting, so it takes no other part but a transform"

    def select(self, groups: tuple[Data, ...], recipe: Plan) -> Choice:
        answers = [self._matrix(data) for data in groups if isinstance(data, Samples)]
        matrices: list[Floats] = [(each + each.T) / 2 for each in answers]
        model, p = _model_of(matrices), len(matrices[0])
        entries = (np.r_[each[np.triu_indices(p, 1)] / model.across, each.diagonal()] for each in matrices)
        points = [Point(model, each[: model.size(p)] + 0.0, p) for each in entries]
        graphs = tuple(
            Graph(x, data.plain_moments, math.nan, data.n_samples) for x, data in zip(points, groups, strict=True)
        )
        skew = any(np.abs(each - each.T).max() > _ROUNDING * np.abs(each).max() for each in answers)
        notes = (f"The matrix of {self.label} is not symmetric, so its two triangles were averaged.",) * skew
        return Choice(recipe.replace(model=model), graphs, None, notes)

    def _matrix(self, samples: Samples) -> Floats:
        rows, p = samples.with_gaps().copy(), len(samples.nodes)
        try:
            if hasattr(self.estimator, "fit"):
                (fitted := copy.deepcopy(self.estimator)).fit(rows)
                found = fitted.precision_
            else:
                found = self.estimator(rows)
        except MemoryError:
            raise
        except Exception as error:  # A bootstrap or a study must be able to go on.
            raise NoSolutionError(f"{self.label} raised {type(error).__name__}: {error}") from error
        matrix = np.asarray(found.toarray() if hasattr(found, "toarray") else found if _is_array(found) else ())
        if matrix.shape != (p, p) or matrix.dtype.kind not in "biuf":
            given = f"{type(found).__name__} of the shape {matrix.shape}" if matrix.size else type(found).__name__
            raise SettingError(f"{self.label} must give a {p} × {p} matrix of numbers, and gave a {given}.")
        if not np.isfinite(matrix).all():
            raise NoSolutionError(f"{self.label} gave NaN or infinite values.")
        return matrix.astype(float)


def _is_array(found: object) -> bool:
    return hasattr(found, "__array__") or isinstance(found, list)


def _model_of(matrices: list[Floats]) -> Precision | Laplacian:
    def is_laplacian(matrix: Floats) -> bool:
        balanced = np.abs(matrix.sum(axis=1)).max() <= _ROUNDING * np.abs(matrix).max()
        return bool(balanced and (np.triu(matrix, 1) <= 0).all() and matrix.any())

    if all(map(is_laplacian, matrices)):
        return Laplacian()
    return Precision() if all(factorise(each.copy()) is not None for each in matrices) else Symmetric()
