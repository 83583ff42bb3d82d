"""The one reweighting loop: weigh the rows, form the scatter, solve, check, and repeat until settled."""

import logging
import math
from collections.abc import Sequence

import attrs
import numpy as np

from edgewright.core.arrays import Flags
from edgewright.core.collapse import check_collapse, collapse_error
from edgewright.core.context import opening_moments
from edgewright.core.cost import Cost
from edgewright.core.data import Data, Moments, Samples
from edgewright.core.errors import IdenticalColumnsError, NoSolutionError, SettingError
from edgewright.core.evidence import Evidence
from edgewright.core.pacing import Pacer
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.recipe import Recipe
from edgewright.core.solver import Solver, minimise
from edgewright.core.weighting import Trust, Weighting

logger = logging.getLogger("edgewright")

#: How closely a fit is settled when it serves only as the start of another.
ROUGH_TOL = 2e-2
_MAX_REWEIGHTINGS, _MAX_LOOKS = 500, 8


@attrs.frozen(eq=False)
class Graph:
    """One group's estimate, the moments reweighted at it, and its residual on those."""

    point: Point
    moments: Moments
    residual: float
    #: The number of Gaussian rows that would pin the scatter down as well as the weighted rows do.
    information: float

    @property
    def pair_information(self) -> float:
        """The same for a typical pair of columns, which only some rows hold together if there are gaps."""
        coverage = self.moments.coverage
        return self.information * (1.0 if coverage is None else float(coverage.mean()) ** 2)


#: One graph for each group. A single table is the case of one group.
Outcome = tuple[Graph, ...]


def settle(groups: Sequence[Data], recipe: Recipe, start: Outcome | None = None) -> Outcome:
    """Fit a recipe whose parts and settings are all filled in, from its own robust start or from an earlier outcome."""
    cost = cost_of(recipe, groups[0])
    if start is None and cost.shape is not None:
        start = pilot(groups, recipe)
    starts: Sequence[Graph | None] = start or [None] * len(groups)
    return tuple(reweight(data, recipe, cost, graph, recipe.tol) for data, graph in zip(groups, starts, strict=True))


def pilot(groups: Sequence[Data], recipe: Recipe) -> Outcome:
    """A rough, generous fit with a convex cost, in which the outliers are already set aside."""
    cost = cost_of(recipe, groups[0]).pilot(recipe.model)
    return tuple(reweight(data, recipe, cost, None, max(recipe.tol, ROUGH_TOL)) for data in groups)


def cost_of(recipe: Recipe, data: Data) -> Cost:
    assert recipe.weighting is not None
    return Cost.of(recipe.penalty, recipe.edges, recipe.model, data.nodes, recipe.weighting.penalty_factor)


def reweight(data: Data, recipe: Recipe, cost: Cost, start: Graph | None, tol: float) -> Graph:
    """The loop itself, for one group and a cost that is already laid out."""
    weighting, solver = recipe.weighting, recipe.solver
    assert weighting is not None and isinstance(solver, Solver)  # noqa: PT018

    def problem_at(moments: Moments) -> Problem:
        return Problem(recipe.model, moments.scatter, cost, data.nodes)

    iterates = isinstance(data, Samples) and weighting.iterates(data)
    moments = start.moments if start and iterates else opening_moments(data, weighting)
    point = start.point if start else None
    if not iterates or not isinstance(data, Samples):
        point, residual = minimise(problem_at(moments), solver, point, tol)
        return Graph(point, moments, residual, moments.effective_size)

    pacer, residual, cells, looking = Pacer(), 1.0, moments.cells, True
    for count in range(1, _MAX_REWEIGHTINGS + 1):
        # There is no use in solving far below the change that the next reweighting will bring.
        target = max(tol / 2, min(ROUGH_TOL / 2, residual / 30))
        try:
            problem = problem_at(moments)
            if moments.coverage is not None:
                recipe.model.check_solvable(problem.majorised(point) if point else problem)
            point, reached = minimise(problem, solver, point, target)
        except NoSolutionError as error:
            recipe.model.check_solvable(problem_at(data.plain_moments))
            if count > 1 and moments.effective_size < data.n_samples / 2:
                raise collapse_error(weighting, moments) from None
            if isinstance(error, IdenticalColumnsError):
                raise IdenticalColumnsError(f"Leaving outliers and gaps aside: {error}") from None
            raise
        evidence = Evidence(data, moments.location, point, cells)
        if looking:
            found = _find_cells(weighting, evidence)
            # Flags are yes or no, and those on the cut-off would never settle, so they are held once few change.
            looking, cells = count < _MAX_LOOKS and not _nearly_same(found, cells), found
            evidence = attrs.evolve(evidence, cells=cells)
        reweighted = reweigh(weighting, evidence)
        check_collapse(weighting, evidence, reweighted, finished=False)
        residual = problem_at(reweighted).residual(point)
        # The location is part of the estimate, and its error barely shows in the scatter.
        drift = float(np.abs((reweighted.location - moments.location) / data.profile.spread).max())
        logger.debug("Reweighting %d: residual %.1e", count, residual)
        if (residual <= tol and drift <= 10 * tol and not looking) or reached > target or count == _MAX_REWEIGHTINGS:
            break
        moments = reweighted if looking else pacer.next(moments, reweighted)
    assert point is not None
    check_collapse(weighting, evidence, reweighted, finished=True)
    # The location that is reported is the one at which the rows were last weighed.
    return Graph(
        point, attrs.evolve(reweighted, location=evidence.location), residual, _information(evidence, reweighted)
    )


def reweigh(weighting: Weighting, evidence: Evidence) -> Moments:
    trust = weighting.weigh(evidence)
    if not isinstance(trust, Trust):
        raise SettingError(
            f"{type(weighting).__name__}.weigh must return Trust(weights), not a {type(trust).__name__}."
        )
    weights = np.asarray(trust.weights, dtype=float)
    valid = weights.shape == (evidence.samples.n_samples,) and weights.min() >= 0 and 0 < weights.sum() < math.inf
    if not valid or not 0 < trust.factor < math.inf:
        raise SettingError(
            f"{type(weighting).__name__}.weigh must return a finite, non-negative weight for each row, "
            "not all zero, and a positive factor."
        )
    return evidence.moments(weights, trust.factor, weights if trust.presence is None else trust.presence)


def _find_cells(weighting: Weighting, evidence: Evidence) -> Flags | None:
    cells = weighting.find_cells(evidence)
    if cells is not None and (cells.shape, cells.dtype) != (evidence.samples.values.shape, np.dtype(bool)):
        raise SettingError(f"{type(weighting).__name__}.find_cells must return a boolean array of the table's shape.")
    return cells if cells is not None and cells.any() else None


def _nearly_same(found: Flags | None, before: Flags | None) -> bool:
    if found is None or before is None:
        return found is None
    return bool(np.count_nonzero(found != before) <= 0.05 * np.count_nonzero(found))


def _information(evidence: Evidence, moments: Moments) -> float:
    """A row sways the scatter by its weight times its distance. For Gaussian rows, E[d²] = (1 + 2/r)·E[d]²."""
    assert moments.weights is not None
    sway = moments.weights * evidence.distances
    rows = min(sway.sum() ** 2 / (sway @ sway) * (1 + 2 / max(evidence.dof.mean(), 1)), np.count_nonzero(sway))
    return float(rows) / evidence.samples.copies
