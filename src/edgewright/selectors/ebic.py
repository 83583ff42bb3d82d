"""The extended Bayesian information criterion (Foygel and Drton, 2010)."""

import math

import attrs
import numpy as np

from edgewright.extend import Candidate, Choice, Data, Plan, joint_terms, setting
from edgewright.selectors.search import (
    Path,
    StrengthSelector,
    Trials,
    count_edges,
    loss,
    reference_fit,
)
from edgewright.selectors.tunable import STRENGTH

#: In a large graph, a gain worth this share of the edges does not pay for more fits.
_NEGLIGIBLE_EDGES = 0.04


@attrs.frozen
class EBIC(StrengthSelector):
    """The setting with the least −2 loglik + edges·(log n + 4ξ log p), scored on refitted edges.

    Every candidate is scored on the same weighted scatter, that of a pilot fit, so that the scores are comparable.
    """

    xi: float = setting(0.5)
    #: The size of the first grid. The search refines it, so the answer hardly depends on this.
    points: int = setting(4, low=2, high=60, whole=True)

    def select(self, groups: tuple[Data, ...], recipe: Plan) -> Choice:
        path = Path(groups, recipe)
        reference = reference_fit(groups, path.recipe)
        sizes = [float(np.mean(graph.information)) for graph in reference]
        # The second term pays for naming a pair, which a joint penalty does once for all the groups.
        fitting = math.log(min(sizes))
        naming, joint = 4 * self.xi * math.log(len(groups[0].nodes)), bool(joint_terms(recipe.penalty))
        price = fitting + naming / (len(groups) if joint else 1)
        deviances: dict[object, float] = {}

        def score(value: float) -> tuple[int, float]:
            outcome = path.fit(value)
            key = tuple((graph.point.edges.tobytes(), repr(graph.point.model)) for graph in outcome)
            if key not in deviances:
                deviance = 0.0
                for data, graph, common, size in zip(groups, outcome, reference, sizes, strict=True):
                    refit = path.gaussian(data, graph, common.moments)
                    deviance += size * (float(np.vdot(common.moments.scatter, refit.precision)) - refit.logdet)
                    deviance += fitting * refit.extra_parameters
                deviances[key] = deviance
            edges = count_edges(outcome)
            named = len(np.unique(np.concatenate([graph.point.edges for graph in outcome]))) if joint else edges
            return edges, deviances[key] + fitting * edges + naming * named

        def promise(a: Candidate, b: Candidate) -> float:
            """A graph between two others has more edges than the sparser, and fits no better than the denser."""
            best = trials.best
            if a.edges is None or b.edges is None or path.setting != STRENGTH:
                return trials.width_beside_best(a, b)
            sparse, dense = (a, b) if a.edges < b.edges else (b, a)
            bound = loss(dense) - price * (abs(a.edges - b.edges) - 1)
            slack = price * (_NEGLIGIBLE_EDGES * (best.edges or 0) // 1)
            return loss(best) - slack - bound if abs(a.edges - b.edges) > 1 and loss(sparse) < math.inf else 0.0

        trials = Trials("EBIC", score)
        return trials.choose(groups, recipe, trials.minimise(path, self.points, promise))
