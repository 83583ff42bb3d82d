"""The methods of a study, with the grids on which they are tuned."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from edgewright.core.recipe import Recipe
from edgewright.data.edge_rules import RULES
from edgewright.errors import SettingError, listing, unknown
from edgewright.fitting.planning import as_recipe, plan
from edgewright.recipes.composing import read_toml
from edgewright.registry.names import get_registry
from edgewright.selectors import External
from edgewright.study.draws import HELD_OUT, TRUE_EDGES, TRUE_MATRIX
from edgewright.study.grids import as_list, combinations
from edgewright.study.metrics import HIGHER_IS_BETTER, LOWER_IS_BETTER

#: What each built-in metric is judged by.
NEEDS = {
    **dict.fromkeys(("relative_error", "kl_loss"), TRUE_MATRIX),
    **dict.fromkeys(("f_score", "precision", "recall", "matthews"), TRUE_EDGES),
    **dict.fromkeys(("held_out_error", "held_out_log_density"), HELD_OUT),
}


@attrs.frozen(eq=False)
class Candidate:
    """A method at one point of its grid. Without a grid, that is the method as it is given."""

    settings: Mapping[str, Any]
    recipe: Recipe


@attrs.frozen(eq=False, slots=False)
class Contestant:
    label: str
    candidates: tuple[Candidate, ...]
    #: The metric that it is tuned for, if it is tuned against the truth, and 1 to minimise or −1 to maximise that.
    goal: tuple[str, int] | None

    def at_edge(self, candidate: Candidate) -> list[str]:
        """The settings at an end of three or more values, other than 0, so that a better value may lie beyond."""
        return [name for name, ends in self._ends.items() if (value := candidate.settings[name]) != 0 and value in ends]

    @cached_property
    def _ends(self) -> dict[str, tuple[float, float]]:
        ends = {}
        for name in self.candidates[0].settings:
            tried = {each for one in self.candidates if isinstance(each := one.settings[name], int | float)}
            if len(tried) > 2:
                ends[name] = min(tried), max(tried)
        return ends

    @property
    def tuning(self) -> str:
        if self.goal:
            return f"tuned for {self.goal[0]}"
        selector = self.candidates[0].recipe.selector
        return "external" if isinstance(selector, External) else "self-tuned" if selector else "fixed"


def _flattened(grid: Mapping[str, Any]) -> dict[str, Any]:
    """TOML makes a table of the key `weighting.nu`."""
    flat: dict[str, Any] = {}
    for key, values in grid.items():
        nested = isinstance(values, Mapping) and "name" not in values
        flat |= {f"{key}__{inner}": each for inner, each in _flattened(values).items()} if nested else {key: values}
    return flat


def _goals(data: dict[str, Any], metrics: Mapping[str, Any], blind: set[str]) -> list[tuple[str, int]]:
    signs = {"minimise": 1, "minimize": 1, "maximise": -1, "maximize": -1}
    goals = [(str(name).replace("-", "_"), sign) for key, sign in signs.items() for name in as_list(data.pop(key, []))]
    for name, sign in goals:
        if name not in metrics:
            raise unknown("metric to tune for:", name, metrics)
        if name in blind:
            raise SettingError(f"{name} needs {NEEDS[name]}, which some of the graphs lack.")
        if name in (HIGHER_IS_BETTER if sign == 1 else LOWER_IS_BETTER):
            raise SettingError(f"That would tune for the worst {name}. Swap minimise and maximise.")
    return goals


def contestants_of(
    item: Any, metrics: Mapping[str, Any], blind: set[str], path_of: Callable[[object], Path]
) -> list[Contestant]:
    """An entry that is tuned for several metrics gives one for each."""
    data = dict(item) if isinstance(item, Mapping) else {"method": item}
    label, grid = data.pop("label", None), data.pop("tune", None)
    goals = _goals(data, metrics, blind)
    if "recipe" in data:
        path = path_of(data.pop("recipe"))
        data, label = read_toml(path) | data, label or path.stem
    if isinstance(data.get("method"), str):
        entry = get_registry().find("method", data["method"])
        label = label or (entry.full_name if ":" in data["method"] else entry.name)
    if isinstance(data.get("method"), External):
        label = label or data["method"].label
    if grid is None and goals:
        raise SettingError("minimise and maximise go with tune, which lists the values to try.")
    if grid is not None and (not isinstance(grid, Mapping) or not grid):
        raise SettingError("tune takes values, as in tune = { lambda1 = [0.1, 0.2] }.")
    grid = grid and _flattened(grid)
    if listed := [
        key for key, value in data.items() if key not in (*RULES, "penalty", "covariates") and isinstance(value, list)
    ]:
        raise SettingError(f"To try several values of {listed[0]}, write tune = {{ {listed[0]} = [...] }}.")
    if twice := data.keys() & (grid or {}).keys():
        raise SettingError(f"{listing(twice)} is both given and tuned.")
    candidates = tuple(
        Candidate(point, as_recipe(plan(data, point, has_rows=True))) for point in combinations(grid or {})
    )
    if not isinstance(label, str):
        raise SettingError('A recipe of your own needs a label, as in label = "mine".')
    usual = [goal for goal in (("relative_error", 1), ("f_score", -1)) if goal[0] not in blind]
    first = Contestant(label, candidates, [*goals, *usual, ("held_out_error", 1)][0] if grid else None)
    return [first, *(Contestant(f"{label}, for {goal[0]}", candidates, goal) for goal in goals[1:])]
