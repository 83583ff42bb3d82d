"""What the selectors that search for a penalty's strength have in common."""

import itertools
import logging
import math
from collections.abc import Callable
from typing import TypeVar

import attrs
import numpy as np

from edgewright.core.arrays import pair_count
from edgewright.core.context import Context
from edgewright.core.cost import Cost
from edgewright.core.data import Data, Moments, Samples
from edgewright.core.errors import IdenticalColumnsError, NoSolutionError
from edgewright.core.joint import ConcaveJointPenalty
from edgewright.core.loop import Outcome, cost_of, pilot, settle
from edgewright.core.penalty import Sum
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.recipe import Recipe
from edgewright.core.reweighting import Graph
from edgewright.core.selector import Candidate, Choice, Selection, Selector
from edgewright.core.solver import Solver, minimise, refusal_of
from edgewright.core.threads import threads_for
from edgewright.solvers import Newton

logger = logging.getLogger("edgewright")

Result = TypeVar("Result")

#: Candidates are compared by their edges, which settle long before the residual does.
SEARCH_TOL = 2e-4
#: How far from its first guess a search may go, as a factor.
REACH = 1e4
_MOST_CANDIDATES = 100


class StrengthSelector(Selector):
    """A selector that searches for the strength that the penalty leaves out."""

    def refusal(self, recipe: Recipe, has_rows: bool) -> str | None:
        if not recipe.penalty.terms:
            return "it chooses a penalty's strength, and there is no penalty. Add one, such as penalty='mc'"
        if not recipe.penalty.needs_strength:
            return "it chooses the penalty's strength (lambda1), so leave that out"
        return None


def first_guess(groups: tuple[Data, ...], recipe: Recipe) -> float:
    """The strength that would just hold back chance correlations."""
    assert recipe.weighting is not None
    context = Context(groups, recipe.model, recipe.weighting)
    # A concave joint penalty's strength is not its slope, and its ε carries the units.
    concave = [t for t in recipe.penalty.terms if isinstance(t, ConcaveJointPenalty) and t.needs_strength]
    slope = float(concave[0].with_strength(1.0).joint_slopes(np.zeros((1, 1))).max()) / 4 if concave else 1.0  # type: ignore[attr-defined]
    return context.noise / context.typical_diagonal / slope


def at_strength(recipe: Recipe, strength: float) -> Recipe:
    return recipe.replace(penalty=recipe.penalty.with_strength(strength), selector=None)


def refuse_identical_columns(groups: tuple[Data, ...], recipe: Recipe) -> None:
    """Their edge cannot be refitted without a penalty, and it would take the place of their other edges."""
    for data in groups:
        cost = Cost.confined(cost_of(recipe, data).allowed)
        try:
            recipe.model.check_solvable(Problem(recipe.model, data.plain_moments.scatter, cost, data.nodes))
        except NoSolutionError as error:
            if isinstance(error, IdenticalColumnsError):
                method = "cgl" if recipe.model.ignores_level else "glasso"
                raise error.with_remedy(
                    f"use a method whose strength is given, such as {method!r} with lambda1"
                ) from None


def for_searching(recipe: Recipe) -> Recipe:
    """The many trial fits need not use the solver that was asked for, if a faster one takes them."""
    assert isinstance(recipe.solver, Solver)
    parts, newton = (recipe.model, recipe.penalty), Newton()
    faster = refusal_of(newton, *parts) is None and newton.speed(*parts) > recipe.solver.speed(*parts)
    return recipe.replace(solver=newton if faster else recipe.solver, tol=max(recipe.tol, SEARCH_TOL))


@attrs.define
class Path:
    """Trial fits of one recipe to the same groups, at any strength."""

    groups: tuple[Data, ...]
    recipe: Recipe = attrs.field(converter=for_searching)
    start: Outcome | None = attrs.field(default=None, init=False)

    def fit(self, strength: float) -> Outcome:
        recipe = at_strength(self.recipe, strength)
        assert recipe.weighting is not None
        iterates = any(isinstance(data, Samples) and recipe.weighting.iterates(data) for data in self.groups)
        if recipe.penalty.convex and not iterates:
            self.start = settle(self.groups, recipe, self.start)
            return self.start
        # Any other fit depends on its start, which must therefore be the one that the final fit will have.
        if self.start is None and recipe.model.nonnegative_edges and not recipe.penalty.convex:
            self.start = pilot(self.groups, recipe)
        return settle(self.groups, recipe, self.start)

    def refit(self, data: Data, graph: Graph, moments: Moments) -> Point:
        """The unpenalised fit on a graph's edges. Scoring the shrunken fit instead would favour dense graphs."""
        allowed = graph.point.parameters != 0
        allowed[pair_count(len(data.nodes)) :] = True
        if allowed.sum() > graph.pair_information * len(data.nodes) / 2 and not self.recipe.model.nonnegative_edges:
            raise NoSolutionError("There are too few rows to refit so many edges without a penalty.")
        assert isinstance(self.recipe.solver, Solver)
        problem = Problem(self.recipe.model, moments.scatter, Cost.confined(allowed), data.nodes)
        solver = self.recipe.solver if self.recipe.solver.takes_edge_slopes(Sum()) else Newton()
        return minimise(problem, solver, graph.point, self.recipe.tol)[0]

    def is_empty(self, candidate: Candidate) -> bool:
        """Whether no stronger penalty could remove another edge."""
        model, data = self.recipe.model, self.groups[0]
        fewest = len(data.nodes) - 1 if model.ignores_level else 0
        cost = Cost.laid_out(1.0, 0.0, self.recipe.edges, model, data.nodes)
        free = int(np.count_nonzero(cost.entry[: pair_count(len(data.nodes))] == 0))
        return candidate.edges is not None and candidate.edges <= max(fewest, free) * len(self.groups)


@attrs.define
class Trials:
    """The candidates so far. A fit that has no solution is recorded, and the search goes on."""

    criterion: str
    #: From a strength to the number of edges and the score, of which less is better.
    score: Callable[[float], tuple[int, float]]
    _tried: dict[float, Candidate] = attrs.Factory(dict)

    def add(self, strength: float) -> Candidate:
        logger.info("%s: trying the strength %.3g", self.criterion, strength)
        try:
            candidate = Candidate(strength, *self.score(strength))
        except NoSolutionError as error:
            candidate = Candidate(strength, failure=str(error))
        self._tried[strength] = candidate
        return candidate

    @property
    def candidates(self) -> list[Candidate]:
        """By falling strength."""
        return [self._tried[strength] for strength in sorted(self._tried, reverse=True)]

    @property
    def best(self) -> Candidate:
        """Of the candidates that score best, the one that shrinks the least."""
        return min(reversed(self.candidates), key=loss)

    def minimise(self, path: Path, points: int, promise: Callable[[Candidate, Candidate], float]) -> Candidate:
        """Try a grid, widen it while the best lies near an end, then halve the gaps that `promise` a gain."""
        guess = first_guess(path.groups, path.recipe)
        for strength in np.geomspace(4 * guess, guess / 2, points):
            self.add(float(strength))
        while (top := self.candidates[0]).value < REACH * guess and not path.is_empty(top):
            if top.value > 3.9 * self.best.value and loss(top) > loss(self.best):
                break
            self.add(2 * top.value)
        while (bottom := self.candidates[-1]).value > guess / REACH and bottom.failure is None:
            # A few more edges can lead on to a better graph, and a small graph costs little to try.
            crowded = (bottom.edges or 0) > 1.5 * (self.best.edges or 0) + 5
            if bottom.value < self.best.value / (1.9 if crowded else 3.9):
                break
            self.add(bottom.value / 2)
        while len(self._tried) < _MOST_CANDIDATES and self.best.failure is None:
            # In a large graph, a narrow gap away from the best is not worth a fit.
            pairs, best = itertools.pairwise(self.candidates), self.best
            widest = 1.2 if (best.edges or 0) >= 50 else 1.001
            gaps = [(a, b) for a, b in pairs if a.value > (1.001 if best in (a, b) else widest) * b.value]
            gain, strength = max(((promise(a, b), math.sqrt(a.value * b.value)) for a, b in gaps), default=(0.0, 0.0))
            if gain <= 0:
                break
            self.add(strength)
        return self.best

    def choose(self, groups: tuple[Data, ...], recipe: Recipe, chosen: Candidate) -> Choice:
        """The final fit starts afresh, so that the chosen recipe gives exactly this fit again."""
        if chosen.failure is not None:
            raise NoSolutionError(f"No strength could be chosen. {chosen.failure}")
        recipe = at_strength(recipe, chosen.value)
        selection = Selection(self.criterion, "strength", chosen.value, tuple(self.candidates))
        return Choice(recipe, settle(groups, recipe), selection)


def on_each(paths: list[Path], work: Callable[[Path], Result]) -> list[Result]:
    """Do the work on joblib's workers, if a surrounding block provides any. The paths keep their warm starts."""
    from joblib import Parallel, delayed, effective_n_jobs

    if effective_n_jobs(None) == 1:
        return [work(path) for path in paths]
    answers = Parallel()(delayed(_with_start)(work, path) for path in paths)
    for path, (_, start) in zip(paths, answers, strict=True):
        path.start = start
    return [result for result, _ in answers]


def _with_start(work: Callable[[Path], Result], path: Path) -> tuple[Result, Outcome | None]:
    with threads_for(len(path.groups[0].nodes)):
        return work(path), path.start


def loss(candidate: Candidate) -> float:
    return math.inf if candidate.score is None else candidate.score


def count_edges(outcome: Outcome) -> int:
    return sum(len(graph.point.edges) for graph in outcome)
