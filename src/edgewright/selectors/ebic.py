"""The extended Bayesian information criterion (Foygel and Drton, 2010)."""

import math

import attrs
import numpy as np

from edgewright.core.data import Data
from edgewright.core.joint import joint_terms
from edgewright.core.loop import pilot
from edgewright.core.recipe import Recipe
from edgewright.core.selector import Candidate, Choice
from edgewright.core.settings import setting
from edgewright.selectors.search import (
    Path,
    StrengthSelector,
    Trials,
    at_strength,
    count_edges,
    first_guess,
    loss,
    refuse_identical_columns,
)


@attrs.frozen
class EBIC(StrengthSelector):
    """The strength with the least −2 loglik + edges·(log n + 4ξ log p), scored on refitted edges.

    Every candidate is scored on the same weighted scatter, that of a pilot fit, so that the scores are comparable.
    """

    xi: float = setting(0.5)
    #: The size of the first grid. The search refines it, so the answer hardly depends on this.
    points: int = setting(4, low=2, high=60, whole=True)

    def select(self, groups: tuple[Data, ...], recipe: Recipe) -> Choice:
        path = Path(groups, recipe)
        refuse_identical_columns(groups, at_strength(recipe, 1.0))
        reference = pilot(groups, at_strength(path.recipe, first_guess(groups, recipe)))
        # The second term pays for naming a pair, which a joint penalty does once for all the groups.
        fitting = math.log(min(graph.pair_information for graph in reference))
        naming, joint = 4 * self.xi * math.log(len(groups[0].nodes)), bool(joint_terms(recipe.penalty))
        price = fitting + naming / (len(groups) if joint else 1)
        deviances: dict[bytes, float] = {}

        def score(strength: float) -> tuple[int, float]:
            outcome = path.fit(strength)
            key = b"|".join(graph.point.edges.tobytes() for graph in outcome)
            if key not in deviances:
                deviance = 0.0
                for data, graph, common in zip(groups, outcome, reference, strict=True):
                    point = path.refit(data, graph, common.moments)
                    fit = float(np.vdot(common.moments.scatter, point.matrix())) - point.logdet
                    deviance += common.pair_information * fit
                deviances[key] = deviance
            edges = count_edges(outcome)
            named = len(np.unique(np.concatenate([graph.point.edges for graph in outcome]))) if joint else edges
            return edges, deviances[key] + fitting * edges + naming * named

        def promise(a: Candidate, b: Candidate) -> float:
            """A graph between two others has more edges than the sparser, and fits no better than the denser."""
            best = trials.best
            if a.edges is None or b.edges is None:
                return float(best in (a, b) and a.value > 1.1 * b.value)
            sparse, dense = (a, b) if a.edges < b.edges else (b, a)
            bound = loss(dense) - price * (abs(a.edges - b.edges) - 1)
            # In a large graph, a gain worth a few edges in a hundred does not pay for more fits.
            slack = price * (0.04 * (best.edges or 0) // 1)
            return loss(best) - slack - bound if abs(a.edges - b.edges) > 1 and loss(sparse) < math.inf else 0.0

        trials = Trials("EBIC", score)
        return trials.choose(groups, recipe, trials.minimise(path, self.points, promise))
