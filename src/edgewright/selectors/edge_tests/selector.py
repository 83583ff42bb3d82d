"""Choosing edges by the evidence for each one."""

import attrs
import numpy as np

from edgewright.extend import (
    CLEAR_PROBABILITY,
    LEAST_LOG_RATIO,
    ROUGH_TOL,
    Candidate,
    Choice,
    Cost,
    Data,
    Floats,
    Graph,
    Plan,
    Problem,
    Selection,
    Selector,
    SettingError,
    StencilModel,
    cost_of,
    expected_f_scores,
    minimise,
    pair_count,
    pair_index,
    pilot,
    refusal_of,
    reweight,
    setting,
    within_fdr,
)
from edgewright.penalties import Tikhonov
from edgewright.selectors.edge_tests.beliefs import EdgeBeliefs
from edgewright.selectors.edge_tests.intervals import edge_columns
from edgewright.selectors.edge_tests.redundancy import dependence_as_given, dependence_note, twins, twins_note
from edgewright.selectors.edge_tests.rounds import Refitter, propagate
from edgewright.selectors.search import for_searching, refuse_identical_columns
from edgewright.selectors.tunable import first_guess

#: The pilot's strength, as a share of the one that would hold back chance correlations.
_GENEROUS = 0.7
#: The columns are correlated as a whole if Σ n·r² passes its mean by this factor, and by this many deviations.
_CORRELATED, _DEVIATIONS = 1.5, 8
_SHOWN_THRESHOLDS = 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9, 0.99


@attrs.frozen
class EdgeTests(Selector):
    """Keep the edges that are probably real, given how common and how strong edges are in this data set.

    The recipe's penalty only gives a generous pilot fit. From there each pair gets an estimate and a standard error,
    a prior fitted to all pairs turns those into a probability and a shrunken value, the graph is refitted to the
    values, and this repeats until it settles. Edges can leave and return in any round.
    """

    #: The least probability at which an edge is kept. By default, the one with the best expected F-score.
    threshold: float | None = setting(above=True, high=1.0, optional=True)
    #: The highest expected share of false edges in each group. The least probable edges go until it holds.
    fdr: float = setting(1.0, above=True, high=1.0, up_to=True)

    def refusal(self, recipe: Plan, has_rows: bool) -> str | None:
        if refusal_of(recipe.solver, recipe.model, Tikhonov(1.0), has_rules=True):
            return "it shrinks edges by ridges, which this solver cannot take"
        suits = isinstance(recipe.model, StencilModel) and not recipe.model.has_own_loss
        return None if suits else "it needs a StencilModel with the usual loss"

    def select(self, groups: tuple[Data, ...], recipe: Plan) -> Choice:
        if not isinstance(model := recipe.model, StencilModel):
            raise SettingError("EdgeTests needs a StencilModel.")
        if recipe.penalty.needs_strength:
            recipe = recipe.replace(penalty=recipe.penalty.with_strength(_GENEROUS * first_guess(groups, recipe)))
        refuse_identical_columns(groups, recipe)
        nodes, starts, quick = groups[0].nodes, pilot(groups, recipe), for_searching(recipe)
        rules = Cost.laid_out(1.0, 0.0, recipe.edges, model, nodes).entry[: pair_count(len(nodes))]
        notes = [
            note
            for start in starts
            if not model.ignores_level
            and (note := dependence_note(start.moments.scatter, float(np.mean(start.information)), nodes))
        ]
        copies = (
            {k: v for pair in zip(groups, starts, strict=True) for k, v in twins(*pair).items()}
            if model.units_per_column
            else {}
        )
        if copies:
            # No data can tell which twin an edge belongs to, so the two would share its probability and both lose it.
            rules, cost = _as_leaves(rules, copies, len(nodes)), cost_of(recipe, groups[0]).pilot(model)
            entry = np.r_[np.where(rules < np.inf, cost.entry[: len(rules)], np.inf), cost.entry[len(rules) :]]
            starts = reweight(groups, recipe, [Cost(entry, cost.ridge)] * len(groups), None, starts, ROUGH_TOL)
            notes.append(twins_note(copies, nodes))
        beliefs = [
            EdgeBeliefs(start, model, Refitter(data, quick, start), allowed=rules < np.inf, certain=rules == 0)
            for data, start in zip(groups, starts, strict=True)
        ]
        propagate(beliefs)

        ranked = np.sort(np.concatenate([each.probability for each in beliefs]))[::-1]
        expected = [max(each.expected_edges, float(each.probability.sum())) for each in beliefs]
        f_scores = expected_f_scores(ranked, sum(expected))
        best = float(f_scores.max(initial=0.0)) / 2
        shown = (
            b.log_ratio > LEAST_LOG_RATIO or _correlated(s, b.prior.inflation)
            for b, s in zip(beliefs, starts, strict=True)
        )
        thresholds = [self.threshold or (best if own else CLEAR_PROBABILITY) for own in shown]
        kept = [each.needed() | (each.probability >= least) for each, least in zip(beliefs, thresholds, strict=True)]

        costs = list(map(EdgeBeliefs.cost, beliefs, kept))
        outcome = reweight(groups, recipe, costs, None, tuple(each.graph for each in beliefs), recipe.tol)
        graphs = []
        for graph, each, own, edges in zip(outcome, beliefs, kept, expected, strict=True):
            if not np.array_equal(strict := within_fdr(self.fdr, each.probability, own, each.needed()), own):
                # The fuller graph goes on weighing, filling and scoring the rows.
                problem = Problem(model, graph.moments.scatter, each.cost(strict), nodes)
                point, residual = minimise(problem, recipe.solver, problem.start(graph.point), recipe.tol)
                graph = attrs.evolve(graph, point=point, residual=max(residual, graph.residual), predictive=graph.point)
            graph = graph.with_columns(**edge_columns(each, graph))
            graphs.append(attrs.evolve(graph, remark=self._remark(graph, edges)))
        least = min(float(graph.columns["probability"].min(initial=1.0)) for graph in graphs)
        threshold = least if any(graph.predictive for graph in graphs) else min(thresholds)
        return Choice(recipe, tuple(graphs), _selection(ranked, f_scores, threshold), tuple(notes))

    def notes_on(self, data: Data, recipe: Plan) -> list[str]:
        return [note] if not recipe.model.ignores_level and (note := dependence_as_given(data)) else []

    def _remark(self, graph: Graph, expected_edges: float) -> str:
        probability = graph.columns["probability"]
        more = round(expected_edges - probability.sum())
        if not len(probability):
            if graph.predictive:
                advice = "More rows would tell which, and fdr=1 shows the likeliest"
                return f"no edge is sure enough, though there are probably about {more}. {advice}"
            return "the columns show no sign of any edges. If there are some, it takes more rows to find them"
        missed = f", and there are probably about {more} more" * (more > 0)
        forced = ", since the graph must stay connected" * bool(1 - probability.mean() > self.fdr)
        return f"about {1 - probability.mean():.0%} of the edges are expected to be false{forced}{missed}"


def _as_leaves(rules: Floats, copies: dict[int, int], n_nodes: int) -> Floats:
    """Each copy's edge to its original is certain, and those that are not certain already are forbidden."""
    rules = rules.copy()
    for copy, first in copies.items():
        own, twin = pair_index(copy, np.delete(np.arange(n_nodes), copy), n_nodes), pair_index(copy, first, n_nodes)
        allowed = rules[twin] < np.inf
        rules[own] = np.where(rules[own] == 0, 0.0, np.inf)
        rules[twin] = 0.0 if allowed else np.inf
    return rules


def _correlated(graph: Graph, inflation: float) -> bool:
    """Whether the columns are clearly correlated as a whole, though no single edge may stand out from its rivals."""
    scatter, pairs = graph.moments.scatter, pair_count(graph.point.n_nodes)
    squares = ((scatter**2 / np.outer(scatter.diagonal(), scatter.diagonal())).sum() - len(scatter)) / 2
    statistic = squares * (np.mean(graph.information) - 1) / inflation**2
    return bool(statistic > _CORRELATED * pairs + _DEVIATIONS * np.sqrt(2 * pairs))


def _selection(ranked: Floats, f_scores: Floats, threshold: float) -> Selection:
    candidates = []
    for value in sorted({threshold, *_SHOWN_THRESHOLDS}, reverse=True):
        count = int((ranked >= value).sum())
        candidates.append(Candidate(value, count, float(f_scores[count - 1]) if count else 0.0))
    return Selection("expected F-score", "least edge probability", threshold, tuple(candidates))
