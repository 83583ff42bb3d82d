"""A study's description, checked and expanded. Every mistake is reported with its key, before any work."""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from edgewright.composing import read_toml
from edgewright.core.errors import SettingError, listing, unknown
from edgewright.core.recipe import Recipe
from edgewright.core.settings import check_number
from edgewright.planning import plan
from edgewright.registry import BUILT_IN, get_registry
from edgewright.study.draws import Call, Generated, Group, Observed, Scenario, spoil
from edgewright.study.own_data import observed

MAX_FITS, MAX_CELLS = 1_000_000, 10**9
_DEFAULTS = {"repeats": 10, "tuning_repeats": 3, "seed": 0, "time_limit": 600.0}
_KEYS = ("graphs", "samples", "samples_per_node", "contamination", "methods", "metrics", "baseline", *_DEFAULTS)
#: The columns of the results that are not metrics.
COLUMNS = (
    "graph",
    "nodes",
    "samples",
    "contamination",
    "repeat",
    "method",
    "tuning",
    "settings",
    "at_edge",
    "status",
    "reason",
)
MEASURES = ("residual", "seconds")


@attrs.frozen(eq=False)
class Candidate:
    """A method at one point of its grid. Without a grid, that is the method as it is given."""

    settings: Mapping[str, Any]
    recipe: Recipe


@attrs.frozen(eq=False)
class Contestant:
    label: str
    candidates: tuple[Candidate, ...]
    #: The metric that it is tuned for, if it is tuned against the truth, and 1 to minimise or −1 to maximise that.
    goal: tuple[str, int] | None

    def at_edge(self, candidate: Candidate) -> list[str]:
        """The settings whose value is the least or the greatest of three or more, so that a better one may lie beyond."""
        tried = {
            name: {c.settings[name] for c in self.candidates}
            for name, v in candidate.settings.items()
            if isinstance(v, int | float)
        }
        return [
            k
            for k, values in tried.items()
            if len(values) > 2 and candidate.settings[k] in {min(values), max(values)} - {0}
        ]

    @property
    def tuning(self) -> str:
        if self.goal:
            return f"tuned for {self.goal[0]}"
        return "self-tuned" if self.candidates[0].recipe.selector else "fixed"


@attrs.frozen(eq=False, kw_only=True)
class Design:
    description: Mapping[str, Any]
    scenarios: tuple[Scenario, ...]
    contestants: tuple[Contestant, ...]
    metrics: Mapping[str, Callable[..., Any]]
    #: The method that the others are paired with.
    baseline: str
    repeats: int
    tuning_repeats: int
    seed: int
    time_limit: float
    #: The files that the study reads.
    inputs: tuple[Path, ...]


def read_design(path: Path) -> Design:
    description = read_toml(path)
    with _at(path):
        design = design_of(description, path.parent)
    return attrs.evolve(design, inputs=(path, *design.inputs))


def design_of(description: Mapping[str, Any], folder: Path) -> Design:
    """Paths in the description are relative to the folder."""
    for key in description.keys() - _KEYS:
        raise unknown("key", key, _KEYS)
    numbers: dict[str, Any] = {key: description.get(key, default) for key, default in _DEFAULTS.items()}
    for key, value in numbers.items():
        check_number(
            key, value, high=1e7 if key == "time_limit" else math.inf, above=key != "seed", whole=key != "time_limit"
        )
    metrics, inputs = _metrics(description), list[Path]()

    def path_of(name: object) -> Path:
        if not isinstance(name, str | Path) or not (folder / name).is_file():
            raise SettingError(f"There is no file {str(folder / str(name))!r}.")
        inputs.append(folder / name)
        return inputs[-1]

    spoilers = _each(description, "contamination", _contaminations, ["none"])
    sizes = _each(description, "graphs", lambda item: _sized(item, description, path_of))
    contestants = _each(description, "methods", lambda item: _contestants(item, metrics, path_of))
    fits = sum(numbers["repeats"] + bool(c.goal) * numbers["tuning_repeats"] * len(c.candidates) for c in contestants)
    _check_size(fits * len(sizes) * len(spoilers))
    scenarios = tuple(Scenario(source, nodes, n, spoiler) for source, nodes, n in sizes for spoiler in spoilers)
    labels = [each.label for each in contestants]
    for label, count in Counter(labels).items():
        if count > 1:
            raise SettingError(f"methods: {count} of them are called {label!r}. Give each a label.")
    for axes, count in Counter(tuple(each.axes.values()) for each in scenarios).items():
        if count > 1:
            raise SettingError(f"graphs, samples and contamination: the combination {axes} comes up {count} times.")
    if (baseline := description.get("baseline", labels[0])) not in labels:
        raise unknown("baseline", baseline, labels)
    return Design(
        description=description,
        scenarios=scenarios,
        contestants=tuple(contestants),
        metrics=metrics,
        baseline=baseline,
        inputs=tuple(inputs),
        **numbers,
    )


@contextlib.contextmanager
def _at(key: object) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise SettingError(f"{key}: {error}") from None


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]


def _each(description: Mapping[str, Any], key: str, expand: Callable[[Any], list[Any]], default: Any = ()) -> list[Any]:
    """Expand each entry of a list, of which there must be some."""
    if not (items := _listed(description.get(key, default))):
        raise SettingError(f"{key}: The study needs at least one.")
    expanded = []
    for number, item in enumerate(items, 1):
        with _at(f"{key}, entry {number}"):
            expanded += expand(item)
    return expanded


def _check_size(fits: int) -> None:
    if fits > MAX_FITS:
        raise SettingError(f"That makes {fits:,} fits, and the limit is {MAX_FITS:,}.")


def _grid(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the values."""
    values = [[x.item() if isinstance(x, np.generic) else x for x in _listed(each)] for each in settings.values()]
    if empty := [key for key, each in zip(settings, values, strict=True) if not each]:
        raise SettingError(f"{listing(empty)} has no values.")
    _check_size(math.prod(map(len, values)))
    return [dict(zip(settings, point, strict=True)) for point in itertools.product(*values)]


def _calls(role: str, item: Any) -> list[Call]:
    settings = dict(item) if isinstance(item, Mapping) else {"name": item}
    if "name" not in settings:
        raise SettingError(f"It needs the name of a {role}.")
    entry = get_registry().find(role, settings.pop("name"))
    entry.check_settings(settings)
    return [Call(entry.name, entry.factory, point) for point in _grid(settings)]


def _contaminations(item: Any) -> list[tuple[Call, ...]]:
    """An entry that is a list applies its kinds in turn."""
    combinations = list(itertools.product(*(_calls("contamination", each) for each in _listed(item))))
    rng = np.random.default_rng(0)
    for call in itertools.chain(*combinations):
        spoil(Group(rng.standard_normal((100, 10)), {}), call, rng)
    return combinations


def _sized(item: Any, description: Mapping[str, Any], path_of: Callable[[object], Path]) -> list[tuple[Any, ...]]:
    """Each source that an entry of `graphs` stands for, with its number of nodes, at each sample size."""
    if len(keys := [key for key in ("samples", "samples_per_node") if key in description]) > 1:
        raise SettingError("Give either samples or samples_per_node, not both.")
    sources: list[tuple[Generated | Observed, int]]
    if isinstance(item, Mapping) and "file" in item:
        sources = [(own := observed(item, path_of), own.tables[0].shape[1])]
        if not keys:
            return [(*sources[0], None)]
    elif not keys:
        raise SettingError("A generated graph needs the key samples or samples_per_node, at the top of the study.")
    else:
        generated = map(Generated, _calls("generator", item))
        sources = [(each, each.truths(np.random.default_rng(0)).shape[1]) for each in generated]
    sized = []
    for (source, nodes), point in itertools.product(sources, _grid({keys[0]: description[keys[0]]})):
        check_number(keys[0], size := point[keys[0]], above=True, whole=keys[0] == "samples")
        samples = size if keys[0] == "samples" else round(size * nodes)
        most = source.most_samples if isinstance(source, Observed) else MAX_CELLS // nodes
        if not 2 <= samples <= most:
            raise SettingError(f"{keys[0]} = {size} asks for {samples:,} rows, and it can have 2 to {most:,}.")
        sized.append((source, nodes, samples))
    return sized


def _metrics(description: Mapping[str, Any]) -> dict[str, Callable[..., Any]]:
    """The built-in ones, and then those that the study names."""
    registry = get_registry()
    entries = [entry for entry in registry.of("metric") if entry.package == BUILT_IN]
    if description.get("metrics"):
        entries += _each(description, "metrics", lambda name: [registry.find("metric", name)])
    metrics = {entry.name.replace("-", "_"): entry.factory for entry in reversed(entries)}
    if taken := metrics.keys() & {*COLUMNS, *MEASURES}:
        raise SettingError(f"metrics: The results already have the columns {listing(taken)}.")
    return {name: metrics[name] for name in (entry.name.replace("-", "_") for entry in entries)}


def _contestants(item: Any, metrics: Mapping[str, Any], path_of: Callable[[object], Path]) -> list[Contestant]:
    """An entry that is tuned for several metrics gives one for each."""
    data = dict(item) if isinstance(item, Mapping) else {"method": item}
    label, grid = data.pop("label", None), data.pop("tune", None)
    goals = [
        (str(name), sign) for key, sign in (("minimise", 1), ("maximise", -1)) for name in _listed(data.pop(key, []))
    ]
    if "recipe" in data:
        path = path_of(data.pop("recipe"))
        data, label = read_toml(path) | data, label or path.stem
    if isinstance(data.get("method"), str):
        entry = get_registry().find("method", data["method"])
        label = label or (entry.full_name if ":" in data["method"] else entry.name)
    if grid is None and goals:
        raise SettingError("minimise and maximise go with tune, which lists the values to try.")
    if grid is not None and (not isinstance(grid, Mapping) or not grid):
        raise SettingError("tune takes values, as in tune = { lambda1 = [0.1, 0.2] }.")
    for name in {name for name, _ in goals} - metrics.keys():
        raise unknown("metric to tune for:", name, metrics)
    if twice := data.keys() & (grid or {}).keys():
        raise SettingError(f"{listing(twice)} is both given and tuned.")
    candidates = tuple(Candidate(point, plan(data, point, has_rows=True)) for point in _grid(grid or {}))
    if not isinstance(label, str):
        raise SettingError('A recipe of your own needs a label, as in label = "mine".')
    first = Contestant(label, candidates, grid and (goals[0] if goals else ("relative_error", 1)))
    return [first, *(Contestant(f"{label}, for {goal[0]}", candidates, goal) for goal in goals[1:])]
