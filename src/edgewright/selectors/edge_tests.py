"""Choosing edges by the evidence for each one."""

import attrs
import numpy as np

from edgewright.extend import (
    Candidate,
    Choice,
    Cost,
    Data,
    Floats,
    Graph,
    Nodes,
    Plan,
    Selection,
    Selector,
    StencilModel,
    is_singular,
    listing,
    pair_count,
    pilot,
    refusal_of,
    reweight,
    setting,
)
from edgewright.penalties import Tikhonov
from edgewright.selectors.edge_beliefs import EdgeBeliefs
from edgewright.selectors.edge_rounds import LEAST_TO_SHARE, propagate
from edgewright.selectors.search import for_searching, refuse_identical_columns
from edgewright.selectors.tunable import first_guess

#: The log-likelihood ratio over "no edges" below which the data may be noise, and only clear edges are kept.
_LEAST_EVIDENCE, _CLEAR = 8.0, 0.9


@attrs.frozen
class EdgeTests(Selector):
    """Keep the edges that are probably real, given how common and how strong edges are in this data set.

    The recipe's penalty only gives a generous pilot fit. From there each pair gets an estimate and a standard error,
    a prior fitted to all pairs turns those into a probability and a shrunken value, the graph is refitted to the
    values, and this repeats until it settles. Edges can leave and return in any round.
    """

    #: The least probability at which an edge is kept. By default, the one with the best expected F-score.
    threshold: float | None = setting(above=True, high=1.0, optional=True)

    def refusal(self, recipe: Plan, has_rows: bool) -> str | None:
        if refusal_of(recipe.solver, recipe.model, Tikhonov(1.0), has_rules=True):
            return "it shrinks edges by ridges, which this solver cannot take"
        suits = isinstance(recipe.model, StencilModel) and not recipe.model.has_own_loss
        return None if suits else "it needs a StencilModel with the usual loss"

    def select(self, groups: tuple[Data, ...], recipe: Plan) -> Choice:
        if recipe.penalty.needs_strength:
            recipe = recipe.replace(penalty=recipe.penalty.with_strength(0.7 * first_guess(groups, recipe)))
        refuse_identical_columns(groups, recipe)
        nodes, starts = groups[0].nodes, pilot(groups, recipe)
        rules = Cost.laid_out(1.0, 0.0, recipe.edges, recipe.model, nodes).entry[: pair_count(len(nodes))]
        solver = for_searching(recipe).solver
        beliefs = [EdgeBeliefs(start, nodes, solver, allowed=rules < np.inf, certain=rules == 0) for start in starts]
        propagate(beliefs)

        ranked = np.sort(np.concatenate([each.probability for each in beliefs]))[::-1]
        expected = max(sum(each.expected_edges for each in beliefs), float(ranked.sum()))
        f_scores = 2 * np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + expected)
        # The best F-score comes from keeping every edge whose probability is above half of that score.
        best = float(f_scores.max(initial=0.0)) / 2
        clear = [b.evidence > _LEAST_EVIDENCE or _correlated(start) for b, start in zip(beliefs, starts, strict=True)]
        trusted = [own or (any(clear) and b.evidence > LEAST_TO_SHARE) for own, b in zip(clear, beliefs, strict=True)]
        thresholds = [self.threshold or (best if own else _CLEAR) for own in trusted]
        threshold = min(thresholds)

        ends = tuple(attrs.evolve(start, point=each.point) for start, each in zip(starts, beliefs, strict=True))
        outcome = reweight(groups, recipe, list(map(EdgeBeliefs.cost, beliefs, thresholds)), None, ends, recipe.tol)
        notes = tuple(note for start in starts if (note := _dependence(start, nodes)))
        return Choice(
            recipe.replace(selector=attrs.evolve(self, threshold=threshold) if threshold == max(thresholds) else self),
            outcome,
            _report(ranked, f_scores, threshold),
            notes,
        )


def _correlated(graph: Graph) -> bool:
    """Whether the columns are clearly correlated as a whole, though no single edge may stand out from its rivals."""
    scatter, pairs = graph.moments.scatter, pair_count(graph.point.n_nodes)
    squares = ((scatter**2 / np.outer(scatter.diagonal(), scatter.diagonal())).sum() - len(scatter)) / 2
    return bool(squares * (np.mean(graph.information) - 1) > 1.5 * pairs + 8 * np.sqrt(2 * pairs))


def _dependence(graph: Graph, nodes: Nodes) -> str | None:
    """A note on columns that determine each other, where the rows are enough to tell."""
    scatter = graph.moments.scatter
    if graph.point.model.ignores_level or np.mean(graph.information) < len(nodes) + 10 or not is_singular(scatter):
        return None
    spreads = np.sqrt(scatter.diagonal())
    involved = np.abs(np.linalg.eigh(scatter / np.outer(spreads, spreads))[1][:, 0]) > 1e-6
    return (
        f"The columns {listing(node for node, flag in zip(nodes, involved, strict=True) if flag)} determine "
        "each other, as parts and their total do, so the edges among them reflect that rule. Drop one of them."
    )


def _report(ranked: Floats, f_scores: Floats, threshold: float) -> Selection:
    candidates = []
    for value in sorted({threshold, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9, 0.99}, reverse=True):
        count = int((ranked >= value).sum())
        candidates.append(Candidate(value, count, float(f_scores[count - 1]) if count else 0.0))
    kept = ranked[ranked >= threshold]
    remark = f"about {1 - kept.mean():.0%} of the edges are expected to be false" if len(kept) else None
    return Selection("expected F-score", "least edge probability", threshold, tuple(candidates), remark)
