"""One fit of a study: draw the data, fit, and score."""

import math
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from edgewright.api import fit
from edgewright.core.recipe import Recipe
from edgewright.errors import TooLargeError
from edgewright.study.draws import Group, Scenario
from edgewright.study.metrics import Trial
from edgewright.study.store import Outcome
from edgewright.study.world import labelled

#: Runs a function, and returns its result with the seconds that it took.
Clock = Callable[[Callable[[], Any]], tuple[Any, float]]
_last_draw: dict[str, list[Group]] = {}


@attrs.frozen(eq=False)
class Job:
    """It holds objects and not names, since a worker cannot see what was registered at run time."""

    key: str
    #: The same for all jobs on the same data.
    draw_key: str
    scenario: Scenario
    #: The study's seed, the draw's purpose and the repeat.
    draw: tuple[int, str, int]
    recipe: Recipe
    metrics: Mapping[str, Callable[[Trial], float | None]]
    time_limit: float

    def run(self, clock: Clock) -> Outcome:
        """A failure is returned with its reason, so that the study goes on."""
        try:
            groups = self._groups()
            tables = {k: labelled(group.values, group.labels) for k, group in enumerate(groups)}
            weights = None if groups[0].weights is None else {k: group.weights for k, group in enumerate(groups)}
            given = (tables, weights) if len(groups) > 1 else (tables[0], groups[0].weights)
            with warnings.catch_warnings(action="ignore"):
                result, seconds = clock(lambda: fit(given[0], self.recipe, sample_weight=given[1]))
        except (Exception, SystemExit) as error:
            # Another run may have the memory that this one lacked.
            passing = isinstance(error, MemoryError | TooLargeError)
            return {"status": "lost" if passing else "failed", "reason": f"{type(error).__name__}: {error}"}
        fits = list(result.by_group().values())
        trials = [Trial(each, **group.known) for each, group in zip(fits, groups, strict=True)]
        outcome: Outcome = {"status": "not converged" if result.converged is False else "ok", "seconds": seconds}
        if notes := dict.fromkeys(note for each in fits for note in each.notes):
            outcome["reason"] = " ".join(notes)
        for name, metric in self.metrics.items():
            try:
                scores = [float(score) for score in map(metric, trials) if score is not None]
                outcome[name] = float(np.mean(scores)) if scores else math.nan
            except Exception as error:
                outcome["reason"] = f"The metric {name} raised {type(error).__name__}: {error}"
        return outcome | {"residual": max(each.residual for each in fits)}

    def _groups(self) -> list[Group]:
        if self.draw_key not in _last_draw:
            _last_draw.clear()
            _last_draw[self.draw_key] = self.scenario.draw(*self.draw)
        # A copy for each method, so that none can change what the next one sees.
        return [attrs.evolve(group, values=group.values.copy()) for group in _last_draw[self.draw_key]]
