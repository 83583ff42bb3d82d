"""What the selectors that search for a setting have in common."""

import itertools
import logging
import math
from collections.abc import Callable
from typing import TypeVar

import attrs
import numpy as np

from edgewright.extend import (
    Candidate,
    Choice,
    Cost,
    Data,
    Floats,
    Graph,
    IdenticalColumnsError,
    Moments,
    NoSolutionError,
    Outcome,
    Plan,
    Point,
    Problem,
    Selection,
    Selector,
    SettingError,
    Sum,
    cost_of,
    iterates,
    log_pseudo_determinant,
    minimise,
    pair_count,
    pilot,
    settle,
    threads_for,
)
from edgewright.selectors.tunable import STRENGTH, first_guess, left_out, searched, with_setting

logger = logging.getLogger("edgewright")

Result = TypeVar("Result")

#: Candidates are compared by their edges, which settle long before the residual does.
SEARCH_TOL = 2e-4
#: How far from its first guess a search may go, as a factor.
REACH = 1e4
_MOST_CANDIDATES = 100
#: Values within this ratio are as good as each other.
_CLOSE = 1.1
#: The first grid runs between these multiples of the guess. It is widened until two doublings lie beyond the best, or
#: one where that already has this many times the edges, plus a few.
GRID_TOP, _GRID_BOTTOM, _TWO_DOUBLINGS, _ONE_DOUBLING, _CROWDED, _FEW_EDGES = 4, 1 / 2, 3.9, 1.9, 1.5, 5
#: A gap is halved down to the first ratio. In a graph of so many edges, one away from the best only to the second.
_NARROWEST, _LARGE_GRAPH, _NARROWEST_IF_LARGE = 1.001, 50, 1.2


class StrengthSelector(Selector):
    """A selector that searches for one setting that was left out: the penalty's strength, or another tunable one.

    Where several were left out, it is run on each in turn.
    """

    def refusal(self, recipe: Plan, has_rows: bool) -> str | None:
        if left_out(recipe):
            return None
        if not recipe.penalty.terms:
            return "it chooses a penalty's strength, and there is no penalty. Add one, such as penalty='mc'"
        return "it chooses the penalty's strength (lambda1), so leave that out"


def at_value(plan: Plan, value: float) -> Plan:
    """With the one setting that was left out filled in."""
    return with_setting(plan, searched(plan), value).replace(selector=None)


def reference_fit(groups: tuple[Data, ...], plan: Plan) -> Outcome:
    """A pilot fit at the first guess, on whose weights all candidates can be judged alike."""
    plan = at_value(plan, first_guess(groups, plan))
    refuse_identical_columns(groups, plan)
    return pilot(groups, plan)


def refuse_identical_columns(groups: tuple[Data, ...], plan: Plan) -> None:
    """Their edge cannot be refitted without a penalty, and it would take the place of their other edges."""
    for data in groups:
        cost = Cost.confined(cost_of(plan, data).allowed)
        try:
            plan.model.check_solvable(Problem(plan.model, data.plain_moments.scatter, cost, data.nodes))
        except NoSolutionError as error:
            if isinstance(error, IdenticalColumnsError):
                method = "cgl" if plan.model.ignores_level else "glasso"
                raise error.with_remedy(
                    f"use a method whose strength is given, such as {method!r} with lambda1"
                ) from None


def for_searching(plan: Plan) -> Plan:
    """The many trial fits need not use the solver that was asked for, if a faster one takes them."""
    return plan.replace(solver=plan.fastest_solver(plan.penalty) or plan.solver, tol=max(plan.tol, SEARCH_TOL))


def can_refit(graph: Graph) -> bool:
    """Without a penalty or a sign constraint, it takes two cells for each parameter."""
    point = graph.point
    return point.model.nonnegative_edges or 2 * len(point.support) <= float(np.mean(graph.information)) * point.n_nodes


@attrs.frozen(eq=False)
class Refit:
    """A Gaussian with a graph's edges."""

    precision: Floats
    logdet: float
    #: The parameters beside the edges' and the nodes' own.
    extra_parameters: float


@attrs.define
class Path:
    """Trial fits of one plan to the same groups, at any value of the setting that it leaves out."""

    groups: tuple[Data, ...]
    recipe: Plan = attrs.field(converter=for_searching)
    start: Outcome | None = attrs.field(default=None, init=False)

    @property
    def setting(self) -> str:
        return searched(self.recipe)

    def fit(self, strength: float) -> Outcome:
        try:
            plan = at_value(self.recipe, strength)
        except SettingError as error:  # The search has left the setting's range.
            raise NoSolutionError(str(error)) from None
        if self.setting != STRENGTH:
            return settle(self.groups, plan)
        if plan.penalty.convex and not any(iterates(data, plan) for data in self.groups):
            self.start = settle(self.groups, plan, self.start)
            return self.start
        # Any other fit depends on its start, which must therefore be the one that the final fit will have.
        if self.start is None and plan.model.nonnegative_edges and not plan.penalty.convex:
            self.start = pilot(self.groups, plan)
        return settle(self.groups, plan, self.start)

    def refit(self, data: Data, graph: Graph, moments: Moments) -> Point:
        """The unpenalised fit on a graph's edges. Scoring the shrunken fit instead would favour dense graphs."""
        model, allowed = graph.point.model, graph.point.parameters != 0
        allowed[pair_count(len(data.nodes)) :] = True
        if not can_refit(graph):
            raise NoSolutionError("There are too few rows to refit so many edges without a penalty.")
        problem, solver = (
            Problem(model, moments.scatter, Cost.confined(allowed), data.nodes),
            self.recipe.fastest_solver(Sum()),
        )
        return minimise(problem, solver or self.recipe.solver, graph.point, self.recipe.tol)[0]

    def gaussian(self, data: Data, graph: Graph, moments: Moments) -> Refit:
        """The refit, as what it says of a row."""
        point = self.refit(data, graph, moments)
        precision = (loss := point.model.loss(moments.scatter)).precision(point)
        null_space = point.model.null_space(point.n_nodes)
        logdet = log_pseudo_determinant(precision, null_space) if point.model.has_own_loss else point.logdet
        return Refit(precision, logdet, loss.extra_parameters(point))

    def is_empty(self, candidate: Candidate) -> bool:
        """Whether no stronger penalty could remove another edge."""
        model, data = self.recipe.model, self.groups[0]
        fewest = model.rank(len(data.nodes)) * (model.rank(len(data.nodes)) < len(data.nodes))
        cost = Cost.laid_out(1.0, 0.0, self.recipe.edges, model, data.nodes)
        free = int(np.count_nonzero(cost.entry[: pair_count(len(data.nodes))] == 0))
        least = max(fewest, free) * len(self.groups)
        return self.setting == STRENGTH and candidate.edges is not None and candidate.edges <= least


@attrs.define
class Trials:
    """The candidates so far. A fit that has no solution is recorded, and the search goes on."""

    criterion: str
    #: From a strength to the number of edges and the score, of which less is better.
    score: Callable[[float], tuple[int, float]]
    _tried: dict[float, Candidate] = attrs.Factory(dict)
    #: Of the values that score best, the nearest to this is chosen. For a strength, that shrinks the least.
    _preferred: float = 0.0

    def add(self, strength: float) -> Candidate:
        logger.info("%s: trying %.3g", self.criterion, strength)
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
        return min(self.candidates, key=lambda each: (loss(each), abs(each.value - self._preferred)))

    def width_beside_best(self, a: Candidate, b: Candidate) -> float:
        """A promise for any score: positive for a gap beside the best that is still wide."""
        return math.log(a.value / b.value / _CLOSE) if self.best in (a, b) else 0.0

    def minimise(self, path: Path, points: int, promise: Callable[[Candidate, Candidate], float]) -> Candidate:
        """Try a grid, widen it while the best lies near an end, then halve the gaps that `promise` a gain."""
        guess = first_guess(path.groups, path.recipe)
        self._preferred = guess * (path.setting != STRENGTH)
        for strength in np.geomspace(GRID_TOP * guess, _GRID_BOTTOM * guess, points):
            self.add(float(strength))
        while (top := self.candidates[0]).value < REACH * guess and not path.is_empty(top):
            if top.value > _TWO_DOUBLINGS * self.best.value and (loss(top) > loss(self.best) or self._preferred):
                break
            self.add(2 * top.value)
        while (bottom := self.candidates[-1]).value > guess / REACH and bottom.failure is None:
            # A few more edges can lead on to a better graph, and a small graph costs little to try.
            crowded = (bottom.edges or 0) > _CROWDED * (self.best.edges or 0) + _FEW_EDGES
            if bottom.value < self.best.value / (_ONE_DOUBLING if crowded else _TWO_DOUBLINGS):
                break
            self.add(bottom.value / 2)
        while len(self._tried) < _MOST_CANDIDATES and self.best.failure is None:
            pairs, best = itertools.pairwise(self.candidates), self.best
            widest = _NARROWEST_IF_LARGE if (best.edges or 0) >= _LARGE_GRAPH else _NARROWEST
            gaps = [(a, b) for a, b in pairs if a.value > (_NARROWEST if best in (a, b) else widest) * b.value]
            gain, strength = max(((promise(a, b), math.sqrt(a.value * b.value)) for a, b in gaps), default=(0.0, 0.0))
            if gain <= 0:
                break
            self.add(strength)
        return self.best

    def choose(self, groups: tuple[Data, ...], recipe: Plan, chosen: Candidate) -> Choice:
        """The final fit starts afresh, so that the chosen recipe gives exactly this fit again."""
        setting = searched(recipe)
        if chosen.failure is not None:
            raise NoSolutionError(f"No {setting} could be chosen. {chosen.failure}")
        recipe = at_value(recipe, chosen.value)
        selection = Selection(self.criterion, setting, chosen.value, tuple(self.candidates))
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
